// An entity's fields, and the entries that change them; see docs/state-protocol.md.
import { compare, concat, Reader } from "../bytes.js";
import { malformed } from "../errors.js";
import { decode, structOf } from "../schema/decode.js";
import { encode } from "../schema/encode.js";
import { cutValue } from "../schema/pack.js";
import type { ComponentType, Schema } from "../schema/schema.js";
import type { Fields } from "../types.js";
import { maxFieldBytes, maxRecordBytes } from "./records.js";

const absent = 0xc2, present = 0xc3;
/** Bounds the bytes that the edits of one record produce, and so their time. */
const maxEditedBytes = 1 << 30;

/** The fields of an entity or a prototype. It never changes, so many entities can share one. */
export interface Values {
  /** Its own entries, by field id. */
  readonly own: ReadonlyMap<number, Uint8Array>;
  /** The prototype's entries, for the ids that it has none of. */
  readonly inherited: ReadonlyMap<number, Uint8Array>;
  readonly components: ReadonlyMap<string, Fields>;
  /** The bytes of its own entries. */
  readonly size: number;
}

export const noValues: Values = { own: new Map(), inherited: new Map(), components: new Map(), size: 0 };

/** Returns the values of an entity that has a prototype's, and no entries of its own. */
export const inherit = (prototype: Values): Values => ({ ...noValues, inherited: prototype.own, components: prototype.components });

export const encodedField = (values: Pick<Values, "own" | "inherited">, id: number): Uint8Array | undefined => values.own.get(id) ?? values.inherited.get(id);

/** Returns values with entries applied. Only a delta may hold edits, and it gives the age from which those are in the base already. */
export function applyEntries(schema: Schema, base: Values, entries: Uint8Array, baseAge?: number): Values {
  if (entries.length === 0) return base;
  const own = new Map(base.own), next = { own, inherited: base.inherited }, affected = new Set<ComponentType>();
  let edited = 0;
  for (const r = new Reader(entries); r.left > 0; ) {
    const head = r.uvarint(), id = Math.floor(head / 2), type = schema.componentOf(id);
    affected.add(type);
    let value: Uint8Array;
    if (head % 2 === 0) {
      value = cutValue(r).slice(); // a view would keep the whole packet alive
    } else {
      const age = r.uvarint(), script = r.block();
      if (age >= (baseAge ?? malformed("entry: a full state has an edit"))) continue;
      value = applyScript(encodedField(next, id) ?? schema.givenZero(id) ?? encode(schema.memberOf(id), undefined), script);
      edited += value.length;
      if (edited > maxEditedBytes) malformed("entry: there are too many edits");
    }
    if (id === type.presence) {
      if (value.length !== 1 || (value[0] !== present && value[0] !== absent)) malformed(`presence of ${type.name}`);
      type.shape.members.forEach((_, i) => own.delete(id + 1 + i));
    }
    own.set(id, value);
  }

  let size = 0;
  for (const value of own.values()) size += value.length;
  if (size > maxRecordBytes) malformed("entity: it is too large");
  const components = new Map(base.components);
  for (const type of affected) {
    if (encodedField(next, type.presence)?.[0] === present) components.set(type.name, decodeComponent(schema, type, next, base));
    else components.delete(type.name);
  }
  return { own, inherited: base.inherited, components, size };
}

/** Decodes a component. It keeps the base's value of each field whose bytes are the same, and the base's object if all are. */
function decodeComponent(schema: Schema, type: ComponentType, next: Pick<Values, "own" | "inherited">, base: Values): Fields {
  const old = base.components.get(type.name);
  let isSame = true;
  const fields = type.shape.members.map(({ name, shape }, i) => {
    const id = type.presence + 1 + i, bytes = encodedField(next, id);
    if (old && sameBytes(bytes, encodedField(base, id))) return old[name];
    isSame = false;
    return bytes ? decode(shape, bytes) : schema.zeroValue(id);
  });
  return old && isSame ? old : Object.freeze(structOf(type.shape, fields));
}

/** Returns new values that keep the old ones' object for each component that is the same, so that a repeated full state changes nothing. */
export function keepUnchanged(schema: Schema, next: Values, old: Values): Values {
  if (next === old) return old;
  const components = new Map(next.components);
  for (const { name, presence, shape } of schema.components) {
    const kept = components.has(name) && old.components.get(name);
    if (kept && shape.members.every((_, i) => sameBytes(encodedField(next, presence + 1 + i), encodedField(old, presence + 1 + i)))) components.set(name, kept);
  }
  return { ...next, components };
}

const sameBytes = (a: Uint8Array | undefined, b: Uint8Array | undefined) => a === b || (a !== undefined && b !== undefined && compare(a, b) === 0);

/** Builds a field's new bytes from runs of its old ones and insertions. */
export function applyScript(old: Uint8Array, script: Uint8Array): Uint8Array {
  const parts: Uint8Array[] = [];
  let cursor = 0, size = 0;
  for (const r = new Reader(script); r.left > 0; ) {
    const operation = r.uvarint(), length = Math.floor(operation / 2);
    size += length;
    if (size > maxFieldBytes) malformed("edit: its result is too large");
    if (operation % 2) {
      parts.push(r.bytes(length));
      continue;
    }
    const start = cursor + r.varint();
    cursor = start + length;
    if (start < 0 || cursor > old.length) malformed("edit: it copies from outside the field");
    parts.push(old.subarray(start, cursor));
  }
  return concat(parts);
}
