import { noBytes } from "./bytes.js";
import type { OpenCarrier } from "./carrier/carrier.js";
import { Link } from "./carrier/link.js";
import { openWebSocket } from "./carrier/websocket.js";
import { openWebTransport } from "./carrier/webtransport.js";
import { destinationOf, randomOf, redirected, requestFor, type Destination } from "./destination.js";
import { invalid, ours, TickwireError, type ErrorCode } from "./errors.js";
import { Opcode } from "./opcodes.js";
import type { ClientOptions, Redirect, Status } from "./options.js";
import { Trip } from "./trip.js";
import { Visit, type VisitHost } from "./visit.js";

// Times are in milliseconds.
const updateEvery = 8;
const interruptedAfter = 1000;
const minReconnectDelay = 500, maxReconnectDelay = 8000;
/** A visit that lasts this long starts the counts of failures and redirects afresh. */
const briefVisit = 1000;
/** On a trip the client waits only this long for a server that says nothing. */
const tripSilence = 3000;
const maxRedirects = 16;

/** After these a new attempt may succeed. */
const passingCauses: ReadonlySet<ErrorCode> = new Set(["timeout", "reset", "no-answer", "shutdown", "draining", "server-full", "exhausted", "backlog-full"]);

export interface DialerHost extends VisitHost {
  status(status: Status): void;
  ended(reason: TickwireError): void;
  redirecting(to: Redirect): void;
}

/** Takes a client from one visit to the next: it connects, follows redirects, reconnects, and runs the timer. */
export class Dialer {
  status: Status = "idle";
  visit: Visit | undefined;
  #destination: Destination;
  #trip: Trip | undefined;
  #time: { now: number; reading: number } | undefined;
  #timer: ReturnType<typeof setInterval> | undefined;
  /** The calls of connect that wait for a session. */
  readonly #waiting: { resolve(): void; reject(reason: TickwireError): void }[] = [];
  /** Is set once a session has begun, since a first attempt that fails is not repeated. */
  #hasPlayed = false;
  #isUpdating = false;
  #lastUpdate = 0;
  #isClosing = false;
  #dialAt = Infinity;
  #playingSince = Infinity;
  #failures = 0;
  #redirects = 0;

  constructor(private readonly options: ClientOptions, private readonly host: DialerHost) {
    this.#destination = destinationOf(options);
    requestFor(this.#destination, options); // which throws now for an option that can't be used
    if (!options.openCarrier && !options.WebSocket && typeof WebSocket === "undefined") invalid('there is no global WebSocket; pass the option, as with import WebSocket from "ws"');
  }

  /** Returns the clock's time, less whatever it has gone backwards. */
  now(): number {
    const reading = this.options.clock?.() ?? performance.now();
    this.#time = { reading, now: this.#time ? this.#time.now + Math.max(reading - this.#time.reading, 0) : 0 };
    return this.#time.now;
  }

  connect(): Promise<void> {
    // After a callback has called close, the client first closes, outside that callback.
    if (this.#isClosing) return Promise.resolve().then(() => this.update()).then(() => this.connect());
    if (this.visit?.session) return Promise.resolve();
    const promise = new Promise<void>((resolve, reject) => this.#waiting.push({ resolve, reject }));
    if (this.#isRunning) return promise;
    this.#destination = destinationOf(this.options);
    this.#hasPlayed = false;
    this.#failures = this.#redirects = this.#dialAt = 0;
    if (this.options.autoUpdate !== false) this.#timer = setInterval(() => this.update(), updateEvery);
    this.#setStatus("connecting");
    this.update();
    return promise;
  }

  /** Notes that a session has begun. */
  started(): void {
    this.#playingSince = this.now();
    this.#hasPlayed = true;
    for (const { resolve } of this.#waiting.splice(0)) resolve();
    this.#setStatus("connected");
  }

  close(): void {
    this.#isClosing = this.#isRunning;
    this.update(); // from a callback this does nothing, and the update that is under way closes
  }

  update(): void {
    if (this.#isUpdating) return;
    this.#isUpdating = true;
    const now = (this.#lastUpdate = this.now());
    try {
      if (!this.#isClosing) this.#advance(now);
      if (this.#isClosing) this.#end(new TickwireError("closed", "the client was closed"), now);
    } finally {
      this.#isUpdating = false;
    }
  }

  get #isRunning(): boolean {
    return this.status !== "idle" && this.status !== "closed";
  }

  #advance(now: number): void {
    try {
      if (now >= this.#dialAt) this.#dial(now);
      this.host.traffic.update(now);
      this.visit?.update(now);
      if (this.visit?.session) this.#setStatus(this.visit.connection.silence(now) > interruptedAfter ? "interrupted" : "connected");
      if (this.visit && this.#trip) this.#watchTrip(this.visit, this.#trip, now);
    } catch (thrown) {
      this.#end(ours(thrown), now);
    }
  }

  #watchTrip({ session, connection }: Visit, trip: Trip, now: number): void {
    if (session && this.host.player) {
      connection.send(Opcode.arrived, noBytes, true);
      this.#destination = trip.arrival;
      this.#trip = undefined;
    } else if ((session || !connection.link.kind) && connection.silence(now) > tripSilence) {
      throw new TickwireError("timeout", "the server was silent"); // one that is deciding whether to admit the client has longer
    }
  }

  #dial(now: number): void {
    const { openCarrier = builtInCarriers(this.options), autoUpdate, fallBackAfter } = this.options;
    // A hidden tab's timers are slowed, but not its messages, so those drive the client while the timer is late.
    // In a handshake nothing more comes until the client has answered, so there each of them does.
    const onArrival = () => autoUpdate !== false && (!this.visit?.session || this.now() - this.#lastUpdate > 2 * updateEvery) && this.update();
    this.#dialAt = this.#playingSince = Infinity;
    this.visit = new Visit(new Link(this.#destination.url, openCarrier, () => this.now(), onArrival, fallBackAfter), requestFor(this.#destination, this.options), this.host, now);
  }

  #end(cause: TickwireError, now: number): void {
    const { visit } = this, to = cause.code === "closed" ? undefined : visit?.redirect;
    let reason = to ? new TickwireError("redirected", `redirected to ${to.address}`) : cause;
    if (now - this.#playingSince > briefVisit) this.#failures = this.#redirects = 0;
    this.#dialAt = Infinity;
    visit?.connection.close(now);
    visit?.session?.end(reason, now);
    this.visit = undefined;

    if (to) {
      this.#trip = visit?.wayBack && new Trip({ ...this.#destination, seat: undefined }, visit.wayBack, now);
      reason = this.#follow(to, now) ?? reason;
    }
    if (this.#dialAt === Infinity) this.#planRetry(passingCauses.has(reason.code), now);
    if (this.#dialAt < Infinity && !this.#isClosing) this.#setStatus(to || this.#trip ? "connecting" : "reconnecting");
    else this.#stop(reason);
    this.host.ended(reason);
  }

  /** Sets the time of the next attempt, if there is to be one. */
  #planRetry(mayPass: boolean, now: number): void {
    const next = this.#trip?.next(mayPass, now);
    this.#destination = next?.to ?? this.#trip?.home ?? this.#destination;
    if (next) {
      this.#dialAt = next.at;
      return;
    }
    this.#trip = undefined;
    if (!this.options.reconnect || !this.#hasPlayed || !mayPass) return;
    const jitter = 0.5 + randomOf(this.options)(1)[0]! / 512;
    this.#dialAt = now + jitter * Math.min(minReconnectDelay * 2 ** this.#failures++, maxReconnectDelay);
  }

  /** Returns why a redirect is not followed, if it is not. */
  #follow(to: Redirect, now: number): TickwireError | undefined {
    if (++this.#redirects > maxRedirects) return new TickwireError("redirected", `that is more than ${maxRedirects} redirects in a row`);
    try {
      this.host.redirecting(to);
      this.#destination = redirected(this.#destination, to, this.options.resolveURL);
      if (this.#trip) this.#trip.target = this.#destination;
    } catch (cause) {
      return new TickwireError("redirected", `the redirect was not followed: ${cause instanceof Error ? cause.message : String(cause)}`, { cause });
    }
    this.#dialAt = now;
    return undefined;
  }

  #stop(reason: TickwireError): void {
    clearInterval(this.#timer);
    this.#trip = undefined;
    this.#dialAt = Infinity;
    this.#isClosing = false;
    for (const { reject } of this.#waiting.splice(0)) reject(reason);
    this.#setStatus("closed");
  }

  #setStatus(status: Status): void {
    if (status === this.status) return;
    this.status = status;
    this.host.status(status);
  }
}

function builtInCarriers(options: ClientOptions): OpenCarrier {
  return (kind, url, events) => {
    if (kind === "websocket") return openWebSocket(options.WebSocket ?? WebSocket, url, events);
    return typeof WebTransport === "undefined" ? undefined : openWebTransport(url, events);
  };
}
