// Transforms as the wire has them; see docs/state-protocol.md.
import { signed, type Reader } from "../bytes.js";
import { malformed } from "../errors.js";
import { unit, type AnyTransform, type Quat } from "../geometry.js";

export type Dimensions = 0 | 2 | 3;

/** A position in whole steps, and an angle in 65,536ths of a turn or the code of a rotation. */
export interface Pose {
  readonly x: number;
  readonly y: number;
  readonly z: number;
  readonly turn: number;
}

/** An entity's kind of transform, and its parent's index or 0. */
export interface Placement {
  readonly dimensions: Dimensions;
  readonly parent: number;
}

export const origin: Pose = { x: 0, y: 0, z: 0, turn: 0 };
export const angleStep = (2 * Math.PI) / 65536;
const rotationStep = Math.SQRT2 / 2 / 511;
const spatialByte = 3;

export const readTurn = (r: Reader, dimensions: Dimensions): number => r.uint(dimensions === 3 ? 4 : 2);

export function readPose(r: Reader, dimensions: Dimensions, hasTurn: boolean): Pose {
  if (dimensions === 0) return origin;
  return { x: r.varint(), y: r.varint(), z: dimensions === 3 ? r.varint() : 0, turn: hasTurn ? readTurn(r, dimensions) : 0 };
}

export function readPlacement(r: Reader): Placement {
  const first = r.uvarint(), isSpatial = first === spatialByte, code = isSpatial ? r.uvarint() : first;
  if (code >> 1 === 1 || code >= 2 ** 31 || (isSpatial && !(code & 1))) malformed("placement");
  return { dimensions: isSpatial ? 3 : code & 1 ? 2 : 0, parent: Math.max((code >> 1) - 1, 0) };
}

/** Returns the first, second or third component in the code of a rotation, in steps. */
export const rotationComponent = (code: number, k: number): number => signed(code >> (2 + 10 * k), 10);

/** Makes a quaternion of three components and the one that goes at a place among W, X, Y and Z. */
export function quatOf(others: readonly number[], place: number, largest: number): Quat {
  const [w = 0, x = 0, y = 0, z = 0] = others.toSpliced(place, 0, largest);
  return { x, y, z, w };
}

export function rotationOf(code: number): Quat {
  const others = [0, 1, 2].map((k) => rotationComponent(code, k) * rotationStep);
  const squared = others.reduce((sum, part) => sum + part * part, 0);
  return unit(quatOf(others, code & 3, Math.sqrt(Math.max(1 - squared, 0))));
}

/** Returns a pose in units and radians, or undefined for an entity that has no transform. */
export function transformOf(dimensions: Dimensions, pose: Pose, step: number): AnyTransform | undefined {
  const x = pose.x * step, y = pose.y * step;
  if (dimensions === 3) return { x, y, z: pose.z * step, rotation: rotationOf(pose.turn) };
  return dimensions === 2 ? { x, y, angle: signed(pose.turn, 16) * angleStep } : undefined;
}
