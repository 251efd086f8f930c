// Transforms in the plane and in space. The arithmetic is that of package ecs, step for step, so that a prediction gets the server's result.

export interface Vec2 {
  readonly x: number;
  readonly y: number;
}

export interface Vec3 extends Vec2 {
  readonly z: number;
}

export interface Quat extends Vec3 {
  readonly w: number;
}

/** A place in the plane. The angle is in radians, from the X axis towards the Y axis. */
export interface Transform extends Vec2 {
  readonly angle: number;
}

/** A place in space. */
export interface Transform3 extends Vec3 {
  readonly rotation: Quat;
}

export type AnyTransform = Transform | Transform3;

export const identity: Transform = Object.freeze({ x: 0, y: 0, angle: 0 });

export const is3D = (t: AnyTransform): t is Transform3 => "rotation" in t;
export const clamp = (value: number, low: number, high: number): number => Math.min(Math.max(value, low), high);
export const mix = (a: number, b: number, share: number): number => a + (b - a) * share;

/** Rounds halves to even, as the server does. It never returns -0. */
export function roundEven(value: number): number {
  const rounded = Math.round(value);
  return (rounded - value === 0.5 && rounded % 2 ? rounded - 1 : rounded) + 0;
}

/** Maps a point from a transform's own frame to the frame in which the transform is given. */
export function apply(t: Transform, p: Vec2): Vec2 {
  const sin = Math.sin(t.angle), cos = Math.cos(t.angle);
  return { x: p.x * cos - p.y * sin + t.x, y: p.x * sin + p.y * cos + t.y };
}

/** Maps a point into a transform's own frame. */
export const unapply = (t: Transform, p: Vec2): Vec2 => apply({ x: 0, y: 0, angle: -t.angle }, { x: p.x - t.x, y: p.y - t.y });

/** Is `apply` in space. */
export const apply3 = (t: Transform3, p: Vec3): Vec3 => add(rotate(t.rotation, p), t);

/** Is `unapply` in space. */
export const unapply3 = (t: Transform3, p: Vec3): Vec3 => rotate(inverse(t.rotation), subtract(p, t));

export const add = (a: Vec3, b: Vec3): Vec3 => ({ x: a.x + b.x, y: a.y + b.y, z: a.z + b.z });
export const subtract = (a: Vec3, b: Vec3): Vec3 => add(a, scale(b, -1));
export const scale = (v: Vec3, k: number): Vec3 => ({ x: v.x * k, y: v.y * k, z: v.z * k });
export const length = (v: Vec3): number => Math.sqrt(dot(v, v));
const dot = (a: Vec3, b: Vec3): number => a.x * b.x + a.y * b.y + a.z * b.z;
const cross = (a: Vec3, b: Vec3): Vec3 => ({ x: a.y * b.z - a.z * b.y, y: a.z * b.x - a.x * b.z, z: a.x * b.y - a.y * b.x });

export const noRotation: Quat = Object.freeze({ x: 0, y: 0, z: 0, w: 1 });

export function unit(q: Quat): Quat {
  const squared = dot(q, q) + q.w * q.w, k = 1 / Math.sqrt(squared);
  if (squared === 0) return noRotation;
  return Math.abs(squared - 1) < 1e-15 ? q : { ...scale(q, k), w: q.w * k };
}

export const inverse = (q: Quat): Quat => unit({ ...scale(q, -1), w: q.w });

/** Returns the rotation by an angle in radians about an axis. */
export function axisAngle(axis: Vec3, angle: number): Quat {
  if (length(axis) === 0) return noRotation;
  return { ...scale(unit({ ...axis, w: 0 }), Math.sin(angle / 2)), w: Math.cos(angle / 2) };
}

/** Returns the rotation that is the second and then the first. */
export function multiply(first: Quat, second: Quat): Quat {
  const q = unit(first), r = unit(second);
  return { ...add(add(scale(r, q.w), scale(q, r.w)), cross(q, r)), w: q.w * r.w - dot(q, r) };
}

function rotate(rotation: Quat, v: Vec3): Vec3 {
  const q = unit(rotation), twice = scale(cross(q, v), 2);
  return add(add(v, scale(twice, q.w)), cross(q, twice));
}

export function slerp(a: Quat, b: Quat, share: number): Quat {
  const turn = multiply(inverse(a), b), way = turn.w < 0 ? -1 : 1;
  return multiply(a, axisAngle(turn, 2 * way * share * Math.atan2(length(turn), way * turn.w)));
}

export const in3D = (t: AnyTransform): Transform3 => (is3D(t) ? t : { x: t.x, y: t.y, z: 0, rotation: axisAngle({ x: 0, y: 0, z: 1 }, t.angle) });

/** Projects a transform on to the XY plane. */
export function in2D(t: AnyTransform): Transform {
  if (!is3D(t)) return t;
  const axis = rotate(t.rotation, { x: 1, y: 0, z: 0 });
  return { x: t.x, y: t.y, angle: Math.atan2(axis.y, axis.x) };
}

/** Returns a child's transform in the frame in which its parent's is given. */
export function compose(parent: AnyTransform, child: AnyTransform): AnyTransform {
  if (parent === identity) return child;
  if (!is3D(parent) && !is3D(child)) {
    const { x, y } = apply(parent, child);
    return { x, y, angle: parent.angle + child.angle };
  }
  const outer = in3D(parent), inner = in3D(child);
  return { ...apply3(outer, inner), rotation: multiply(outer.rotation, inner.rotation) };
}

/** Returns the angle from one to another, the short way round. */
export const turnBetween = (a: number, b: number): number => b - a - 2 * Math.PI * Math.round((b - a) / (2 * Math.PI));

/** Returns the transform that is a share of the way from one to another. */
export function blend(a: AnyTransform, b: AnyTransform, share: number): AnyTransform {
  const x = mix(a.x, b.x, share), y = mix(a.y, b.y, share);
  if (!is3D(a) && !is3D(b)) return { x, y, angle: a.angle + turnBetween(a.angle, b.angle) * share };
  const from = in3D(a), to = in3D(b);
  return { x, y, z: mix(from.z, to.z, share), rotation: slerp(from.rotation, to.rotation, share) };
}

export const distance = (a: AnyTransform, b: AnyTransform): number =>
  Math.hypot(a.x - b.x, a.y - b.y, (is3D(a) ? a.z : 0) - (is3D(b) ? b.z : 0));

export function sameTransform(a: AnyTransform | undefined, b: AnyTransform | undefined): boolean {
  if (!a || !b) return a === b;
  if (distance(a, b) !== 0) return false;
  if (!is3D(a) || !is3D(b)) return !is3D(a) && !is3D(b) && a.angle === b.angle;
  return length(subtract(a.rotation, b.rotation)) === 0 && a.rotation.w === b.rotation.w;
}
