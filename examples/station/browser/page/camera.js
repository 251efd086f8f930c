// Maps the world on to the canvas. It follows the player, and turns with the ground that they are on, as the keys do.
/** @import { Client, Entity, Ground, Point, Pose } from "./types.js" */
import { groundOf } from "./rules.js";
import { unapply } from "./tickwire.js";

/** The longer side of the screen shows this many tiles, which is just within what the server sends. */
const tilesAcross = 24;
const origin = { x: 0, y: 0, angle: 0 };

export class Camera {
  /** The canvas's size and a tile's side, in device pixels. */
  width = 0;
  height = 0;
  tile = 1;
  /** The device pixels in a CSS pixel. */
  density = 1;
  /** Where the player is on their ground. @type {Point} */
  centre = origin;
  /** @type {Pose} */
  #ground = origin;
  #client;

  /** @param {Client} client */
  constructor(client) {
    this.#client = client;
  }

  /** @param {number} width @param {number} height @param {number} density */
  resize(width, height, density) {
    Object.assign(this, { width, height, density });
    this.tile = 2 * Math.ceil(Math.max(width, height, 1) / tilesAcross / 2); // it is even, so that a cell's middle is on a whole pixel
  }

  /** Without a player, the camera stays where it was. */
  follow() {
    const { player, view } = this.#client;
    if (!player) return;
    const { ground } = groundOf(player);
    this.#ground = ground ? view.transform(ground) : origin;
    this.centre = unapply(this.#ground, view.transform(player));
  }

  /** Returns where an entity or a ground is on the canvas. Its angle is clockwise, as the canvas's are. @param {Entity | Ground} e @returns {Pose} */
  project(e) {
    const pose = e ? this.#client.view.transform(e) : origin, { x, y } = unapply(this.#ground, pose);
    return {
      x: x * this.tile + Math.round(this.width / 2 - this.centre.x * this.tile),
      y: -y * this.tile + Math.round(this.height / 2 + this.centre.y * this.tile),
      angle: this.#ground.angle - pose.angle,
    };
  }

  /** Reports whether a point is on the canvas, or within some tiles of it. @param {Point} point */
  shows({ x, y }, tiles = 1) {
    const margin = tiles * this.tile;
    return x > -margin && y > -margin && x < this.width + margin && y < this.height + margin;
  }

  /** Returns the rectangle of a ground's cells that the canvas shows. @param {Pose} projected where the ground is on the canvas */
  bounds(projected) {
    const corners = [0, this.width].flatMap((x) => [0, this.height].map((y) => unapply(projected, { x, y })));
    const xs = corners.map(({ x }) => x / this.tile), ys = corners.map(({ y }) => -y / this.tile);
    return { low: { x: Math.min(...xs), y: Math.min(...ys) }, high: { x: Math.max(...xs), y: Math.max(...ys) } };
  }
}
