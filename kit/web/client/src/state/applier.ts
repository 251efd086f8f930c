// Applies the records of state packets to ghosts; see docs/state-protocol.md.
import { malformed } from "../errors.js";
import type { Schema } from "../schema/schema.js";
import { Assemblies } from "./fragments.js";
import { canAdopt, type Ghost, type Ghosts, type State } from "./ghosts.js";
import { parseMembers } from "./members.js";
import { applyMove, type Move } from "./move.js";
import type { Bundle, Full, Patch, RecordReader, Reparent, StateRecord } from "./records.js";
import { applyEntries, inherit, keepUnchanged, noValues, type Values } from "./values.js";

const maxIndex = 2 ** 24;

/** Holds what lasts for one epoch, besides the ghosts. */
export class Applier {
  readonly #prototypes = new Map<number, { name: string; values: Values }>([[0, { name: "", values: noValues }]]);
  readonly #bundles = new Map<number, Full[]>();
  readonly #assemblies = new Assemblies();
  /** Full states that came in fragments after their parents had gone, by index. The next reparent builds on one. */
  readonly #orphans = new Map<number, State>();
  #interval = 1;

  constructor(private readonly schema: Schema, private readonly ghosts: Ghosts) {}

  applyPacket(r: RecordReader): void {
    this.#interval = 1;
    while (r.left > 0) {
      const record = r.record();
      if (record.kind !== "fragment") {
        this.#apply(record, r);
        continue;
      }
      const large = this.#assemblies.add(record);
      if (large && large.tick > r.tick) malformed("fragment: its record is later than its packet");
      if (large) this.#apply(large.record(), large);
    }
  }

  #apply(record: StateRecord, r: RecordReader): void {
    switch (record.kind) {
      case "move":
        return this.#move(record, r.tick);
      case "patch":
        return this.#patch(record, r.tick);
      case "full":
        return this.#full(record, r.tick, r.parentGeneration);
      case "reparent":
        return this.#reparent(record, r.tick, r.parentGeneration);
      case "leave":
        return this.#leave(record.index, record.isDeleted ? "deleted" : "left");
      case "bundle":
        return this.#bundle(record, r.tick);
      case "prototype":
        return this.#prototype(record.id, record.name, record.entries);
      case "interval":
        this.#interval = record.ticks;
        return undefined;
      default:
        return malformed("fragment: it holds another");
    }
  }

  /** Returns the ghost that a delta is valid on. Without one the delta is passed over, and the server sends what is missing. */
  #target({ index, isPrivate, age }: Move | Patch, tick: number, dimensions: number): Ghost | undefined {
    const ghost = this.ghosts.at(index);
    if (!ghost || ghost.leaving || ghost.state.isPrivate !== isPrivate || ghost.state.version >= tick || ghost.state.version < tick - age) return undefined;
    if (dimensions !== 0 && (dimensions === 3) !== (ghost.state.dimensions === 3)) malformed("delta: its entity has another kind of transform");
    ghost.interval = isPrivate ? 1 : this.#interval;
    return ghost;
  }

  #move(move: Move, tick: number): void {
    const ghost = this.#target(move, tick, move.remainders.length);
    if (ghost) this.ghosts.update(ghost, { ...ghost.state, version: tick, pose: applyMove(ghost.state.pose, move) });
  }

  #patch(patch: Patch, tick: number): void {
    const ghost = this.#target(patch, tick, patch.dimensions);
    if (!ghost) return;
    const held = ghost.state, values = applyEntries(this.schema, held.values, patch.entries, tick - held.version);
    const pose = patch.dimensions === 0 ? held.pose : patch.hasTurn ? patch.pose : { ...patch.pose, turn: held.pose.turn };
    this.ghosts.update(ghost, { ...held, version: tick, pose, values });
  }

  #full({ index, generation, isPrivate, placement, pose, prototype: id, entries }: Full, version: number, parentGeneration: number): void {
    const prototype = this.#prototypes.get(id) ?? malformed("full state: its prototype has not come");
    if (index < 1 || index >= maxIndex || generation < 1 || generation >= 2 ** 32) malformed("full state: its index or generation");
    const held = this.ghosts.at(index)?.state, fresh = applyEntries(this.schema, prototype.values, entries);
    const values = held?.generation === generation ? keepUnchanged(this.schema, fresh, held.values) : fresh;
    this.#place({ index, generation, version, isPrivate, prototype: prototype.name, dimensions: placement.dimensions, pose, values }, placement.parent, parentGeneration);
  }

  #reparent({ index, isPrivate, placement, pose, entries, age }: Reparent, tick: number, parentGeneration: number): void {
    const ghost = this.ghosts.at(index), base = this.#orphans.get(index) ?? (ghost?.leaving ? undefined : ghost?.state);
    if (!base || base.isPrivate !== isPrivate) malformed("reparent: its entity is not here");
    if (base.version >= tick) return; // it is repeated until it is acknowledged
    if (base.version < tick - age) malformed("reparent: it came before its base");
    const values = applyEntries(this.schema, base.values, entries, tick - base.version);
    this.#place({ ...base, version: tick, dimensions: placement.dimensions, pose, values }, placement.parent, parentGeneration);
  }

  /** Puts a state under the parent with an index. Only a record that came in fragments gives that parent's generation. */
  #place(state: State, parentIndex: number, parentGeneration: number): void {
    const parent = this.ghosts.at(parentIndex), ghost = this.ghosts.at(state.index);
    this.#dropOrphan(state.index);
    if (parentIndex === 0 || (parent && (parentGeneration === 0 || (parent.state.generation === parentGeneration && canAdopt(parent, state))))) {
      this.ghosts.put(state, parent);
      return;
    }
    if (parentGeneration === 0) malformed("full state: it came before its parent");
    const held = ghost && !ghost.leaving && ghost.state;
    if (held && held.generation === state.generation && held.version >= state.version && held.isPrivate === state.isPrivate) return; // deltas have overtaken it
    this.ghosts.charge(1, state.values.size);
    this.#orphans.set(state.index, state);
  }

  #dropOrphan(index: number): void {
    const orphan = this.#orphans.get(index);
    if (orphan) this.ghosts.charge(-1, -orphan.values.size);
    this.#orphans.delete(index);
  }

  #leave(index: number, reason: "left" | "deleted"): void {
    const ghost = this.ghosts.at(index);
    this.#dropOrphan(index);
    if (ghost) this.ghosts.leave(ghost, reason);
  }

  #bundle({ slot, skipped, isLeaving, members }: Bundle, tick: number): void {
    if (members) this.#bundles.set(slot, parseMembers(members.slice()));
    (this.#bundles.get(slot) ?? malformed("bundle: its slot is empty")).forEach((member, n) => {
      if ((skipped >> BigInt(n)) & 1n) return;
      if (isLeaving) this.#leave(member.index, "left");
      else this.#full(member, tick, 0);
    });
  }

  #prototype(id: number, name: string, entries: Uint8Array): void {
    if (this.#prototypes.has(id)) return; // it is repeated until it is acknowledged
    const values = applyEntries(this.schema, noValues, entries);
    this.ghosts.charge(0, values.size);
    this.#prototypes.set(id, { name, values: inherit(values) });
  }
}
