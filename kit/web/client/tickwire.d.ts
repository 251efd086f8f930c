// Gives the bundle its types, within this repository.
export * from "./src/index.js";
