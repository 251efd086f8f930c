export type CarrierKind = "websocket" | "webtransport";

/** Moves datagrams to the server, and may lose any of them. */
export interface Carrier {
  /** Sends a datagram of 1 to 1,400 bytes. It is called only once the carrier has opened. */
  send(datagram: Uint8Array): void;
  close(): void;
}

/** What a carrier tells the client. */
export interface CarrierEvents {
  opened(): void;
  /** Hands over a datagram, which the client keeps. */
  received(datagram: Uint8Array): void;
  /** Says that the carrier has ended, or could not open. */
  closed(reason: string): void;
}

/** Starts to open a carrier to the server's URL. It returns undefined if it has none of that kind. */
export type OpenCarrier = (kind: CarrierKind, url: URL, events: CarrierEvents) => Carrier | undefined;

export const maxDatagram = 1400;
/** Past this many unsent bytes a carrier drops datagrams, since they would be stale when they left. */
export const maxUnsent = 16 << 10;
