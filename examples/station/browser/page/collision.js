// Moves a box among other boxes. This is kit/tiles' Collision.Move for bodies that lie along the axes, and gets the same result.
/** @import { Point } from "./types.js" */
import { add, dot, length, scale, subtract, zero } from "./vectors.js";

/**
 * An obstacle is where the mover's centre can't be, relative to where that starts. A wall has no body.
 * @template Body
 * @typedef {{centre: Point, half: Point, body?: Body}} Obstacle
 */
/** @typedef {{time: number, normal: Point}} Contact */

/** Positions are sent to this step, so both sides round other bodies to it. */
const positionStep = 1 / 64;
/** A body this far into a wall only touches it. */
const slack = positionStep / 128;
/** A path may go this deep into an obstacle and still only touch it. */
const tolerance = 1e-7;
const maxSlides = 6, maxPushes = 6, maxSweepSteps = 40;
/** A body that is stuck in walls looks this far for room, at every escapeStep. */
export const maxEscape = 1;
const escapeStep = 1 / 8;

/** Rounds a position as the wire does: a half goes to the even side. @param {Point} position */
export const roundPosition = (position) => ({ x: roundCoordinate(position.x), y: roundCoordinate(position.y) });

/** @param {number} value */
function roundCoordinate(value) {
  const steps = value / positionStep, nearest = Math.round(steps);
  return (nearest - steps === 0.5 && nearest % 2 !== 0 ? nearest - 1 : nearest) * positionStep;
}

/**
 * Takes a step, sliding along what is in the way. It returns how far the mover went, and the bodies that it hit.
 * @template Body
 * @param {Obstacle<Body>[]} obstacles
 * @param {Point} step
 */
export function slide(obstacles, step) {
  /** @type {{obstacle: Obstacle<Body>, normal: Point}[]} */
  const hits = [];
  let at = leaveWalls(obstacles.filter((o) => !o.body));
  if (length(step) > 0) {
    const push = deepestOverlap(obstacles.filter((o) => o.body), at, positionStep);
    if (push) at = add(at, scale(push, firstContact(obstacles, at, push)?.time ?? 1));
  } else if (length(at) <= slack) {
    return { moved: zero, hits };
  }
  let way = step, left = 1;
  for (let i = 0; i < maxSlides && dot(way, way) * left * left >= tolerance * tolerance; i++) {
    const path = scale(way, left), contact = firstContact(obstacles, at, path);
    at = add(at, scale(path, contact?.time ?? 1));
    if (!contact || contact.time === 1) break;
    left *= 1 - contact.time;
    if (!hits.some((hit) => hit.obstacle === contact.obstacle)) hits.push(contact);
    else if (contact.time === 0) break; // it is wedged in a corner
    way = subtract(step, scale(contact.normal, Math.min(dot(step, contact.normal), 0)));
  }
  return { moved: at, hits };
}

/** Returns the nearest place that is clear of the walls, or zero if there is none. @param {Obstacle<unknown>[]} walls */
function leaveWalls(walls) {
  /** @param {Point} at */
  const fits = (at) => length(deepestOverlap(walls, at, Infinity) ?? zero) <= slack;
  let pushed = zero, last;
  for (let i = 0; i < maxPushes; i++) {
    const push = deepestOverlap(walls, pushed, Infinity);
    if (!push) break;
    last = push;
    pushed = add(pushed, push);
  }
  if (!last) return zero;
  if (length(pushed) > positionStep && fits(last)) return last;
  if (fits(pushed)) return pushed;
  for (let far = escapeStep; far <= maxEscape; far += escapeStep) {
    const room = [{ x: far, y: 0 }, { x: -far, y: 0 }, { x: 0, y: far }, { x: 0, y: -far }].find(fits);
    if (room) return room;
  }
  return zero;
}

/**
 * Returns the shortest way out of the obstacle that a point is furthest into, passing over those that it is in by more than maxDepth.
 * @param {Obstacle<unknown>[]} obstacles @param {Point} at @param {number} maxDepth
 */
function deepestOverlap(obstacles, at, maxDepth) {
  /** @type {Contact} its time stands for a distance */
  let deepest = { time: -tolerance / 8, normal: zero };
  for (const obstacle of obstacles) {
    const { distance, normal } = distanceFrom(obstacle, at), overlap = { time: distance, normal };
    if (isBefore(overlap, deepest) && -distance <= maxDepth) deepest = overlap;
  }
  return deepest.normal === zero ? undefined : scale(deepest.normal, -deepest.time);
}

/** @template Body @param {Obstacle<Body>[]} obstacles @param {Point} from @param {Point} path */
function firstContact(obstacles, from, path) {
  /** @type {Contact & {obstacle: Obstacle<Body>} | undefined} */
  let first;
  for (const obstacle of obstacles) {
    const contact = sweep(obstacle, from, path);
    if (!contact || (first && isBefore(first, contact))) continue;
    if (!first || isBefore(contact, first) || winsTie(obstacle, first.obstacle)) first = { time: contact.time, normal: contact.normal, obstacle };
  }
  return first;
}

/** Of two bodies that are hit at once, the lower one counts. @param {Obstacle<unknown>} a @param {Obstacle<unknown>} b */
const winsTie = (a, b) => Boolean(a.body && b.body) && (a.centre.x - b.centre.x || a.centre.y - b.centre.y) < 0;

/** Orders contacts by their geometry alone, so that the server chooses the same one. @param {Contact} a @param {Contact} b */
const isBefore = (a, b) => (a.time - b.time || a.normal.x - b.normal.x || a.normal.y - b.normal.y) < 0;

/**
 * Returns where a path enters an obstacle, or goes deeper into it. Newton's method finds the surface, and then a point just under it.
 * @param {Obstacle<unknown>} obstacle @param {Point} from @param {Point} path
 * @returns {Contact | undefined}
 */
function sweep(obstacle, from, path) {
  let { distance, normal } = distanceFrom(obstacle, from);
  const surface = Math.min(distance, 0);
  let time = 0, touch = 0;
  for (const depth of [0, tolerance]) {
    touch = time;
    for (let i = 0; i < maxSweepSteps; i++) {
      const gap = distance - (surface - depth), closing = -dot(normal, path);
      if (gap < tolerance / 64) break;
      if (!(gap <= closing * (1 - time))) return undefined;
      time += gap / closing;
      ({ distance, normal } = distanceFrom(obstacle, add(from, scale(path, time))));
    }
  }
  return { time: touch, normal };
}

/** Returns how far a point is from an obstacle's edge, which is negative inside, and the way out. @param {Obstacle<unknown>} obstacle @param {Point} point */
function distanceFrom({ centre, half }, point) {
  const p = subtract(point, centre), signX = p.x < 0 ? -1 : 1, signY = p.y < 0 ? -1 : 1;
  const x = Math.abs(p.x) - half.x, y = Math.abs(p.y) - half.y;
  if (x > 0 && y > 0) {
    const distance = Math.sqrt(x * x + y * y);
    return { distance, normal: { x: (signX * x) / distance, y: (signY * y) / distance } };
  }
  return x > y ? { distance: x, normal: { x: signX, y: 0 } } : { distance: y, normal: { x: 0, y: signY } };
}
