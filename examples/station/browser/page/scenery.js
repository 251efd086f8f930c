// Draws what stands still: floors, walls and fittings. Each chunk is painted once, and again only when something in or near it changes.
/** @import { Entity, Ground, Pen, Point, Shuttle } from "./types.js" */
/** @import { Fittings } from "./fittings.js" */
/** @import { Sprites } from "./sprites.js" */
/** @import { Tiles } from "./tiles.js" */
import { ChunkPainter, margin } from "./chunkpainter.js";
import { create, penOf } from "./dom.js";
import { chunkKey, chunkSide } from "./tiles.js";

/** @typedef {{entity: Entity, x: number, y: number, isVent: boolean}} Gauge */
/** @typedef {{canvas: HTMLCanvasElement, gauges: Gauge[], isStale: boolean, drawnIn: number}} Picture */
/** @typedef {{floors: Tiles, walls: Tiles, fittings: Fittings}} Layout */

/** A picture is let go when it has not been drawn for this many frames. */
const keepFrames = 120;
/** Pictures that are only stale are painted again at this rate, so that no frame is long. */
const repaintsPerFrame = 1;

export class Scenery {
  /** @type {Map<Ground, Map<number, Picture>>} */
  #pictures = new Map();
  /** The circle of each ground's shuttle. It stays on the floor when the shuttle is out of view. @type {Map<Ground, Shuttle>} */
  #flightPaths = new Map();
  #layout;
  #frame = 0;
  #repaintsLeft = 0;

  /** @param {Layout} layout */
  constructor(layout) {
    this.#layout = layout;
    layout.floors.onChange = layout.walls.onChange = (ground, x, y) => this.#touch(ground, x, y, chunkSide);
    layout.fittings.onChange = (ground, x, y) => this.#touch(ground, x, y, 1);
  }

  /** Drops every picture, as when the size of a tile has changed. */
  clear() {
    this.#pictures.clear();
  }

  /** @param {Ground} ground @param {Shuttle} shuttle */
  markFlightPath(ground, shuttle) {
    if (this.#flightPaths.has(ground)) return;
    this.#flightPaths.set(ground, shuttle);
    for (const picture of this.#pictures.get(ground)?.values() ?? []) picture.isStale = true;
  }

  startFrame() {
    this.#frame++;
    this.#repaintsLeft = repaintsPerFrame;
    for (const [ground, pictures] of this.#pictures) {
      for (const [key, picture] of pictures) if (this.#frame - picture.drawnIn > keepFrames) pictures.delete(key);
      if (pictures.size === 0) this.#pictures.delete(ground);
    }
    for (const ground of this.#flightPaths.keys()) if (ground && !ground.alive) this.#flightPaths.delete(ground);
  }

  /**
   * Draws the chunks of a ground that touch a rectangle, and returns their gauges. The pen's origin is the ground's.
   * @param {Pen} pen @param {Sprites} sprites @param {Ground} ground @param {Point} low @param {Point} high
   */
  draw(pen, sprites, ground, low, high) {
    /** @type {Gauge[]} */
    const gauges = [];
    const { floors, walls } = this.#layout;
    for (let y = cornerOf(low.y); y <= high.y; y += chunkSide) {
      for (let x = cornerOf(low.x); x <= high.x; x += chunkSide) {
        if (!floors.hasChunk(ground, x, y) && !walls.hasChunk(ground, x, y)) continue;
        const picture = this.#pictureOf(sprites, ground, x, y);
        pen.drawImage(picture.canvas, x * sprites.tile, -(y + chunkSide) * sprites.tile);
        gauges.push(...picture.gauges);
      }
    }
    return gauges;
  }

  /** @param {Sprites} sprites @param {Ground} ground @param {number} x @param {number} y */
  #pictureOf(sprites, ground, x, y) {
    /** @type {Map<number, Picture>} */
    const pictures = this.#pictures.get(ground) ?? new Map();
    const known = pictures.get(chunkKey(x, y)), picture = known ?? { canvas: create("canvas"), gauges: [], isStale: true, drawnIn: 0 };
    if (!known) this.#pictures.set(ground, pictures.set(chunkKey(x, y), picture));
    if (!known || (picture.isStale && this.#repaintsLeft > 0)) {
      this.#repaintsLeft--;
      picture.canvas.width = picture.canvas.height = chunkSide * sprites.tile; // which also clears it
      picture.gauges = new ChunkPainter(penOf(picture.canvas), sprites, this.#layout, ground, { x, y }).paint(this.#flightPaths.get(ground));
      picture.isStale = false;
    }
    picture.drawnIn = this.#frame;
    return picture;
  }

  /** Marks the pictures that a square of cells shows in. @param {Ground} ground @param {number} left @param {number} bottom @param {number} side */
  #touch(ground, left, bottom, side) {
    for (let y = cornerOf(bottom - margin); y < bottom + side + margin; y += chunkSide) {
      for (let x = cornerOf(left - margin); x < left + side + margin; x += chunkSide) {
        const picture = this.#pictures.get(ground)?.get(chunkKey(x, y));
        if (picture) picture.isStale = true;
      }
    }
  }
}

/** @param {number} coordinate */
const cornerOf = (coordinate) => Math.floor(coordinate / chunkSide) * chunkSide;
