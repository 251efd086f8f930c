import { noBytes, textOf, utf8 } from "./bytes.js";
import type { Link } from "./carrier/link.js";
import { parseRedirect, parseTrip, parseWelcome, type Redirect, type WayBack } from "./control.js";
import { malformed, ours, TickwireError } from "./errors.js";
import { Opcode } from "./opcodes.js";
import { adapt } from "./schema/adapt.js";
import { DescriptionDownload, type Description } from "./schema/description.js";
import { Schema } from "./schema/schema.js";
import { Session, type SessionHost } from "./session.js";
import type { Traffic } from "./traffic.js";
import { Connection } from "./transport/connection.js";
import type { Request } from "./transport/handshake.js";
import { Engine, type Message } from "./transport/messages.js";

/** Bounds the milliseconds from the welcome until the whole description has come. */
const maxDescriptionWait = 60_000;
/** Bounds the text in which the client says why it can't play. */
const maxUnmappableBytes = 400;

export interface VisitHost extends SessionHost {
  readonly schema: Schema | undefined;
  readonly traffic: Traffic;
  /** Is called before a session is made, and once it has been. */
  starting(): void;
  started(session: Session): void;
  print(text: string): void;
  message(opcode: number, data: Uint8Array): void;
}

/** A description that the client has asked for. */
interface AwaitedDescription {
  readonly download: DescriptionDownload;
  readonly tickRate: number;
  readonly deadline: number;
  description?: Description;
  failure?: TickwireError;
}

/** One stay on one server: it connects, learns the server's types, runs the session, and notes a redirect. */
export class Visit {
  readonly connection: Connection;
  session: Session | undefined;
  /** Where the server has sent the client. It is followed when the visit ends. */
  redirect: Redirect | undefined;
  /** Is set if the redirect is a trip. */
  wayBack: WayBack | undefined;
  #isRedirectDue = false;
  #awaited: AwaitedDescription | undefined;
  #now: number;

  constructor(link: Link, request: Request, private readonly host: VisitHost, now: number) {
    this.#now = now;
    this.connection = new Connection(link, request, host.traffic, { accepted: (welcome) => this.#welcome(welcome), message: (message, at) => this.#take(message, at) }, now);
  }

  /** Throws the reason once the visit is over. */
  update(now: number): void {
    const read = () => this.connection.receive(now);
    this.#now = now;
    if (this.session) this.session.update(now, read);
    else read();
    if (this.redirect && this.#isRedirectDue) throw new TickwireError("redirected", "redirected to another server");
    if (this.#awaited) this.#checkDescription(this.#awaited, now);
    this.session?.sendUplink(now);
    this.connection.flush(now);
  }

  #welcome(data: Uint8Array): void {
    const { tickRate, digest } = parseWelcome(data);
    if (digest === undefined) {
      this.#start(this.host.schema ?? malformed("welcome: the server takes the client for one of its own build"), tickRate);
      return;
    }
    this.#awaited = { download: new DescriptionDownload(digest), tickRate, deadline: this.#now + maxDescriptionWait };
    this.connection.send(Opcode.describe, noBytes, true);
  }

  #checkDescription({ description, failure, deadline, tickRate }: AwaitedDescription, now: number): void {
    if (failure || now > deadline) throw failure ?? new TickwireError("timeout", "the server did not describe its types");
    if (!description) return;
    const schema = new Schema(description), own = this.host.schema;
    try {
      this.connection.send(Opcode.adapted, own ? adapt(schema, own) : noBytes, true);
    } catch (thrown) {
      this.connection.send(Opcode.unmappable, utf8(ours(thrown).message).subarray(0, maxUnmappableBytes), true);
      throw thrown;
    }
    this.#awaited = undefined;
    this.#start(schema, tickRate);
  }

  #start(schema: Schema, tickRate: number): void {
    this.host.starting();
    this.session = new Session(schema, tickRate, (opcode, data, isReliable) => this.connection.send(opcode, data, isReliable), this.host);
    this.host.started(this.session);
  }

  #take(message: Message, at: number): void {
    const { opcode, data } = message, awaited = this.#awaited;
    if (opcode === Engine.print) {
      this.host.print(textOf(data));
    } else if (opcode >= Opcode.firstRaw) {
      this.host.message(opcode, data);
    } else if (opcode === Opcode.redirect) {
      this.redirect = parseRedirect(data);
    } else if (opcode === Opcode.trip) {
      [this.wayBack, this.redirect] = parseTrip(data);
    } else if (opcode === Opcode.redirectDue) {
      this.#isRedirectDue = true;
    } else if (opcode === Opcode.description && awaited) {
      awaited.download.add(data)?.then((description) => (awaited.description = description), (failure: TickwireError) => (awaited.failure = failure));
    } else if (opcode >= Engine.first) {
      this.session?.receive(message, at);
    }
  }
}
