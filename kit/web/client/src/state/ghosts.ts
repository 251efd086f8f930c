import { malformed } from "../errors.js";
import { entityId } from "../schema/decode.js";
import type { EntityId } from "../types.js";
import type { Dimensions, Pose } from "./pose.js";
import type { Values } from "./values.js";

export const maxDepth = 64;
/** These bound what a server can make the client hold. */
const maxEntities = 1 << 20, maxBytes = 128 << 20;

/** All that a full state says of an entity, but its parent. */
export interface State {
  readonly index: number;
  readonly generation: number;
  /** The tick of the last record that was applied. */
  readonly version: number;
  readonly isPrivate: boolean;
  readonly prototype: string;
  readonly dimensions: Dimensions;
  readonly pose: Pose;
  readonly values: Values;
}

/** The server's word on one entity. */
export class Ghost {
  readonly id: EntityId;
  children = 0;
  /** A ghost that is leaving stays until its children have gone or moved. */
  leaving: "left" | "deleted" | undefined;
  isGone = false;
  /** What the ghost held before an older full state replaced it. The world shows this until the next delta has been applied. */
  newer: Pick<Ghost, "state" | "parent"> | undefined;
  /** The entity is sent on only one of so many ticks. */
  interval = 1;

  constructor(public state: State, public parent: Ghost | undefined) {
    this.id = entityId(state.index, state.generation);
  }
}

/** The entities that the client holds, with their hierarchy. */
export class Ghosts {
  /** Those that have entered, changed or gone since the world last took them. */
  readonly changed = new Set<Ghost>();
  readonly #byIndex = new Map<number, Ghost>();
  #count = 0;
  #bytes = 0;

  at(index: number): Ghost | undefined {
    return this.#byIndex.get(index);
  }

  /** Counts entities and bytes that are held, here or aside, against the limits. */
  charge(count: number, bytes: number): void {
    this.#count += count;
    this.#bytes += bytes;
    if (this.#count > maxEntities || this.#bytes > maxBytes) malformed("state: there is more of it than a client holds");
  }

  /** Gives a ghost a new state, under the same parent. */
  update(ghost: Ghost, state: State): void {
    this.charge(0, state.values.size - ghost.state.values.size);
    ghost.state = state;
    ghost.newer = undefined;
    this.changed.add(ghost);
  }

  /** Has an entity enter, or replaces all that its ghost holds. */
  put(state: State, parent: Ghost | undefined): void {
    if (!canAdopt(parent, state)) malformed("full state: its parent would make a cycle, or too deep a chain");
    const held = this.at(state.index);
    if (parent) parent.children++; // this comes first, so that a parent on its way out is kept for this child
    if (held?.state.generation === state.generation) {
      this.#replace(held, state, parent);
      return;
    }
    if (held) this.leave(held, "deleted"); // the server has reused the index
    this.charge(1, state.values.size);
    const ghost = new Ghost(state, parent);
    this.#byIndex.set(state.index, ghost);
    this.changed.add(ghost);
  }

  leave(ghost: Ghost, reason: "left" | "deleted"): void {
    if (ghost.leaving !== "deleted") ghost.leaving = reason;
    for (let next: Ghost | undefined = ghost; next?.leaving && next.children === 0; next = next.parent) {
      if (this.at(next.state.index) === next) this.#byIndex.delete(next.state.index);
      this.#count--;
      this.#bytes -= next.state.values.size;
      next.isGone = true;
      this.changed.add(next);
      if (next.parent) next.parent.children--;
    }
  }

  /** Has every entity go at once. */
  clear(): void {
    for (const held of this.#byIndex.values()) {
      // An ancestor may have lost its index to another entity.
      for (let ghost: Ghost | undefined = held; ghost && !ghost.isGone; ghost = ghost.parent) {
        ghost.isGone = true;
        this.changed.add(ghost);
      }
    }
    this.#byIndex.clear();
    this.#count = this.#bytes = 0;
  }

  #replace(ghost: Ghost, state: State, parent: Ghost | undefined): void {
    const isOlder = state.version < ghost.state.version, formerParent = ghost.parent;
    ghost.leaving = undefined;
    if (isOlder && state.isPrivate === ghost.state.isPrivate) {
      this.#dropChildOf(parent); // it came in fragments, and deltas have overtaken it
      return;
    }
    const newer = ghost.newer ?? { ...ghost };
    this.update(ghost, state);
    ghost.parent = parent;
    if (isOlder) ghost.newer = newer;
    this.#dropChildOf(formerParent);
  }

  #dropChildOf(parent: Ghost | undefined): void {
    if (!parent) return;
    parent.children--;
    if (parent.leaving) this.leave(parent, parent.leaving);
  }
}

/** Reports whether an entity can be put under a parent without a cycle, or too deep a chain. */
export function canAdopt(parent: Ghost | undefined, child: State): boolean {
  let depth = 0;
  for (let ghost = parent; ghost; ghost = ghost.parent) {
    if (++depth > maxDepth || (ghost.state.index === child.index && ghost.state.generation === child.generation)) return false;
  }
  return true;
}
