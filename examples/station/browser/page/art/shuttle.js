// The shuttle: an open deck in a hull, with its nose to the east.
/** @import { Pen } from "../types.js" */
import { box, disc, fade, glow, line, polygon } from "./paint.js";

/** How far the hull and its lights reach beyond the deck, in tiles. */
export const hullMargin = 1.4;

/** @param {Pen} pen @param {number} length @param {number} width */
export function paintShuttle(pen, length, width) {
  const x = length / 2, y = width / 2;
  pen.shadowColor = "rgb(0 0 0 / 0.6)";
  pen.shadowBlur = pen.getTransform().a * 0.5;
  polygon(pen, "#c9d3e3", -x - 0.2, -y - 0.12, x, -y - 0.12, x + 0.8, -y * 0.6, x + 1.15, 0, x + 0.8, y * 0.6, x, y + 0.12, -x - 0.2, y + 0.12);
  pen.shadowColor = "transparent";
  for (const side of [-1, 1]) {
    polygon(pen, "#e8675f", -x - 0.45, side * (y + 0.6), -x + 0.35, side * (y + 0.6), -x + 1.3, side * (y + 0.12), -x - 0.2, side * (y + 0.12));
    glow(pen, "110 210 255", 0.8, -x - 0.6, side * y * 0.55, 0.8);
    box(pen, "#46516a", -x - 0.55, side * y * 0.55 - 0.3, 0.55, 0.6, 0.12);
    box(pen, "#c8f3ff", -x - 0.6, side * y * 0.55 - 0.2, 0.1, 0.4, 0.05);
    glow(pen, side < 0 ? "255 90 100" : "90 230 160", 0.9, x, side * (y + 0.06), 0.35);
  }
  polygon(pen, fade(pen, -y / 2, "#9be0f5", y / 2, "#2a5f8c"), x + 0.18, -y * 0.6, x + 0.66, -y * 0.42, x + 0.9, 0, x + 0.66, y * 0.42, x + 0.18, y * 0.6);

  box(pen, "#27506a", -x, -y, length, width, 0.12);
  for (let column = 0; column < length; column++) {
    for (let row = 0; row < width; row++) {
      box(pen, "#34688a", column - x + 0.04, row - y + 0.04, Math.min(length - column, 1) - 0.08, Math.min(width - row, 1) - 0.08, 0.08);
    }
  }
  for (const at of [-0.7, 0, 0.7]) line(pen, "rgb(200 243 255 / 0.3)", 0.12, at - 0.18, -0.4, at + 0.18, 0, at - 0.18, 0.4);
  for (let at = 0.5 - x; at < x; at++) for (const side of [-1, 1]) disc(pen, "#ffe9a8", at, side * (y - 0.12), 0.045);
}

/** Paints one engine's flame, from its nozzle. @param {Pen} pen @param {number} size */
export function paintFlame(pen, size) {
  polygon(pen, "rgb(110 210 255 / 0.5)", 0, -0.2, -size, 0, 0, 0.2);
  polygon(pen, "rgb(240 252 255 / 0.9)", 0, -0.11, -size * 0.55, 0, 0, 0.11);
}
