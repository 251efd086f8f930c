// Arithmetic on points, in the same order of operations as Go's ecs.Vec2.
/** @import { Point } from "./types.js" */

export const zero = { x: 0, y: 0 };

/** @type {(a: Point, b: Point) => Point} */
export const add = (a, b) => ({ x: a.x + b.x, y: a.y + b.y });

/** @type {(a: Point, b: Point) => Point} */
export const subtract = (a, b) => ({ x: a.x - b.x, y: a.y - b.y });

/** @type {(v: Point, factor: number) => Point} */
export const scale = (v, factor) => ({ x: v.x * factor, y: v.y * factor });

/** @type {(a: Point, b: Point) => number} */
export const dot = (a, b) => a.x * b.x + a.y * b.y;

/** @type {(v: Point) => number} */
export const length = (v) => Math.hypot(v.x, v.y);

/** @type {(v: Point, angle: number) => Point} */
export function rotate(v, angle) {
  const sin = Math.sin(angle), cos = Math.cos(angle);
  return { x: v.x * cos - v.y * sin, y: v.x * sin + v.y * cos };
}

/** @type {(value: number, low: number, high: number) => number} */
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
