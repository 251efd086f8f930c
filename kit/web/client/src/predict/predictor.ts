import { clamp } from "../geometry.js";
import { Opcode } from "../opcodes.js";
import type { Schema } from "../schema/schema.js";
import type { Ghosts } from "../state/ghosts.js";
import type { Span } from "../view/span.js";
import type { ClientEntity } from "../world/entity.js";
import type { ClientWorld } from "../world/world.js";
import { PredictionClock } from "./clock.js";
import { CommandQueue } from "./commands.js";
import { withAnswer } from "./exact.js";
import { History, samePlace, type HistoryHost } from "./history.js";
import { InputQueue, type Inputs } from "./inputs.js";
import { encodeInputs, encodeQuery, subticks, type Report } from "./messages.js";

/** The frames that each message repeats, so that a loss costs nothing. */
const redundancy = 8;
const maxQueried = 96;
/** The seconds of frames that are kept, which is more than the longest lead. */
const historySeconds = 3;
/** For a tick that it has no input for, the server repeats the newest for so many seconds, and then applies zeros. */
const maxRepeat = 0.25;

/** Gives each tick its inputs and commands, predicts it, and corrects that by the server's word. */
export class Predictor {
  readonly clock: PredictionClock;
  readonly inputs: InputQueue;
  readonly commands: CommandQueue;
  readonly #history: History;
  #report: Report | undefined;
  #reportTick = 0;
  /** The earliest tick whose frame is out of date. */
  #stale = Infinity;
  /** Is set while the player's first step from rest, which was taken early, is being drawn. */
  #earlyStart: { tick: number; position: number } | undefined;
  #nextQueried = 0;

  constructor(private readonly schema: Schema, private readonly tickRate: number, private readonly world: ClientWorld, private readonly host: HistoryHost) {
    this.clock = new PredictionClock(tickRate);
    this.inputs = new InputQueue(schema.inputs);
    this.commands = new CommandQueue(schema.commands);
    this.#history = new History({ schema, world, commands: this.commands, dt: 1 / tickRate }, host, historySeconds * tickRate + redundancy);
  }

  /** Predicts the ticks that are due, and reports whether there were any. The view's tick goes with them, for lag compensation. */
  advance(now: number, newestAt: number, viewTick: number): boolean {
    const before = this.clock.position, history = this.#history;
    this.clock.advance(now, { tick: this.world.tick, at: newestAt });
    if (this.clock.position === undefined) return false;
    let due = Math.floor(this.clock.position);
    const frameOf = (tick: number, inputs: Inputs) =>
      ({ ...inputs, tick, viewDelay: clamp(Math.round((tick - viewTick) * subticks), 0, 0xffff), drafts: new Map() });

    if (!history.newest || due - history.newest.tick > history.capacity) {
      history.restart(frameOf(clamp(this.world.tick, due - history.capacity, due - 1), this.inputs.zeros));
      this.inputs.skipToNewest();
    }
    const last = history.newest!;
    // A player at rest who presses a key gets the next tick now, so that the very next frame shows it.
    if (before !== undefined && due === last.tick && this.inputs.hasChanged && this.#isAtRest(last.tick)) this.#earlyStart = { tick: ++due, position: before };

    for (let tick = last.tick + 1; tick < due; tick++) {
      // The server has run these ticks without the client, or may have.
      history.push(frameOf(tick, tick - last.tick <= maxRepeat * this.tickRate ? last : this.inputs.zeros));
    }
    if (due <= last.tick) return false;
    this.commands.assign(due, due - history.capacity);
    history.push(frameOf(due, this.inputs.take()));
    return true;
  }

  /** Returns the newest predicted tick and the count of commands, which a request waits for at the server. */
  requestWait(): [tick: number, commands: number] | undefined {
    const newest = this.#history.newest;
    return newest && this.host.player && [newest.tick, this.commands.issued];
  }

  /** Notes that the server has spoken of an entity. */
  onUpdate(entity: ClientEntity): void {
    if (this.world.drafts.has(entity)) this.#stale = Math.min(this.#stale, entity.certain);
  }

  onReport(report: Report): void {
    if (report.tick <= this.#reportTick) return;
    this.#report = report;
    this.#reportTick = report.tick;
    this.#stale = Math.min(this.#stale, this.commands.onReport(report) - 1);
  }

  /** Corrects the prediction by the states and the report that have come. */
  reconcile(ghosts: Ghosts): void {
    const { tick = 0, answers = [] } = this.#report ?? {};
    for (const answer of answers) {
      const entity = this.world.get(ghosts.at(answer.index)?.id);
      if (!entity || entity.state.version < tick - answer.age || entity.certain > tick) continue;
      entity.certain = tick;
      entity.exact = withAnswer(this.schema, entity.server, entity.state, answer);
      if (answer.isRounded) this.#history.rounded.add(entity);
      this.onUpdate(entity);
    }
    if (this.world.tick >= tick) this.#report = undefined; // until then the state that it speaks of may still come
    if (this.#stale < Infinity) this.#history.replay(this.#stale);
    this.#stale = Infinity;
  }

  /** Returns the messages that go on every tick. */
  uplink(now: number): [opcode: number, data: Uint8Array | undefined][] {
    return [[Opcode.inputs, encodeInputs(this.clock.stamp(now), this.#history.last(redundancy))], [Opcode.commands, this.commands.message()], [Opcode.query, this.#query()]];
  }

  /** Returns the two predicted states that an entity is drawn between, if it has any. Drawing is one tick behind the last step. */
  spanOf(entity: ClientEntity): (Span & { isPlaced: boolean }) | undefined {
    const position = this.clock.position, newest = this.world.drafts.get(entity), early = this.#earlyStart;
    if (position === undefined || !newest) return undefined;
    const isEarly = early && entity === this.host.player && position < early.tick + 1;
    const tick = isEarly ? early.tick : Math.floor(position), start = isEarly ? early.position : tick;
    const at = (t: number) => this.#history.at(t)?.drafts.get(entity)?.snapshot ?? entity.exact ?? entity.server;
    return { from: at(tick - 1), to: at(tick), share: (position - start) / (tick + 1 - start), isPlaced: newest.isPlaced };
  }

  #isAtRest(tick: number): boolean {
    const { player } = this.host, [before, after] = [tick - 1, tick].map((t) => player && this.#history.at(t)?.drafts.get(player)?.snapshot);
    return Boolean(before && after && samePlace(before, after));
  }

  #query(): Uint8Array | undefined {
    const all = Array.from(this.world.drafts, ([entity, { isPlaced }]) => ({ index: entity.state.index, isPlaced }));
    const start = all.length > maxQueried ? (this.#nextQueried += maxQueried) % all.length : 0;
    const entities = [...all.slice(start), ...all.slice(0, start)].slice(0, maxQueried);
    return entities.length > 0 || this.commands.anyUnconfirmed ? encodeQuery(entities, this.commands.anyUnconfirmed) : undefined;
  }
}
