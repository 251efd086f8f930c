// The types that a game's code sees, besides the client itself.
import type { Transform, Transform3 } from "./geometry.js";

/** Names an entity by the server's index and generation, as in "12v3". */
export type EntityId = `${number}v${number}`;

/** A 64-bit integer. It is a number whenever that is exact. */
export type Int64 = number | bigint;

/** A game's networked types, by name. `tickwire-gen -typescript` writes one. */
export interface GameTypes {
  components: object;
  clientEvents: object;
  serverEvents: object;
  clientRequests: object;
  serverRequests: object;
  inputs: object;
  commands: object;
}

/** The fields of a value whose type is not declared. */
export type Fields = Readonly<Record<string, unknown>>;

/** Stands in for a game's declarations: it takes any name. */
export interface AnyGame {
  components: Record<string, Fields>;
  clientEvents: Record<string, Fields>;
  serverEvents: Record<string, Fields>;
  clientRequests: Record<string, { request: Fields; reply: Fields }>;
  serverRequests: Record<string, { request: Fields; reply: Fields }>;
  inputs: Record<string, Fields>;
  commands: Record<string, Fields>;
}

/** The names of a game's types of one kind. */
export type NameOf<G extends GameTypes, Kind extends keyof GameTypes> = keyof G[Kind] & string;
export type RequestOf<Pair> = Pair extends { request: infer Request } ? Request : never;
export type ReplyOf<Pair> = Pair extends { reply: infer Reply } ? Reply : never;

/** A value to be sent. A struct at any depth may leave out fields, which are then zero. */
export type Sent<T> = T extends Date | Uint8Array ? T
  : T extends ReadonlyMap<infer Key, infer Value> ? ReadonlyMap<Sent<Key>, Sent<Value>>
  : T extends readonly unknown[] ? { readonly [Index in keyof T]: Sent<T[Index]> }
  : T extends object ? { readonly [Field in keyof T]?: Sent<T[Field]> }
  : T;

/** An entity in view. It shows what is predicted of it, and otherwise the server's newest state. */
export interface Entity<G extends GameTypes = AnyGame> {
  readonly id: EntityId;
  /** Is false once it has left. It keeps its last state, and if it comes back it is another object. */
  readonly alive: boolean;
  /** Says whether this client owns it, and so has its owner-only fields. */
  readonly owned: boolean;
  /** The name of the prototype that it was spawned from, or "". */
  readonly prototype: string;
  readonly parent: Entity<G> | undefined;
  readonly children: Entity<G>[];
  /** The kind of transform that it has, or 0 for none. */
  readonly dimensions: 0 | 2 | 3;
  /** Its place relative to its parent. */
  readonly transform: Transform;
  readonly transform3: Transform3;
  readonly worldTransform: Transform;
  readonly worldTransform3: Transform3;
  has(component: NameOf<G, "components">): boolean;
  /** Returns a component, which is the same object until it changes. Others may share it, so don't write to it. */
  get<Name extends NameOf<G, "components">>(component: Name): G["components"][Name] | undefined;
}

/** A name that is known when the code is checked, or never for a union of names and for `string`. */
type Known<Name, Whole = Name> = string extends Name ? never : Name extends unknown ? ([Whole] extends [Name] ? Name : never) : never;

/** An entity that was found to have some components, so `get` returns them for certain. That holds until the world next changes. */
export type EntityWith<G extends GameTypes, Names extends string[]> = {
  get<Name extends NameOf<G, "components"> & { [Index in keyof Names]: Known<Names[Index]> }[number]>(component: Name): G["components"][Name];
} & Entity<G>;

/** The entities in view. */
export interface World<G extends GameTypes = AnyGame> extends Iterable<Entity<G>> {
  readonly size: number;
  /** The server's tick of the newest state. */
  readonly tick: number;
  /** Is true once the view has arrived in full, and false while it is streaming in. */
  readonly complete: boolean;
  get(id: EntityId | null | undefined): Entity<G> | undefined;
  /** Gives the entities that have all of some components. It is quickest with the rarest first. */
  with<Names extends [NameOf<G, "components">, ...NameOf<G, "components">[]]>(...components: Names): EntityWith<G, Names>[];
}

/** The world as it is to be drawn, at the time of the last update. */
export interface View<G extends GameTypes = AnyGame> {
  /** The server's tick that is on screen, with its fraction. */
  readonly tick: number;
  /** Returns an entity's world transform. */
  transform(entity: Entity<G>): Transform;
  transform3(entity: Entity<G>): Transform3;
  /** Returns a number field, blended between two states as a transform is. It is undefined for any other. */
  lerp<Name extends NameOf<G, "components">>(entity: Entity<G>, component: Name, field: keyof G["components"][Name] & string): number | undefined;
}

/** Changes an entity within one predicted step. */
export interface Edit<G extends GameTypes = AnyGame> {
  readonly entity: Entity<G>;
  readonly transform: Transform;
  readonly transform3: Transform3;
  get<Name extends NameOf<G, "components">>(component: Name): G["components"][Name] | undefined;
  /** Sets parts of the transform, relative to the parent. */
  place(transform: Partial<Transform>): this;
  place3(transform: Partial<Transform3>): this;
  /** Changes the parent, and keeps the relative transform. */
  setParent(parent: Entity<G> | undefined): this;
  /** Sets some fields of a component, and adds the component if it is missing. */
  set<Name extends NameOf<G, "components">>(component: Name, fields: Partial<G["components"][Name]>): this;
  remove(component: NameOf<G, "components">): this;
}

/** One predicted tick. While it runs, every entity reads as it is in that tick. */
export interface Step<G extends GameTypes = AnyGame> {
  /** The server's tick that is being predicted. */
  readonly tick: number;
  /** The seconds of one tick. */
  readonly dt: number;
  /** Is true when the tick is run again on a newer state. Play no sound and send nothing then. */
  readonly replaying: boolean;
  readonly world: World<G>;
  readonly player: Edit<G>;
  input<Name extends NameOf<G, "inputs">>(name: Name): G["inputs"][Name];
  commands<Name extends NameOf<G, "commands">>(name: Name): G["commands"][Name][];
  edit(entity: Entity<G>): Edit<G>;
  edit(entity: Entity<G> | EntityId | null | undefined): Edit<G> | undefined;
}
