import { Dialer, type DialerHost } from "./dialer.js";
import { Emitter } from "./emitter.js";
import { TickwireError } from "./errors.js";
import type { Handler } from "./events/requests.js";
import { sameTransform } from "./geometry.js";
import type { ClientEvents, ClientOptions, Redirect, Status } from "./options.js";
import { Schema } from "./schema/schema.js";
import type { Session } from "./session.js";
import { Traffic } from "./traffic.js";
import type { Entity, Fields, Step } from "./types.js";
import { ClientView } from "./view/view.js";
import { emptySnapshot, type ClientEntity, type Snapshot } from "./world/entity.js";
import { ClientWorld, type WorldObserver } from "./world/world.js";

const defaultTeleport = 4;

/** Holds what outlasts a session, and passes on what the layers below report to the game's listeners. Client gives it the game's types. */
export class Core implements DialerHost, WorldObserver {
  readonly listeners = new Emitter<ClientEvents>((thrown) => this.report(thrown));
  readonly eventListeners = new Emitter<Record<string, [unknown]>>((thrown) => this.report(thrown));
  readonly changeListeners = new Emitter<Record<string, [Entity, Fields | undefined, Fields | undefined]>>((thrown) => this.report(thrown));
  readonly handlers = new Map<string, Handler>();
  /** The standing value of each input, which a new session starts with. */
  readonly inputs = new Map<string, unknown>();
  step: ((step: Step) => void) | undefined;

  readonly world = new ClientWorld(this);
  readonly view: ClientView;
  readonly schema: Schema | undefined;
  readonly dialer: Dialer;
  readonly traffic = new Traffic();
  readonly counts = { resyncs: 0, predictedTicks: 0, corrections: 0 };
  player: ClientEntity | undefined;
  #isReporting = false;

  constructor(options: ClientOptions) {
    this.view = new ClientView(options.teleport ?? defaultTeleport);
    this.schema = options.schema && new Schema(options.schema);
    this.dialer = new Dialer(options, this);
  }

  get session(): Session | undefined {
    return this.dialer.visit?.session;
  }

  /** Returns the session, and throws if there is none. */
  connected(): Session {
    if (!this.session) throw new TickwireError("not-connected", "the client is not connected");
    return this.session;
  }

  report(thrown: unknown): void {
    if (this.#isReporting || !this.listeners.has("error")) {
      console.error(thrown);
      return;
    }
    this.#isReporting = true;
    this.listeners.emit("error", thrown);
    this.#isReporting = false;
  }

  starting(): void {
    this.world.clear();
    this.synced(false);
  }

  started(session: Session): void {
    for (const [name, value] of this.inputs) {
      try {
        session.predictor.inputs.set(name, value);
      } catch (thrown) {
        this.report(thrown);
      }
    }
    this.dialer.started();
    this.listeners.emit("connect");
  }

  synced(hasState: boolean): void {
    const player = this.world.get(this.session?.attached);
    if (player !== this.player) {
      this.player = player;
      this.listeners.emit("attach", player);
    }
    if (hasState) this.listeners.emit("state", this.world.tick);
  }

  updated(entity: ClientEntity, before: Snapshot): void {
    this.session?.onUpdate(entity);
    if (before === emptySnapshot) return;
    if (before.parent !== entity.server.parent) this.listeners.emit("reparent", entity);
    if (!sameTransform(before.local, entity.server.local)) this.listeners.emit("move", entity);
  }

  entered(entity: ClientEntity): void {
    this.listeners.emit("enter", entity);
  }

  left(entity: ClientEntity, reason: "left" | "deleted"): void {
    this.listeners.emit("leave", entity, reason);
  }

  changed(entity: ClientEntity, component: string, now: Fields | undefined, before: Fields | undefined): void {
    this.changeListeners.emit(component, entity, now, before);
  }

  event(name: string, value: unknown): void {
    this.eventListeners.emit(name, value);
  }

  status(status: Status): void {
    this.listeners.emit("status", status);
  }

  ended(reason: TickwireError): void {
    this.listeners.emit("disconnect", reason);
  }

  redirecting(to: Redirect): void {
    this.listeners.emit("redirect", to);
  }

  print(text: string): void {
    this.listeners.emit("print", text);
  }

  message(opcode: number, data: Uint8Array): void {
    this.listeners.emit("message", opcode, data);
  }
}
