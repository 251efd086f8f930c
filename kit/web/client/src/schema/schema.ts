import { malformed, TickwireError } from "../errors.js";
import { decode } from "./decode.js";
import type { Description, TypeDescription } from "./description.js";
import { parseMember, type Member, type Struct } from "./shape.js";
import { zeroOf } from "./zero.js";

const defaultRate = 250, defaultMaxBytes = 4096;

export interface ComponentType extends Member {
  readonly shape: Struct;
  /** The field id of its presence. Its fields have the ids that follow. */
  readonly presence: number;
}

/** An event, a request, an input or a command. */
export interface MessageType extends Member {
  /** Its number on the wire. */
  readonly id: number;
  readonly toServer: boolean;
  readonly toClient: boolean;
  readonly isReliable: boolean;
  readonly reply: Member | undefined;
  /** These bound what a client may send. The rate is for a second. */
  readonly maxBytes: number;
  readonly rate: number;
}

/** A description, checked and with its shapes parsed. */
export class Schema {
  readonly positionStep: number;
  readonly components: ComponentType[] = [];
  readonly events: MessageType[];
  readonly inputs: MessageType[];
  readonly commands: MessageType[];
  /** The client's own schema, where this one is that of a server of another build. */
  own: Schema = this;
  /** The component of each field id. */
  readonly #owners: ComponentType[] = [];
  readonly #zeroValues = new Map<number, unknown>();
  readonly #zeroBytes = new Map<number, Uint8Array>();

  constructor(description: Description) {
    this.positionStep = description.position_step;
    if (description.protocol !== 1) throw new TickwireError("version", "the schema is not of protocol 1");
    if (!(Number.isFinite(this.positionStep) && this.positionStep > 0)) malformed("schema: its position step");
    for (const { name, fields } of namedList(description.components)) {
      const members = namedList(fields).map(memberOf);
      const component: ComponentType = { name, max: Infinity, shape: { kind: "struct", members }, presence: this.#owners.length };
      this.components.push(component);
      for (let i = 0; i <= members.length; i++) this.#owners.push(component);
    }
    this.events = namedList(description.events).map(messageTypeOf);
    this.inputs = namedList(description.inputs).map(messageTypeOf);
    this.commands = namedList(description.commands).map(messageTypeOf);
    for (const [id, base64] of Object.entries(description.zeros ?? {})) this.#zeroBytes.set(Number(id), fromBase64(base64));
    // The zero values of fields and inputs are kept, so together they must be within the limit for one.
    zeroOf({ kind: "struct", members: [...this.components, ...this.inputs] });
  }

  /** Clients predict in a game that has inputs or commands. */
  get predicts(): boolean {
    return this.inputs.length + this.commands.length > 0;
  }

  componentOf(field: number): ComponentType {
    return this.#owners[field] ?? malformed(`entry: there is no field ${field}`);
  }

  memberOf(field: number): Member {
    const component = this.componentOf(field);
    return component.shape.members[field - component.presence - 1] ?? malformed(`entry: ${field} is a presence`);
  }

  /** Returns the encoded zero of a field that holds a type which marshals itself. */
  givenZero(field: number): Uint8Array | undefined {
    return this.#zeroBytes.get(field);
  }

  /** Returns the value of a field that has no entry. */
  zeroValue(field: number): unknown {
    if (!this.#zeroValues.has(field)) {
      const { shape } = this.memberOf(field), given = this.givenZero(field);
      this.#zeroValues.set(field, given ? decode(shape, given) : zeroOf(shape));
    }
    return this.#zeroValues.get(field);
  }
}

/** Returns the type of a name, and throws if the game has none. */
export function typeNamed<Type extends Member>(types: readonly Type[], name: string, kind: string): Type {
  const type = types.find((other) => other.name === name);
  if (!type) throw new TickwireError("undeclared", `the server's build has no ${kind} named ${name}`);
  return type;
}

function namedList<Item extends { readonly name: string }>(list: readonly Item[] | undefined): readonly Item[] {
  const isValid = list === undefined || (Array.isArray(list) && list.every((item: Item | null) => typeof item?.name === "string"));
  return isValid ? (list ?? []) : malformed("schema: a list of types");
}

function memberOf({ name, shape }: Pick<TypeDescription, "name" | "shape">): Member {
  return typeof shape === "string" ? parseMember(name, shape) : malformed("schema: a shape");
}

function messageTypeOf(type: TypeDescription, id: number): MessageType {
  const { name, reply, maxbytes, rate } = type;
  return {
    ...memberOf(type), id, toServer: type.toserver === true, toClient: type.toclient === true, isReliable: type.unreliable !== true,
    reply: reply ? memberOf({ name, shape: reply }) : undefined, maxBytes: positive(maxbytes) ?? defaultMaxBytes, rate: positive(rate) ?? defaultRate,
  };
}

const positive = (value: unknown) => (typeof value === "number" && value > 0 ? value : undefined);

function fromBase64(text: string): Uint8Array {
  try {
    return Uint8Array.from(atob(text), (c) => c.charCodeAt(0));
  } catch {
    return malformed("schema: a zero value");
  }
}
