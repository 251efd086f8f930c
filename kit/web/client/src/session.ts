import { Reader } from "./bytes.js";
import { parseAttach, parseMentions } from "./control.js";
import { malformed, ours, type TickwireError } from "./errors.js";
import { Network, type NetworkHost } from "./events/network.js";
import { WaitingEvents } from "./events/waiting.js";
import { Opcode } from "./opcodes.js";
import { exactTransform } from "./predict/exact.js";
import type { HistoryHost } from "./predict/history.js";
import { parseReceipt, parseReport } from "./predict/messages.js";
import { Predictor } from "./predict/predictor.js";
import type { Schema } from "./schema/schema.js";
import { readHeader, Replica } from "./state/replica.js";
import type { Message } from "./transport/messages.js";
import type { EntityId } from "./types.js";
import { addSample } from "./view/span.js";
import type { ClientView } from "./view/view.js";
import type { ClientEntity } from "./world/entity.js";
import type { ClientWorld } from "./world/world.js";

export interface SessionHost extends NetworkHost, HistoryHost {
  readonly world: ClientWorld;
  readonly view: ClientView;
  readonly counts: HistoryHost["counts"] & { resyncs: number };
  /** Is called once the world has been brought up to date, before the events of its tick. */
  synced(hasState: boolean): void;
}

/** Plays on one connection, from when the server's types are known. */
export class Session {
  readonly network: Network;
  readonly predictor: Predictor;
  attached: EntityId | undefined;
  readonly #replica: Replica;
  readonly #waiting = new WaitingEvents();
  #hasNewState = false;
  #lastUplink = -Infinity;
  #hasStepped = false;

  constructor(
    private readonly schema: Schema,
    readonly tickRate: number,
    readonly transmit: (opcode: number, data: Uint8Array, isReliable: boolean) => void,
    private readonly host: SessionHost,
  ) {
    this.#replica = new Replica(schema);
    this.network = new Network(schema, transmit, host, () => this.predictor.requestWait());
    this.predictor = new Predictor(schema, tickRate, host.world, host);
    host.view.restart((entity) => this.predictor.spanOf(entity));
  }

  /** Moves drawing and prediction on to a time, and then takes the messages that `read` hands to `receive`. */
  update(now: number, read: () => void): void {
    const { world, view } = this.host;
    view.advance(now, this.tickRate * this.predictor.clock.rate);
    const { timeline } = view, jumps = this.predictor.clock.willJump(now);
    const step = () => {
      this.#hasStepped = this.predictor.advance(now, timeline.newestAt, timeline.seen || view.tick);
      if (this.#hasStepped) timeline.seen = 0;
    };
    if (!jumps) step();
    view.easeThrough(world.drafts.keys(), () => {
      if (jumps) step(); // so that the jump is eased as a correction is
      read();
      this.#finishTick(this.#replica.tick, now);
      this.#guard(() => this.predictor.reconcile(this.#replica.ghosts));
    });
    this.network.requests.expire(now);
  }

  /** Takes a message. One that is malformed is reported, and the session goes on. */
  receive(message: Message, at: number): void {
    this.#guard(() => this.#take(message, at));
  }

  /** Notes one of the server's records, once the world has it. */
  onUpdate(entity: ClientEntity): void {
    addSample(entity, this.#replica.wholeTick, this.host.view.tick);
    this.predictor.onUpdate(entity);
  }

  /** Queues what the server is told on every tick: with each predicted step, or by the clock while there are none. */
  sendUplink(now: number): void {
    const patience = this.predictor.clock.position === undefined ? 1 : 2;
    if (!this.#hasStepped && now - this.#lastUplink < (patience * 1000) / this.tickRate) return;
    this.#lastUplink = now;
    const messages = this.schema.predicts ? this.predictor.uplink(now) : [];
    for (const [opcode, data] of [[Opcode.ack, this.#replica.ack()] as const, ...messages]) {
      if (data) this.transmit(opcode, data, false);
    }
  }

  /** Raises the events that still wait, and fails the requests. */
  end(reason: TickwireError, now: number): void {
    if (reason.code !== "closed") this.#finishTick(Infinity, now);
    this.network.requests.end(reason);
  }

  #take({ opcode, data }: Message, at: number): void {
    switch (opcode) {
      case Opcode.state:
        return this.#takeState(data, at);
      case Opcode.event:
      case Opcode.lossyEvent:
        return this.#waiting.add(data, opcode === Opcode.event, this.#replica.tick > 0, at);
      case Opcode.attach:
        this.attached = parseAttach(data);
        return undefined;
      case Opcode.receipt:
        return this.predictor.clock.onReceipt(parseReceipt(data), at);
      case Opcode.report:
        return this.predictor.onReport(parseReport(data));
      case Opcode.mentions: {
        const { tick, entities } = parseMentions(data);
        return entities.forEach((id) => this.#waiting.retain(id, tick, at));
      }
      default:
        return malformed(`message ${opcode}`);
    }
  }

  #takeState(packet: Uint8Array, at: number): void {
    const replica = this.#replica;
    if (this.#hasNewState && readHeader(new Reader(packet)).tick > replica.tick) this.#finishTick(replica.tick, at); // before a later state can overtake its events
    try {
      if (!replica.apply(packet)) return;
    } catch (thrown) {
      this.host.counts.resyncs++;
      throw thrown;
    }
    this.#hasNewState = true;
    this.host.view.timeline.onState(replica.tick, at);
  }

  /** Shows the newest state, raises the events up to a tick, and then removes the entities that have gone, which those events may name. */
  #finishTick(upTo: number, now: number): void {
    const { world } = this.host, hasState = this.#hasNewState;
    this.#hasNewState = false;
    world.sync(this.#replica, (state) => exactTransform(state, this.schema.positionStep));
    this.host.synced(hasState);
    for (const payload of this.#waiting.takeDue(upTo, now)) this.#guard(() => this.network.dispatch(payload));
    world.finishLeaves((id) => this.#waiting.retains(id));
    this.host.synced(false);
  }

  #guard(run: () => void): void {
    try {
      run();
    } catch (thrown) {
      this.host.report(ours(thrown));
    }
  }
}
