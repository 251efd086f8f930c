import type { AnyTransform } from "../geometry.js";
import type { Ghost, State } from "../state/ghosts.js";
import type { Replica } from "../state/replica.js";
import type { EntityId, Fields, World } from "../types.js";
import { ClientEntity, emptySnapshot, parentsFirst, type Snapshot } from "./entity.js";

/** What prediction has made of an entity. */
export interface Draft {
  readonly snapshot: Snapshot;
  /** The last tick on which a step edited it. */
  readonly editedAt: number;
  /** Is set if a step has moved it, so that it is drawn in predicted time. */
  readonly isPlaced: boolean;
}

/** An entity from `with`. The public type limits `get` to the components that were asked for. */
type Found = { get(component: string): Fields } & ClientEntity;

/** Hears of the server's changes. */
export interface WorldObserver {
  entered(entity: ClientEntity): void;
  left(entity: ClientEntity, reason: "left" | "deleted"): void;
  /** Is called for each of the server's records, once the whole world has been brought up to date. */
  updated(entity: ClientEntity, before: Snapshot): void;
  changed(entity: ClientEntity, component: string, now: Fields | undefined, before: Fields | undefined): void;
}

/** The entities as the game sees them. It takes the ghosts' changes a tick at a time, so a callback never finds a packet half applied. */
export class ClientWorld implements World {
  tick = 0;
  complete = false;
  /** What is predicted. Entities show it in place of the server's state. */
  drafts: ReadonlyMap<ClientEntity, Draft> = new Map();

  readonly #entities = new Map<EntityId, ClientEntity>();
  readonly #byComponent = new Map<string, Set<ClientEntity>>();
  /** Those whose ghosts have gone. They stay until the events that may name them have been raised. */
  readonly #departing = new Set<ClientEntity>();

  constructor(private readonly observer: WorldObserver) {}

  get size(): number {
    return this.#entities.size;
  }

  [Symbol.iterator](): Iterator<ClientEntity> {
    return this.#entities.values();
  }

  get(id: EntityId | null | undefined): ClientEntity | undefined {
    return id ? this.#entities.get(id) : undefined;
  }

  with(component: string, ...others: string[]): Found[] {
    const indexed = this.#byComponent.get(component), found = [...(indexed ?? [])];
    for (const entity of this.drafts.keys()) {
      if (entity.alive && !indexed?.has(entity)) found.push(entity);
    }
    return found.filter((entity): entity is Found => entity.has(component) && others.every((other) => entity.has(other)));
  }

  /** Takes what has changed in a replica, and then tells the observer. */
  sync(replica: Replica, transformOf: (state: State) => AnyTransform | undefined): void {
    const { changed } = replica.ghosts, entering = new Set<ClientEntity>(), before = new Map<ClientEntity, Snapshot>();
    this.tick = replica.tick;
    this.complete = replica.isComplete;
    for (const ghost of changed) {
      const entity = this.#entityOf(ghost, entering);
      if (entity) before.set(entity, entity.server);
    }
    changed.clear();
    for (const entity of before.keys()) {
      const { state, parent } = entity.ghost.newer ?? entity.ghost;
      entity.state = state;
      entity.exact = undefined;
      entity.certain = Math.max(entity.certain, state.version);
      this.#show(entity, { parent: this.get(parent?.id), local: transformOf(state), components: state.values.components });
    }

    for (const [entity, old] of before) this.observer.updated(entity, old);
    for (const entity of parentsFirst(entering)) this.observer.entered(entity);
    for (const [entity, old] of before) this.#tellChanges(entity, entity.server.components, old.components);
  }

  /** Removes the entities whose ghosts have gone, children first, but for those that are to be kept. */
  finishLeaves(isKept: (id: EntityId) => boolean): void {
    for (const entity of parentsFirst(this.#departing).toReversed()) {
      if (isKept(entity.id)) continue;
      this.observer.left(entity, entity.ghost.leaving ?? "left");
      const last = entity.server;
      this.#show(entity, emptySnapshot);
      entity.server = last;
      entity.alive = false;
      this.#departing.delete(entity);
      this.#entities.delete(entity.id);
    }
  }

  /** Has every entity leave. */
  clear(): void {
    for (const entity of this.#entities.values()) this.#departing.add(entity);
    this.finishLeaves(() => false);
    this.drafts = new Map();
    this.tick = 0;
    this.complete = false;
  }

  /** Returns the entity that a changed ghost stands for, or undefined if that has gone. */
  #entityOf(ghost: Ghost, entering: Set<ClientEntity>): ClientEntity | undefined {
    let entity = this.#entities.get(ghost.id);
    if (ghost.isGone) {
      if (entity?.ghost === ghost) this.#departing.add(entity);
      return undefined;
    }
    if (!entity) {
      entity = new ClientEntity(this, ghost);
      this.#entities.set(ghost.id, entity);
      entering.add(entity);
    }
    entity.ghost = ghost; // it may have left and come back within one tick
    this.#departing.delete(entity);
    return entity;
  }

  #show(entity: ClientEntity, next: Snapshot): void {
    const old = entity.server;
    entity.server = next;
    if (old.parent !== next.parent) {
      old.parent?.serverChildren?.delete(entity);
      if (next.parent) (next.parent.serverChildren ??= new Set()).add(entity);
    }
    if (old.components === next.components) return;
    for (const name of old.components.keys()) {
      if (!next.components.has(name)) this.#byComponent.get(name)?.delete(entity);
    }
    for (const name of next.components.keys()) this.#byComponent.set(name, (this.#byComponent.get(name) ?? new Set()).add(entity));
  }

  #tellChanges(entity: ClientEntity, now: Snapshot["components"], before: Snapshot["components"]): void {
    if (now === before) return;
    for (const name of new Set([...before.keys(), ...now.keys()])) {
      if (now.get(name) !== before.get(name)) this.observer.changed(entity, name, now.get(name), before.get(name));
    }
  }
}
