import { maxDatagram, type Carrier, type CarrierKind, type OpenCarrier } from "./carrier.js";

// Times are in milliseconds.
const openTimeout = 10_000;
/** A carrier that has answered nothing for this long is replaced. */
const silenceLimit = 3000;
const minRetry = 100, maxRetry = 2000;
const avoidWebTransportFor = 60_000;
/** Bounds the datagrams that wait for an update. The oldest is dropped first. */
const maxWaiting = 256;

export interface Arrival {
  readonly datagram: Uint8Array;
  readonly at: number;
}

interface Attempt {
  readonly kind: CarrierKind;
  carrier?: Carrier | undefined;
  heard: boolean;
}

/** Keeps a carrier open to one URL: it prefers WebTransport, falls back on WebSocket, and replaces one that fails. */
export class Link {
  /** The kind of the carrier, while one is open. */
  kind: CarrierKind | undefined;
  /** Counts the carriers that have opened. */
  opened = 0;
  lastFailure = "";
  /** Is set while the server may be silent for long, as when it decides whether to admit the client. */
  patient = false;

  #current: Attempt | undefined;
  /** When the carrier is given up, unless it opens or answers. */
  #deadline = Infinity;
  #retryAt = -Infinity;
  #retryDelay = minRetry;
  #webTransportAt = -Infinity;
  #waiting: Arrival[] = [];

  constructor(
    readonly url: URL,
    private readonly open: OpenCarrier,
    private readonly clock: () => number,
    private readonly onArrival: () => void,
    private readonly fallBackAfter = 2000,
  ) {}

  /** Looks after the carrier, and returns the datagrams that have come since the last call. */
  poll(now: number): Arrival[] {
    if (now >= this.#deadline && !(this.patient && this.#current?.heard)) this.#fail("it did not answer");
    if (!this.#current && now >= this.#retryAt && this.url.protocol.startsWith("http") && now >= this.#webTransportAt) this.#start("webtransport", now);
    if (!this.#current && now >= this.#retryAt) this.#start("websocket", now);
    return this.#waiting.splice(0);
  }

  send(datagram: Uint8Array, now: number): void {
    if (!this.kind) return;
    this.#deadline = Math.min(this.#deadline, now + silenceLimit);
    this.#current?.carrier?.send(datagram);
  }

  close(): void {
    const carrier = this.#current?.carrier;
    this.#current = this.kind = undefined;
    this.#deadline = Infinity;
    carrier?.close();
  }

  #start(kind: CarrierKind, now: number): void {
    const current: Attempt = (this.#current = { kind, heard: false });
    this.#deadline = now + (kind === "webtransport" ? this.fallBackAfter : openTimeout);
    try {
      current.carrier = this.open(kind, this.url, {
        opened: () => {
          if (this.#current !== current) return;
          this.kind = kind;
          this.opened++;
          this.#deadline = Infinity;
          this.onArrival();
        },
        received: (datagram) => {
          if (this.#current !== current || datagram.length > maxDatagram) return;
          current.heard = true;
          this.#deadline = Infinity;
          this.#retryDelay = minRetry;
          if (this.#waiting.push({ datagram, at: this.clock() }) > maxWaiting) this.#waiting.shift();
          this.onArrival();
        },
        closed: (reason) => {
          if (this.#current === current) this.#fail(reason);
        },
      });
      if (!current.carrier) this.#fail(`there is no ${kind}`);
    } catch (thrown) {
      this.#fail(String(thrown)); // a browser throws for a URL that the page may not open
    }
  }

  #fail(reason: string): void {
    const now = this.clock(), failed = this.#current;
    this.close();
    this.lastFailure = reason;
    if (failed?.kind === "webtransport" && !failed.heard) {
      this.#webTransportAt = now + avoidWebTransportFor;
      return;
    }
    if (!failed?.heard) this.#webTransportAt = -Infinity; // neither works, so the fault was not WebTransport's
    this.#retryAt = now + this.#retryDelay;
    this.#retryDelay = Math.min(2 * this.#retryDelay, maxRetry);
  }
}
