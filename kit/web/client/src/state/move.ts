// Moves, which hold only the remainder of each coordinate; see docs/state-protocol.md.
import type { Reader } from "../bytes.js";
import { malformed } from "../errors.js";
import { rotationComponent, type Pose } from "./pose.js";

export interface Move {
  readonly kind: "move";
  readonly index: number;
  readonly isPrivate: boolean;
  readonly age: number;
  readonly modulus: number;
  /** The remainders of x and y, and in 3D of z. */
  readonly remainders: readonly number[];
  /** Replaces the angle or the rotation. */
  readonly turn?: number;
  /** The remainders of the rotation's three components. */
  readonly smallTurn?: readonly number[];
}

const shortAges = [8, 12, 17, 24, 34, 50, 80];
/** For each form of 3D move, its bytes and the bits of one axis. */
const spatialForms = [[3, 6], [3, 7], [4, 9], [5, 11]] as const;

export const isMove = (first: number): boolean => first < 192 || first === 234 || first === 235 || first >= 244;

export function readMove(r: Reader, first: number, width: number, isPrivate: boolean): Move {
  if (!isMove(first)) malformed("move");
  const head = { kind: "move", index: r.uint(width), isPrivate } as const;
  if (first >= 244) return { ...head, ...readSpatial(r, first - 244) };
  if (first < 160) {
    const n = 256 * first + r.u8(), steady = n - 28_672;
    if (steady < 0) return { ...head, age: shortAges[n >> 12]!, modulus: 64, remainders: [n & 63, (n >> 6) & 63] };
    if (steady >= 110 * 110) malformed("move");
    return { ...head, age: 5, modulus: 110, remainders: [steady % 110, Math.floor(steady / 110)] };
  }
  const long = { ...head, modulus: 256, remainders: [r.u8(), r.u8()], ...(first & 1 ? { turn: r.uint(2) } : {}) };
  return { ...long, age: first < 192 ? ((first >> 1) & 15) + 1 : r.u8() };
}

function readSpatial(r: Reader, code: number) {
  const [bytes, bits] = spatialForms[code & 3]!, modulus = 2 ** bits, packed = r.uint(bytes);
  const move = { modulus, remainders: [0, 1, 2].map((axis) => Math.floor(packed / modulus ** axis) % modulus), age: Math.floor(packed / modulus ** 3) + 1 };
  if (code >> 2 === 0) return move;
  return code >> 2 === 1 ? { ...move, smallTurn: [...r.bytes(3)] } : { ...move, turn: r.uint(4) };
}

/** Returns the integer with a remainder that is nearest to the held one. */
function nearest(held: number, remainder: number | undefined, modulus: number): number {
  if (remainder === undefined) return held;
  const lowest = held - modulus / 2;
  return lowest + ((((remainder - lowest) % modulus) + modulus) % modulus);
}

export function applyMove(held: Pose, { remainders: [x, y, z], modulus, turn, smallTurn }: Move): Pose {
  const turned = smallTurn?.reduce((code, low, k) => code | ((nearest(rotationComponent(held.turn, k), low, 256) & 1023) << (2 + 10 * k)), held.turn & 3);
  return { x: nearest(held.x, x, modulus), y: nearest(held.y, y, modulus), z: nearest(held.z, z, modulus), turn: (turn ?? turned ?? held.turn) >>> 0 };
}
