import { compose, identity, in2D, in3D, is3D, type AnyTransform, type Transform, type Transform3 } from "../geometry.js";
import { maxDepth, type Ghost, type State } from "../state/ghosts.js";
import type { Dimensions } from "../state/pose.js";
import type { Entity, EntityId, Fields } from "../types.js";
import type { ClientWorld } from "./world.js";

/** An entity at one moment. It never changes. */
export interface Snapshot {
  readonly parent: ClientEntity | undefined;
  readonly local: AnyTransform | undefined;
  readonly components: ReadonlyMap<string, Fields>;
}

/** A snapshot of the server's, and its tick. */
export interface Sample {
  readonly tick: number;
  readonly snapshot: Snapshot;
}

export const emptySnapshot: Snapshot = { parent: undefined, local: undefined, components: new Map() };

export class ClientEntity implements Entity {
  alive = true;
  /** The server's newest state, as the wire has it and as the game sees it. */
  state: State;
  server = emptySnapshot;
  /** The same with what rounding lost, while the server reports on the entity. */
  exact: Snapshot | undefined;
  /** The newest tick on which that state is known to have been the server's. */
  certain = 0;
  /** The server's recent states, oldest first, for drawing. */
  samples: Sample[] = [];
  /** The ticks by which it is drawn further behind than the rest, as of a tick of the view. */
  lag = 0;
  lagTick = 0;
  serverChildren: Set<ClientEntity> | undefined;

  constructor(private readonly world: ClientWorld, public ghost: Ghost) {
    this.state = ghost.state;
  }

  get shown(): Snapshot {
    return this.world.drafts.get(this)?.snapshot ?? this.exact ?? this.server;
  }

  get id(): EntityId {
    return this.ghost.id;
  }

  get owned(): boolean {
    return this.state.isPrivate;
  }

  get prototype(): string {
    return this.state.prototype;
  }

  get parent(): ClientEntity | undefined {
    const { parent } = this.shown;
    return parent?.alive ? parent : undefined;
  }

  get children(): ClientEntity[] {
    return [...new Set([...(this.serverChildren ?? []), ...this.world.drafts.keys()])].filter((other) => other.alive && other.parent === this);
  }

  get dimensions(): Dimensions {
    const { local } = this.shown;
    return local ? (is3D(local) ? 3 : 2) : 0;
  }

  get transform(): Transform {
    return in2D(this.shown.local ?? identity);
  }

  get transform3(): Transform3 {
    return in3D(this.shown.local ?? identity);
  }

  get worldTransform(): Transform {
    return in2D(composedOf(this));
  }

  get worldTransform3(): Transform3 {
    return in3D(composedOf(this));
  }

  has(component: string): boolean {
    return this.shown.components.has(component);
  }

  get(component: string): Fields | undefined {
    return this.shown.components.get(component);
  }
}

/** Lists an entity and its ancestors. The list is bounded, since a prediction and a newer state can make a cycle between them. */
export function lineOf(entity: ClientEntity): ClientEntity[] {
  const line = [];
  for (let at: ClientEntity | undefined = entity; at && line.length <= maxDepth; at = at.shown.parent) line.push(at);
  return line;
}

export const parentsFirst = (entities: Iterable<ClientEntity>): ClientEntity[] =>
  Array.from(entities, (entity) => ({ entity, depth: lineOf(entity).length })).toSorted((a, b) => a.depth - b.depth).map(({ entity }) => entity);

const composedOf = (entity: ClientEntity) => lineOf(entity).reduce<AnyTransform>((inner, at) => compose(at.shown.local ?? identity, inner), identity);
