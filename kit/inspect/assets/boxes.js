// In a 3D world a chunk is a box, which may be turned any way with its grid. The map draws its shadow on the chosen plane.

/** @import { Section, Vec3 } from "./section.js" */
/** @typedef {[number, number]} Point */
/** @typedef {[number, number, number, number]} Quat x, y, z and w */
/** @typedef {{ pos: Vec3, turn: Quat }} Pose */
/** @typedef {{ left(x: number): number, top(y: number): number, zoom: number }} Camera */

/** An unbounded axis has one chunk, which is longer than any world. */
const endless = 1e10;
/** A canvas is slow or wrong with coordinates that are many more pixels than this away. */
const farPixels = 1e5;

// Boxes collects the chunks of one space or grid.
export class Boxes {
  /** The middle of each chunk's shadow, by a text that is the same for chunks that cover each other. @type {Map<string, Point>} */
  middles = new Map();

  /**
   * @param {Section} section
   * @param {number} space
   * @param {Vec3} sides are zero on an unbounded axis
   * @param {Pose} [grid]
   */
  constructor(section, space, sides, grid = { pos: [0, 0, 0], turn: [0, 0, 0, 1] }) {
    this.section = section;
    this.space = space;
    this.sides = sides;
    this.origin = grid.pos;
    this.axes = axesOf(grid.turn);
    this.outline = outlineOf(this.axes.map((axis, i) => section.project(scale(axis, sides[i] || endless))));
  }

  /**
   * add takes in the chunk that holds a point of the space.
   * @param {Vec3} p
   */
  add(p) {
    const local = add(p, scale(this.origin, -1));
    let middle = this.origin;
    this.axes.forEach((axis, i) => {
      const side = this.sides[i];
      if (side) middle = add(middle, scale(axis, (Math.floor(dot(local, axis) / side) + 0.5) * side));
    });
    const shadow = this.section.project(middle);
    this.middles.set(shadow.join(), shadow);
  }

  /**
   * draw uses the pen's present colours. The outlines come last, since shadows overlap.
   * @param {CanvasRenderingContext2D} pen
   * @param {Camera} camera
   */
  draw(pen, camera) {
    pen.beginPath();
    for (const [x, y] of this.middles.values()) {
      this.outline.forEach(([dx, dy], i) => pen[i === 0 ? "moveTo" : "lineTo"](clampPixels(camera.left(x + dx)), clampPixels(camera.top(y + dy))));
      pen.closePath();
    }
    pen.fill();
    if (Math.min(...this.sides.map((side) => side || endless)) * camera.zoom > 6) pen.stroke();
  }
}

/**
 * clampPixels brings a coordinate that is far off the screen closer, but not on to it.
 * @param {number} pixels
 */
export function clampPixels(pixels) {
  return Math.min(Math.max(pixels, -farPixels), farPixels);
}

/**
 * outlineOf returns the corners of the shadow of a box, about its middle, given the shadows of its three edges.
 * Going round the outline passes each edge in order of direction, and then each again backwards.
 * @param {Point[]} edges
 * @returns {Point[]}
 */
function outlineOf(edges) {
  const upwards = edges
    .map(([x, y]) => /** @type {Point} */ (y < 0 || (y === 0 && x < 0) ? [-x, Math.abs(y)] : [x, Math.abs(y)]))
    .toSorted((a, b) => Math.atan2(a[1], a[0]) - Math.atan2(b[1], b[0]));
  let x = -upwards.reduce((sum, edge) => sum + edge[0], 0) / 2, y = -upwards.reduce((sum, edge) => sum + edge[1], 0) / 2;
  return [1, -1].flatMap((sign) => upwards.map(([dx, dy]) => {
    x += sign * dx;
    y += sign * dy;
    return /** @type {Point} */ ([x, y]);
  }));
}

/**
 * axesOf returns where a rotation of length 1 takes the X, Y and Z axes.
 * @param {Quat} turn
 * @returns {Vec3[]}
 */
function axesOf([x, y, z, w]) {
  return [
    [1 - 2 * (y * y + z * z), 2 * (x * y + z * w), 2 * (x * z - y * w)],
    [2 * (x * y - z * w), 1 - 2 * (x * x + z * z), 2 * (y * z + x * w)],
    [2 * (x * z + y * w), 2 * (y * z - x * w), 1 - 2 * (x * x + y * y)],
  ];
}

/** @type {(a: Vec3, b: Vec3) => Vec3} */
const add = (a, b) => [a[0] + b[0], a[1] + b[1], a[2] + b[2]];
/** @type {(a: Vec3, k: number) => Vec3} */
const scale = (a, k) => [a[0] * k, a[1] * k, a[2] * k];
/** @type {(a: Vec3, b: Vec3) => number} */
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
