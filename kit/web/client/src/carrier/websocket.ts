import { maxUnsent, type Carrier, type CarrierEvents } from "./carrier.js";

/** The part of a WebSocket that the client uses. The browser's class has it, and so has that of the package ws. */
export type WebSocketClass = new (url: string, protocol: string) => {
  binaryType: string;
  readonly bufferedAmount: number;
  readonly readyState: number;
  send(data: Uint8Array): void;
  close(): void;
  addEventListener(type: "message", listener: (event: { data: unknown }) => void): void;
  addEventListener(type: "open" | "close" | "error", listener: (event: object) => void): void;
};

const open = 1;

export function openWebSocket(Socket: WebSocketClass, url: URL, events: CarrierEvents): Carrier {
  const socket = new Socket(url.href.replace(/^http/, "ws"), "tickwire.1");
  socket.binaryType = "arraybuffer";
  socket.addEventListener("open", () => events.opened());
  socket.addEventListener("close", () => events.closed("the WebSocket closed"));
  socket.addEventListener("error", (event) => events.closed((event as { message?: string }).message || "the WebSocket failed")); // only Node says why
  socket.addEventListener("message", ({ data }) => {
    if (data instanceof ArrayBuffer) events.received(new Uint8Array(data));
  });
  return {
    send(datagram) {
      if (socket.readyState === open && socket.bufferedAmount <= maxUnsent) socket.send(datagram);
    },
    close: () => socket.close(),
  };
}
