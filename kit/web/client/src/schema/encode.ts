import { Encoder, ExtData } from "@msgpack/msgpack";
import { compare, utf8, Writer } from "../bytes.js";
import { invalid } from "../errors.js";
import { roundEven } from "../geometry.js";
import { fits } from "./decode.js";
import { nil, writeCount } from "./pack.js";
import { isNillable, type Member, type Shape } from "./shape.js";
import { zeroOf } from "./zero.js";

const scalars = new Encoder({ useBigInt64: true });
const floats32 = new Encoder({ forceIntegerToFloat: true, forceFloat32: true });
const floats64 = new Encoder({ forceIntegerToFloat: true });

/** Past this many steps a quantised float is sent as it is. */
const maxSteps = 2 ** 50;
const maxIndex = 2 ** 24;
/** The server takes no more levels than this of a recursive type, so the client sends no more of any. */
const maxDepth = 128;
const anyShape: Shape = { kind: "any", isNillable: true };
const exactFloat: Shape = { kind: "float", bits: 64, step: 0 };

/**
 * Encodes a value, in which whatever is undefined counts as zero. It throws for one that the server would refuse, and names the field.
 * With finiteOnly, NaN and infinity become zero.
 */
export function encode(member: Member, value: unknown, finiteOnly = false): Uint8Array {
  const w = new ValueWriter(finiteOnly);
  w.value(member.shape, value, { path: member.name, max: member.max, depth: 0 });
  return w.finish();
}

/** Where in the whole value the writer is. */
interface Place {
  readonly path: string;
  readonly max: number;
  readonly depth: number;
}

class ValueWriter extends Writer {
  constructor(private readonly finiteOnly: boolean) {
    super();
  }

  value(shape: Shape, given: unknown, place: Place): void {
    if (place.depth > maxDepth) invalid("a value nests too deep, or contains itself");
    if (!this.#write(shape, given === undefined ? zeroOf(shape) : given, place)) invalid(`${place.path} is not a valid ${shape.kind}`);
  }

  /** Reports false if the value is not of the shape. */
  #write(shape: Shape, value: unknown, place: Place): boolean {
    const inner = { path: place.path, max: Infinity, depth: place.depth + 1 };
    if (value === null) return (shape.kind === "pointer" || shape.kind === "entity" || shape.kind === "any") && Boolean(this.u8(nil));
    switch (shape.kind) {
      case "bool":
        return typeof value === "boolean" && this.#scalar(value);
      case "integer":
        return (typeof value === "bigint" || Number.isSafeInteger(value)) && fits(value as number | bigint, shape) && this.#integer(value as number | bigint);
      case "float":
        return typeof value === "number" && this.#float(shape.bits === 32 ? Math.fround(value) : value, shape.step);
      case "complex":
        return this.#list(value, 2, exactFloat, inner);
      case "string":
        return typeof value === "string" && checkLength(utf8(value).length, place) && this.#scalar(value.replace(/\p{Cs}/gu, "\ufffd"));
      case "bytes":
        return value instanceof Uint8Array && value.length === (shape.length ?? value.length) && checkLength(value.length, place) && this.#scalar(value);
      case "time":
        return value instanceof Date && !Number.isNaN(value.getTime()) && this.#scalar(timestamp(value.getTime()));
      case "entity":
        return typeof value === "string" && this.#entity(value);
      case "list":
        return Array.isArray(value) && checkLength(value.length, place) && this.#list(value, shape.length, shape.element, inner);
      case "map":
        return value instanceof Map && checkLength(value.size, place) && this.#map(value, shape.key, shape.element, inner);
      case "pointer":
        if (isNillable(shape.element)) return this.#list(value, 1, shape.element, { ...inner, max: place.max });
        this.value(shape.element, value, { ...inner, max: place.max });
        return true;
      case "struct":
        return typeof value === "object" && this.#struct(value, shape.members, inner);
      default:
        return this.#any(value, inner);
    }
  }

  #any(value: unknown, inner: Place): boolean {
    if (Array.isArray(value)) return this.#list(value, undefined, anyShape, inner);
    if (value instanceof Map) return this.#map(value, anyShape, anyShape, inner);
    if (Object.getPrototypeOf(value) === Object.prototype) return this.#any(new Map(Object.entries(value as object)), inner);
    if (Number.isSafeInteger(value)) return this.#integer(value as number);
    return typeof value !== "function" && typeof value !== "symbol" && this.#scalar(value);
  }

  #scalar(value: unknown, encoder = scalars): true {
    this.bytes(encoder.encodeSharedRef(value));
    return true;
  }

  /** The library gives a number the shortest form of up to 32 bits, and a bigint 64. */
  #integer(value: number | bigint): true {
    return this.#scalar(value >= -(2 ** 31) && value < 2 ** 32 ? Number(value) + 0 : BigInt(value));
  }

  #float(given: number, step: number): true {
    const value = this.finiteOnly && !Number.isFinite(given) ? 0 : given, steps = roundEven(value / step);
    if (step && Math.abs(steps) <= maxSteps) return this.#integer(steps);
    if (!step && Number.isInteger(value) && value >= -32768 && value <= 65535) return this.#integer(value);
    return this.#scalar(value, Object.is(Math.fround(value), value) ? floats32 : floats64);
  }

  #entity(id: string): boolean {
    const [, index = maxIndex, generation = 0] = (/^(\d+)v(\d+)$/.exec(id) ?? []).map(Number);
    if (index >= maxIndex || generation < 1 || generation >= 2 ** 32) return false;
    writeCount(this, 2, false);
    return this.#integer(index) && this.#integer(generation);
  }

  #list(value: unknown, length: number | undefined, element: Shape, inner: Place): boolean {
    if (!Array.isArray(value) || value.length !== (length ?? value.length)) return false;
    writeCount(this, value.length, false);
    for (const item of value) this.value(element, item, inner);
    return true;
  }

  #map(map: ReadonlyMap<unknown, unknown>, key: Shape, element: Shape, inner: Place): true {
    const entries = Array.from(map, (entry) => {
      const w = new ValueWriter(this.finiteOnly);
      w.value(key, entry[0], inner);
      w.value(element, entry[1], inner);
      return w.finish();
    });
    writeCount(this, map.size, true);
    for (const entry of entries.toSorted(compare)) this.bytes(entry);
    return true;
  }

  #struct(struct: object, members: readonly Member[], inner: Place): true {
    writeCount(this, members.length, false);
    for (const { name, shape, max } of members) {
      // What every object inherits, such as "constructor", is no field of this one.
      const value: unknown = name in Object.prototype && !Object.hasOwn(struct, name) ? undefined : Reflect.get(struct, name);
      this.value(shape, value, { path: `${inner.path}.${name}`, max, depth: inner.depth });
    }
    return true;
  }
}

function checkLength(length: number, { path, max }: Place): true {
  return length <= max || invalid(`${path} has the length ${length}, and its max is ${max}`);
}

/** Returns the timestamp of 96 bits, which holds every date. */
function timestamp(milliseconds: number): ExtData {
  const data = new DataView(new ArrayBuffer(12)), seconds = Math.floor(milliseconds / 1000);
  data.setUint32(0, (milliseconds - seconds * 1000) * 1e6);
  data.setBigInt64(4, BigInt(seconds));
  return new ExtData(-1, new Uint8Array(data.buffer));
}
