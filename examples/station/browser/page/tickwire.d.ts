// The server has the JavaScript client at this module's address.
export * from "@tickwire/client";
