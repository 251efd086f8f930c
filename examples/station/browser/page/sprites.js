// Paints each picture once, at the screen's own resolution, so that a frame only copies pixels.
/** @import { Pen } from "./types.js" */
/** @import { Painter } from "./art/paint.js" */
import { create, penOf } from "./dom.js";

/** Beyond this many pixels in all, the oldest pictures are let go. */
const maxPixels = 24_000_000;

export class Sprites {
  /** @type {Map<string, HTMLCanvasElement>} */
  #painted = new Map();
  #pixels = 0;

  /** @param {number} tile the side of a tile, in device pixels */
  constructor(tile) {
    this.tile = tile;
  }

  /**
   * Draws a picture about a point, on whole pixels.
   * @param {Pen} pen @param {number} x @param {number} y
   * @param {string} key stands for everything that the painter's result depends on
   * @param {Painter} paint @param {number} span the picture's side, in tiles
   */
  draw(pen, x, y, key, paint, span = 1) {
    const sprite = this.#painted.get(key) ?? this.#paint(key, paint, span);
    pen.drawImage(sprite, Math.round(x - sprite.width / 2), Math.round(y - sprite.height / 2));
  }

  /** @param {string} key @param {Painter} paint @param {number} span */
  #paint(key, paint, span) {
    const sprite = create("canvas"), side = Math.ceil(span * this.tile);
    sprite.width = sprite.height = side;
    const pen = penOf(sprite);
    pen.setTransform(this.tile, 0, 0, this.tile, side / 2, side / 2);
    paint(pen);
    this.#pixels += side * side;
    for (const [oldKey, old] of this.#painted) {
      if (this.#pixels <= maxPixels) break;
      this.#painted.delete(oldKey);
      this.#pixels -= old.width * old.height;
    }
    this.#painted.set(key, sprite);
    return sprite;
  }
}
