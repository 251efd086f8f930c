import { Reader } from "../bytes.js";
import { malformed } from "../errors.js";
import { roundEven } from "../geometry.js";
import type { EntityId } from "../types.js";
import { isArrayTag, isFloatTag, isMapTag, nil, readCount, readScalar } from "./pack.js";
import { isNillable, type Shape, type Struct } from "./shape.js";
import { maxNesting, zeroOf } from "./zero.js";

const anyShape: Shape = { kind: "any", isNillable: true };
const exactFloat: Shape = { kind: "float", bits: 64, step: 0 };
const uint32: Shape = { kind: "integer", bits: 32, isSigned: false };

export const entityId = (index: number, generation: number): EntityId => `${index}v${generation}`;

/** Decodes exactly one value. Residuals, in steps, are added to its quantised floats in order. */
export function decode(shape: Shape, bytes: Uint8Array, residuals: readonly number[] = []): unknown {
  const reader = new ValueReader(bytes, residuals), value = reader.value(shape, 0);
  return reader.left === 0 ? value : malformed("value: bytes follow it");
}

/** Makes a struct of its members' values. They become the object's own properties, so a name such as "__proto__" is like any other. */
export function structOf(shape: Struct, values: readonly unknown[]): Record<string, unknown> {
  const lacking = shape.lacking?.map((member) => [member.name, zeroOf(member.shape)]) ?? [];
  return Object.fromEntries([...shape.members.map((member, i) => [member.name, values[i]]), ...lacking]);
}

class ValueReader extends Reader {
  #quantised = 0;

  constructor(bytes: Uint8Array, private readonly residuals: readonly number[]) {
    super(bytes);
  }

  value(shape: Shape, depth: number): unknown {
    if (depth > maxNesting) malformed("value: it nests too deep");
    const tag = this.peek(), inner = (part: Shape) => this.value(part, depth + 1);
    const list = (length: number | undefined, shapeAt: (i: number) => Shape) =>
      Array.from({ length: this.#arrayLength(length) }, (_, i) => inner(shapeAt(i)));
    const map = (key: Shape, element: Shape) => new Map(Array.from({ length: readCount(this, isMapTag) }, () => [inner(key), inner(element)]));
    if (tag === nil && (shape.kind === "pointer" || shape.kind === "entity")) return readScalar(this);

    switch (shape.kind) {
      case "struct":
        return structOf(shape, list(shape.members.length, (i) => shape.members[i]!.shape));
      case "list":
        return list(shape.length, () => shape.element);
      case "map":
        return map(shape.key, shape.element);
      case "pointer":
        return isNillable(shape.element) ? list(1, () => shape.element) : inner(shape.element);
      case "complex":
        return list(2, () => exactFloat);
      case "entity":
        return entityId(...(list(2, () => uint32) as [number, number]));
      case "any":
        if (isArrayTag(tag)) return list(undefined, () => anyShape);
        return isMapTag(tag) ? map(anyShape, anyShape) : readScalar(this);
      default:
        return this.#leaf(shape, tag) ?? malformed(`value: it is no ${shape.kind}`);
    }
  }

  #arrayLength(wanted: number | undefined): number {
    const length = readCount(this, isArrayTag);
    return length === (wanted ?? length) ? length : malformed("value: an array has the wrong length");
  }

  /** Returns undefined if the next scalar is not of the shape. */
  #leaf(shape: Shape, tag: number): unknown {
    const value = readScalar(this), isNumeric = typeof value === "number" || typeof value === "bigint";
    switch (shape.kind) {
      case "bool":
        return typeof value === "boolean" ? value : undefined;
      case "string":
        return typeof value === "string" ? value : undefined;
      case "time":
        return value instanceof Date ? value : undefined;
      case "bytes":
        return value instanceof Uint8Array && value.length === (shape.length ?? value.length) ? value : undefined;
      case "integer":
        return isNumeric && !isFloatTag(tag) && fits(value, shape) ? value : undefined;
      case "float": {
        if (!isNumeric) return undefined;
        const exact = shape.step && !isFloatTag(tag) ? this.#fromSteps(Number(value), shape.step) : Number(value);
        return shape.bits === 32 ? Math.fround(exact) : exact;
      }
      default:
        return undefined;
    }
  }

  #fromSteps(whole: number, step: number): number {
    const steps = whole + (this.residuals[this.#quantised++] ?? 0), perUnit = roundEven(1 / step);
    // Seven steps of 0.01 should be 0.07. Dividing by 100 gives that, and multiplying does not.
    return 1 / perUnit === step ? steps / perUnit : steps * step;
  }
}

/** Reports whether an integer is within the range of its type. */
export function fits(value: number | bigint, { bits, isSigned }: { bits: number; isSigned: boolean }): boolean {
  return isSigned ? value >= -(2 ** (bits - 1)) && value < 2 ** (bits - 1) : value >= 0 && value < 2 ** bits;
}
