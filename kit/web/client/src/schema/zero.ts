import { malformed } from "../errors.js";
import type { Shape } from "./shape.js";

/** Bounds the values, and the bytes, in one zero value. */
const maxValues = 1 << 21;
/** Bounds how deep any value nests. */
export const maxNesting = 1024;
/** Go's zero time is the start of the year 1. */
const zeroTime = -62_135_596_800_000;

/** Returns what Go's zero value of a shape decodes to. */
export function zeroOf(root: Shape): unknown {
  let left = maxValues;

  function zero(shape: Shape, depth: number): unknown {
    left -= 1 + (shape.kind === "list" || shape.kind === "bytes" ? (shape.length ?? 0) : 0);
    if (left < 0 || depth > maxNesting) malformed("shape: its zero value is too large");
    switch (shape.kind) {
      case "bool":
        return false;
      case "integer":
      case "float":
        return 0;
      case "complex":
        return [0, 0];
      case "string":
        return "";
      case "bytes":
        return new Uint8Array(shape.length ?? 0);
      case "time":
        return new Date(zeroTime);
      case "list":
        return Array.from({ length: shape.length ?? 0 }, () => zero(shape.element, depth + 1));
      case "map":
        return new Map();
      case "struct":
        return Object.fromEntries([...shape.members, ...(shape.lacking ?? [])].map((member) => [member.name, zero(member.shape, depth + 1)]));
      default:
        return null;
    }
  }

  return zero(root, 0);
}
