import { blend, compose, distance, identity, in2D, in3D, mix, type AnyTransform, type Transform, type Transform3 } from "../geometry.js";
import { maxDepth } from "../state/ghosts.js";
import type { Entity, View } from "../types.js";
import { parentsFirst, type ClientEntity, type Snapshot } from "../world/entity.js";
import { Ease } from "./ease.js";
import { spanAt, type Span } from "./span.js";
import { Timeline } from "./timeline.js";

/** Gives the predicted states that an entity is between, if it has any. */
export type PredictedSpans = (entity: ClientEntity) => (Span & { isPlaced: boolean }) | undefined;

/** Works out where entities are drawn: those that prediction moves in predicted time, and the rest a little in the past. */
export class ClientView implements View {
  timeline = new Timeline();
  #predicted: PredictedSpans = () => undefined;
  #now = 0;
  /** The world transforms of this frame. */
  readonly #drawn = new Map<ClientEntity, AnyTransform>();
  readonly #eases = new Map<ClientEntity, Ease>();

  /** An entity that moves by more than `teleport` units in a tick, or is corrected by more, is drawn with a jump. */
  constructor(private readonly teleport: number) {}

  get tick(): number {
    return this.timeline.tick;
  }

  transform(entity: Entity): Transform {
    this.timeline.seen = this.tick;
    return in2D(this.#place(entity as ClientEntity, 0));
  }

  transform3(entity: Entity): Transform3 {
    this.timeline.seen = this.tick;
    return in3D(this.#place(entity as ClientEntity, 0));
  }

  lerp(entity: Entity, component: string, field: string): number | undefined {
    this.timeline.seen = this.tick;
    const { from, to, share } = this.#predicted(entity as ClientEntity) ?? spanAt(entity as ClientEntity, this.tick);
    const newest = entity.get(component)?.[field], [a = newest, b = newest] = [from, to].map(({ components }) => components.get(component)?.[field]);
    return typeof a === "number" && typeof b === "number" ? mix(a, b, share) : undefined;
  }

  /** Starts afresh, for a new session. */
  restart(predicted: PredictedSpans): void {
    this.timeline = new Timeline();
    this.#predicted = predicted;
    this.#eases.clear();
    this.#drawn.clear();
  }

  /** Starts a new frame. */
  advance(now: number, tickRate: number): void {
    this.#now = now;
    this.timeline.advance(now, tickRate);
    this.#drawn.clear();
    for (const [entity, ease] of this.#eases) {
      if (ease.isOver(now)) this.#eases.delete(entity);
    }
  }

  /** Runs something that may change the prediction of some entities. Those that it had moved go on from where they were drawn. */
  easeThrough(entities: Iterable<ClientEntity>, change: () => void): void {
    this.#drawn.clear();
    const captured = new Map([...entities].filter((entity) => this.#predicted(entity)?.isPlaced).map((entity) => [entity, this.#place(entity, 0)]));
    change();
    this.#drawn.clear();
    for (const entity of captured.keys()) this.#eases.delete(entity);
    for (const entity of parentsFirst(captured.keys())) {
      // One that is no longer predicted rests at the server's state until the past has caught up with that.
      if (!this.#predicted(entity)?.isPlaced) entity.samples.splice(0, entity.samples.length - 1);
      const ease = Ease.between(captured.get(entity)!, this.#place(entity, 0), this.#now, this.teleport);
      if (ease) this.#eases.set(entity, ease);
      this.#drawn.delete(entity);
    }
  }

  #place(entity: ClientEntity, depth: number): AnyTransform {
    let place = this.#drawn.get(entity);
    if (place) return place;
    if (depth > 2 * maxDepth) return identity; // states of different times can make a cycle of parents
    const predicted = this.#predicted(entity), { from, to, share, ticks = 1 } = predicted?.isPlaced ? predicted : spanAt(entity, this.tick);
    place = this.#inWorld(from, depth);
    if (from !== to) {
      const next = this.#inWorld(to, depth);
      if (distance(place, next) <= this.teleport * ticks) place = blend(place, next, share);
    }
    place = this.#eases.get(entity)?.apply(place, this.#now) ?? place;
    this.#drawn.set(entity, place);
    return place;
  }

  #inWorld({ parent, local = identity }: Snapshot, depth: number): AnyTransform {
    return parent ? compose(this.#place(parent, depth + 1), local) : local;
  }
}
