// The floors, and what lies flat on them.
/** @import { Pen } from "../types.js" */
import { box, disc, fade, line, pick, scatter } from "./paint.js";

export const floorVariants = 6;
/** The game's Floor. */
export const plating = 1;
const white = 3, dark = 4, wood = 5, grass = 6, sand = 7;

/** @param {Pen} pen @param {number} floor @param {number} variant */
export function paintFloor(pen, floor, variant) {
  switch (floor) {
    case plating: return paintPlating(pen, variant);
    case white: return paintTiles(pen, 2, "#9daab9", ["#bcc7d3", "#c1ccd7", "#b7c3d0"], variant);
    case dark: return paintTiles(pen, 2, "#2b2f45", ["#3c4160", "#404666", "#393e5b"], variant);
    case wood: return paintPlanks(pen, variant);
    case grass: return paintGround(pen, "#4b8556", ["#5b9a62", "#40764c", "#68a86b"], 0.07, variant);
    case sand: return paintGround(pen, "#c4a976", ["#d3ba8a", "#b39865", "#bba06d"], 0.004, variant);
    default: return paintTiles(pen, 1, "#586478", ["#6f7c91", "#727f95", "#6c798e"], variant);
  }
}

/** @param {Pen} pen @param {number} across @param {string} grout @param {[string, ...string[]]} colours @param {number} variant */
function paintTiles(pen, across, grout, colours, variant) {
  const side = 1 / across, gap = 0.014;
  box(pen, grout, -0.5, -0.5, 1, 1);
  for (let i = 0; i < across * across; i++) {
    const x = (i % across) * side - 0.5 + gap, y = Math.floor(i / across) * side - 0.5 + gap;
    box(pen, pick(colours, scatter(i, variant)), x, y, side - 2 * gap, side - 2 * gap, 0.035);
    box(pen, "rgb(255 255 255 / 0.09)", x + 0.02, y, side - 2 * gap - 0.04, 0.022);
  }
}

/** @param {Pen} pen @param {number} variant */
function paintPlating(pen, variant) {
  paintTiles(pen, 1, "#2c3444", ["#3b4558", "#3d485b", "#394355"], variant);
  for (const x of [-0.39, 0.39]) for (const y of [-0.39, 0.39]) disc(pen, "#4d596f", x, y, 0.022);
  if (variant !== 0) return;
  for (let i = -2; i <= 2; i++) line(pen, "#343d4f", 0.035, -0.2, i * 0.1, 0.2, i * 0.1);
}

/** @param {Pen} pen @param {number} variant */
function paintPlanks(pen, variant) {
  for (let row = 0; row < 4; row++) {
    const y = row / 4 - 0.5;
    box(pen, pick(["#96694a", "#8f6345", "#9c6f4e", "#926647"], row), -0.5, y, 1, 0.25);
    box(pen, "#724c35", -0.5, y, 1, 0.016);
    if (scatter(row, variant) % 2) box(pen, "#724c35", (scatter(variant, row + 9) % 80) / 100 - 0.4, y, 0.016, 0.25);
  }
}

/** @param {Pen} pen @param {string} base @param {[string, ...string[]]} specks @param {number} height @param {number} variant */
function paintGround(pen, base, specks, height, variant) {
  box(pen, base, -0.5, -0.5, 1, 1);
  for (let i = 0; i < 18; i++) {
    const x = (scatter(i, variant) % 90) / 100 - 0.45, y = (scatter(variant + 40, i) % 84) / 100 - 0.38;
    line(pen, pick(specks, i), 0.028, x, y, x + height * ((i % 3) - 1) * 0.4, y - height);
  }
}

/** Paints the shadow of a wall that is above the cell. Turn the pen for the other sides. @param {Pen} pen @param {number} depth */
export function paintWallShadow(pen, depth) {
  box(pen, fade(pen, -0.5, "rgb(5 8 18 / 0.42)", depth - 0.5, "rgb(5 8 18 / 0)"), -0.5, -0.5, 1, depth);
}

/** @param {Pen} pen @param {string} colour */
export function paintCarpet(pen, colour) {
  box(pen, colour, -0.5, -0.5, 1, 1);
  line(pen, "rgb(255 255 255 / 0.1)", 0.03, 0, -0.3, 0.3, 0, 0, 0.3, -0.3, 0, 0, -0.3);
}

/** @param {Pen} pen */
export function paintCatwalk(pen) {
  box(pen, "#1f2533", -0.5, -0.5, 1, 1);
  for (let i = 0; i < 5; i++) {
    box(pen, "#4a556a", i / 5 - 0.42, -0.5, 0.04, 1);
    box(pen, "#566279", -0.5, i / 5 - 0.42, 1, 0.04);
  }
}

/** Paints the circle that a shuttle flies round, and a pad inside it. @param {Pen} pen @param {number} radius @param {number} lane the shuttle's width */
export function paintFlightPath(pen, radius, lane) {
  /** @param {string} colour @param {number} width @param {number} r @param {number} dashes */
  const ring = (colour, width, r, dashes) => {
    if (r <= 0) return;
    pen.setLineDash(dashes ? [(Math.PI * r) / dashes] : []);
    pen.lineCap = "butt";
    pen.strokeStyle = colour;
    pen.lineWidth = width;
    pen.beginPath();
    pen.arc(0, 0, r, 0, 2 * Math.PI);
    pen.stroke();
  };
  const inner = radius - lane / 2 - 0.3, outer = radius + lane / 2 + 0.7;
  ring("rgb(10 14 26 / 0.3)", outer - inner, (inner + outer) / 2, 0);
  ring("rgb(240 190 70 / 0.75)", 0.12, outer, 48);
  ring("rgb(240 190 70 / 0.75)", 0.12, inner, 24);
  ring("rgb(120 220 255 / 0.22)", 0.07, radius, 60);
  ring("rgb(200 215 235 / 0.2)", 0.14, inner * 0.55, 0);
  pen.setLineDash([]);
  const size = inner * 0.25;
  if (size > 0) line(pen, "rgb(200 215 235 / 0.2)", 0.3, -size, 0, -size * 0.3, size * 0.7, size, -size * 0.7);
}
