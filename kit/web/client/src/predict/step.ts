import { invalid } from "../errors.js";
import { sameTransform, type AnyTransform, type Transform, type Transform3 } from "../geometry.js";
import { typeNamed, type Schema } from "../schema/schema.js";
import { zeroOf } from "../schema/zero.js";
import type { Edit, Entity, EntityId, Fields, Step } from "../types.js";
import { lineOf, type ClientEntity, type Snapshot } from "../world/entity.js";
import type { ClientWorld, Draft } from "../world/world.js";
import type { CommandQueue } from "./commands.js";
import type { Inputs } from "./inputs.js";

/** What a step is run with. */
export interface StepContext {
  readonly schema: Schema;
  readonly world: ClientWorld;
  readonly commands: CommandQueue;
  readonly dt: number;
}

/**
 * One run of the game's step function. It writes to the drafts of its tick, which the world shows meanwhile.
 * It may name a type that the server's build lacks: such an input is zero, and there are no such commands.
 */
export class PredictedStep implements Step {
  readonly world: ClientWorld;
  readonly dt: number;
  readonly player: Edit;
  /** Each entity that was edited, as it was before. */
  readonly edited = new Map<ClientEntity, Snapshot>();

  constructor(
    readonly context: StepContext,
    readonly tick: number,
    readonly replaying: boolean,
    private readonly inputs: Inputs,
    private readonly drafts: Map<ClientEntity, Draft>,
    player: ClientEntity,
  ) {
    this.world = context.world;
    this.dt = context.dt;
    this.world.drafts = drafts;
    this.player = this.edit(player);
    this.write(player, {}, true); // the player is predicted even while it stands still
  }

  input(name: string): Fields {
    const { inputs, own } = this.context.schema, id = inputs.findIndex((type) => type.name === name);
    return this.inputs.values[id] ?? (zeroOf(typeNamed(own.inputs, name, "input").shape) as Fields);
  }

  commands(name: string): Fields[] {
    const { commands, own } = this.context.schema;
    return this.context.commands.on(this.tick, typeNamed([...commands, ...own.commands], name, "command"));
  }

  edit(entity: Entity): Edit;
  edit(entity: Entity | EntityId | null | undefined): Edit | undefined;
  edit(target: Entity | EntityId | null | undefined): Edit | undefined {
    const entity = typeof target === "string" ? this.world.get(target) : (target as ClientEntity | null | undefined);
    return entity ? new EntityEdit(this, entity) : undefined;
  }

  write(entity: ClientEntity, change: Partial<Snapshot>, moves: boolean): void {
    if (!this.edited.has(entity)) this.edited.set(entity, entity.shown);
    this.drafts.set(entity, { snapshot: { ...entity.shown, ...change }, editedAt: this.tick, isPlaced: moves || this.drafts.get(entity)?.isPlaced === true });
  }
}

class EntityEdit implements Edit {
  constructor(private readonly step: PredictedStep, readonly entity: ClientEntity) {}

  get transform(): Transform {
    return this.entity.transform;
  }

  get transform3(): Transform3 {
    return this.entity.transform3;
  }

  get(component: string): Fields | undefined {
    return this.entity.get(component);
  }

  place({ x = this.transform.x, y = this.transform.y, angle = this.transform.angle }: Partial<Transform>): this {
    return this.#move({ x, y, angle }, x + y + angle);
  }

  place3({ x = this.transform3.x, y = this.transform3.y, z = this.transform3.z, rotation = this.transform3.rotation }: Partial<Transform3>): this {
    return this.#move({ x, y, z, rotation }, x + y + z + rotation.x + rotation.y + rotation.z + rotation.w);
  }

  setParent(target: Entity | undefined): this {
    const parent = target as ClientEntity | undefined;
    if (parent && lineOf(parent).includes(this.entity)) invalid("an entity can't be put under itself");
    if (parent !== this.entity.shown.parent) this.step.write(this.entity, { parent }, true);
    return this;
  }

  set(component: string, fields: Partial<Fields>): this {
    const { components, own } = this.step.context.schema;
    const value = { ...(this.get(component) ?? (zeroOf(typeNamed([...components, ...own.components], component, "component").shape) as Fields)), ...fields };
    this.step.write(this.entity, { components: new Map(this.entity.shown.components).set(component, value) }, false);
    return this;
  }

  remove(component: string): this {
    const components = new Map(this.entity.shown.components);
    if (components.delete(component)) this.step.write(this.entity, { components }, false);
    return this;
  }

  #move(local: AnyTransform, sumOfParts: number): this {
    if (!Number.isFinite(sumOfParts)) invalid("a transform must be finite");
    if (!sameTransform(local, this.entity.shown.local)) this.step.write(this.entity, { local }, true);
    return this;
  }
}
