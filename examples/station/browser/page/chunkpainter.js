// Paints one chunk of scenery, from the floor up.
/** @import { Ground, Pen, Point, Shuttle } from "./types.js" */
/** @import { Painter } from "./art/paint.js" */
/** @import { Gauge, Layout } from "./scenery.js" */
/** @import { Sprites } from "./sprites.js" */
import { floorVariants, paintCarpet, paintCatwalk, paintFlightPath, paintFloor, paintWallShadow } from "./art/floors.js";
import { pick, scatter, scatterText } from "./art/paint.js";
import { lampRange, paintLamplight, props } from "./art/props.js";
import { east, north, paintWall, paintWindow, south, west } from "./art/walls.js";
import { chunkSide, opaqueWall } from "./tiles.js";

/** A cell can change the look of others this far away, by a lamp on a wall. */
export const margin = lampRange + 1;

/** The four sides of a cell, clockwise from the north. Each has the turn that brings the top of a picture to it. */
const sides = [
  { bit: north, x: 0, y: 1, turn: 0 }, { bit: east, x: 1, y: 0, turn: Math.PI / 2 },
  { bit: south, x: 0, y: -1, turn: Math.PI }, { bit: west, x: -1, y: 0, turn: -Math.PI / 2 },
];

export class ChunkPainter {
  /** @type {Gauge[]} */
  #gauges = [];

  /** @param {Pen} pen @param {Sprites} sprites @param {Layout} layout @param {Ground} ground @param {Point} corner */
  constructor(pen, sprites, layout, ground, corner) {
    this.pen = pen;
    this.sprites = sprites;
    this.layout = layout;
    this.ground = ground;
    this.corner = corner;
  }

  /** Returns the machines that it painted, whose gauges are left to each frame. @param {Shuttle | undefined} shuttle */
  paint(shuttle) {
    this.#eachCell(0, (x, y) => this.#floor(x, y));
    this.pen.globalCompositeOperation = "source-atop"; // so that nothing falls on open space
    if (shuttle) this.#flightPath(shuttle);
    this.#eachCell(0, (x, y) => this.#shadows(x, y));
    this.#eachCell(lampRange, (x, y) => this.#lamplight(x, y));
    this.pen.globalCompositeOperation = "source-over";
    this.#eachCell(0, (x, y) => this.#wall(x, y));
    this.#eachCell(0, (x, y) => this.#fitting(x, y));
    return this.#gauges;
  }

  /** @param {number} beyond how many cells outside the chunk to take too @param {(x: number, y: number) => void} visit */
  #eachCell(beyond, visit) {
    for (let y = -beyond; y < chunkSide + beyond; y++) {
      for (let x = -beyond; x < chunkSide + beyond; x++) visit(this.corner.x + x, this.corner.y + y);
    }
  }

  /** @param {number} x @param {number} y @param {string} key @param {Painter} paint */
  #stamp(x, y, key, paint, span = 1) {
    const { tile } = this.sprites;
    this.sprites.draw(this.pen, (x - this.corner.x + 0.5) * tile, (this.corner.y + chunkSide - y - 0.5) * tile, key, paint, span);
  }

  /** @param {number} x @param {number} y */
  #wallAt(x, y) {
    return this.layout.walls.at(this.ground, x, y);
  }

  /** Returns the bits of the sides on which a cell has a wall. @param {number} x @param {number} y */
  #wallsAround(x, y) {
    return sides.reduce((bits, side) => (this.#wallAt(x + side.x, y + side.y) ? bits | side.bit : bits), 0);
  }

  /** @param {number} x @param {number} y */
  #floor(x, y) {
    const floor = this.layout.floors.at(this.ground, x, y), variant = scatter(x, y) % floorVariants;
    if (floor) this.#stamp(x, y, `floor ${floor} ${variant}`, (pen) => paintFloor(pen, floor, variant));
    for (const { prototype } of this.layout.fittings.at(this.ground, x, y)) {
      if (prototype.startsWith("Catwalk")) this.#stamp(x, y, "catwalk", paintCatwalk);
      if (!prototype.startsWith("Carpet")) continue;
      const colour = pick(["#7d3b4a", "#35597f", "#3c6b57", "#5e4580"], scatterText(prototype));
      this.#stamp(x, y, `carpet ${colour}`, (pen) => paintCarpet(pen, colour));
    }
  }

  /** @param {Shuttle} shuttle */
  #flightPath({ Centre, Radius, Width }) {
    const { pen, corner, sprites: { tile } } = this;
    if (Math.hypot(Centre.X - corner.x - chunkSide / 2, Centre.Y - corner.y - chunkSide / 2) > Radius + Width + chunkSide) return;
    pen.save();
    pen.setTransform(tile, 0, 0, tile, (Centre.X - corner.x) * tile, (corner.y + chunkSide - Centre.Y) * tile);
    paintFlightPath(pen, Radius, Width);
    pen.restore();
  }

  /** @param {number} x @param {number} y */
  #shadows(x, y) {
    const around = this.#wallAt(x, y) ? 0 : this.#wallsAround(x, y);
    if (!around) return;
    this.#stamp(x, y, `shadow ${around}`, (pen) => {
      for (const { bit } of sides) {
        if (around & bit) paintWallShadow(pen, bit === north || bit === west ? 0.5 : 0.2);
        pen.rotate(Math.PI / 2);
      }
    });
  }

  /** Returns the side of a cell whose wall a lamp can hang on. @param {number} x @param {number} y */
  #lampSide(x, y) {
    return this.#wallAt(x, y) ? undefined : sides.find((side) => this.#wallAt(x + side.x, y + side.y) === opaqueWall);
  }

  /** @param {number} x @param {number} y */
  #lamplight(x, y) {
    const side = this.layout.fittings.top(this.ground, x, y)?.look === "lamp" && this.#lampSide(x, y);
    if (side) this.#stamp(x, y, "lamplight", paintLamplight, 2 * lampRange);
  }

  /** @param {number} x @param {number} y */
  #wall(x, y) {
    const wall = this.#wallAt(x, y), joined = wall && this.#wallsAround(x, y);
    if (wall) this.#stamp(x, y, `wall ${wall} ${joined}`, (pen) => (wall === opaqueWall ? paintWall : paintWindow)(pen, joined));
  }

  /** @param {number} x @param {number} y */
  #fitting(x, y) {
    const top = this.layout.fittings.top(this.ground, x, y);
    if (!top) return;
    const { entity } = top, isMachine = entity.has("Machine"), isOnWall = this.#wallAt(x, y) !== 0;
    if (isOnWall && !isMachine) return;
    const look = isOnWall ? "panel" : top.look, side = look === "lamp" && this.#lampSide(x, y);
    if (side) {
      this.#stamp(x, y, `lamp ${side.bit}`, (pen) => {
        pen.rotate(side.turn);
        props.lamp(pen);
      });
    } else if (look !== "lamp") {
      this.#stamp(x, y, look, props[look]);
    } else if (scatter(y, x) % 3 === 0) {
      this.#stamp(x, y, "hatch", props.hatch);
    }
    if (isMachine) this.#gauges.push({ entity, x: x + 0.5, y: y + 0.5, isVent: look === "vent" });
  }
}
