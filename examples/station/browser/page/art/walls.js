// Walls, windows and doors. They are seen from above and a little from the south, so a face shows under each free edge.
/** @import { Pen } from "../types.js" */
import { box, fade, line, polygon } from "./paint.js";

/** Bits for the sides of a cell on which another wall stands. */
export const north = 1, east = 2, south = 4, west = 8;
const faceHeight = 0.42, rim = 0.055;

/** @param {Pen} pen @param {number} joined the sides with a wall */
export function paintWall(pen, joined) {
  const height = joined & south ? 1 : 1 - faceHeight;
  box(pen, "#1b2233", -0.5, -0.5, 1, height);
  paintRim(pen, "#8d9bb8", joined, height);
  if (joined & south) return;
  const top = height - 0.5;
  box(pen, fade(pen, top, "#5d6a86", 0.5, "#414c65"), -0.5, top, 1, faceHeight);
  box(pen, "#38425a", -0.5, top, 0.02, faceHeight);
  box(pen, "#4fc3d9", -0.5, top + 0.2, 1, 0.03);
  box(pen, "#262e41", -0.5, 0.43, 1, 0.07);
}

/** @param {Pen} pen @param {number} joined the sides with a wall */
export function paintWindow(pen, joined) {
  const height = joined & south ? 1 : 1 - faceHeight;
  box(pen, "#1b2233", -0.5, -0.5, 1, height);
  box(pen, fade(pen, -0.5, "#3f8fb8", 0.5, "#2a5f8c"), -0.4, -0.4, 0.8, height - 0.2, 0.05);
  line(pen, "rgb(220 245 255 / 0.55)", 0.035, -0.27, -0.12, -0.1, -0.29);
  line(pen, "rgb(220 245 255 / 0.3)", 0.035, -0.12, -0.1, 0.07, -0.29);
  paintRim(pen, "#8d9bb8", joined, height);
  if (joined & south) return;
  const top = height - 0.5;
  box(pen, "#414c65", -0.5, top, 1, faceHeight);
  box(pen, fade(pen, top, "#9be0f5", 0.43, "#4c9cc6"), -0.44, top + 0.04, 0.88, faceHeight - 0.14);
  polygon(pen, "rgb(255 255 255 / 0.35)", -0.1, top + 0.04, 0.1, top + 0.04, -0.08, 0.4, -0.28, 0.4);
  box(pen, "#262e41", -0.5, 0.43, 1, 0.07);
}

/** @param {Pen} pen @param {string} colour @param {number} joined @param {number} height */
function paintRim(pen, colour, joined, height) {
  if (!(joined & north)) box(pen, colour, -0.5, -0.5, 1, rim);
  if (!(joined & south)) box(pen, colour, -0.5, height - 0.5 - rim, 1, rim);
  if (!(joined & west)) box(pen, colour, -0.5, -0.5, rim, height);
  if (!(joined & east)) box(pen, colour, 0.5 - rim, -0.5, rim, height);
}

/** Paints a door whose leaves slide east and west. @param {Pen} pen @param {number} open from 0 to 1 @param {boolean} bolted */
export function paintDoor(pen, open, bolted) {
  const [light, dull] = bolted ? ["#c9565c", "#8f3640"] : ["#f0b548", "#bf842b"], gap = open * 0.42;
  box(pen, "rgb(12 16 28 / 0.55)", -0.5, -0.34, 1, 0.68);
  box(pen, open > 0.5 ? "#58e6a0" : "#222a3c", -0.5, -0.015, 1, 0.03);
  for (const side of [-1, 1]) {
    pen.save();
    pen.beginPath();
    pen.rect(-0.5, -0.5, 1, 1);
    pen.clip();
    pen.scale(side, 1);
    pen.translate(gap, 0);
    box(pen, fade(pen, -0.3, light, 0.3, dull), 0.008, -0.3, 0.5, 0.6, 0.03);
    box(pen, "#263044", 0.008, -0.3, 0.05, 0.6);
    box(pen, "#263044", 0.14, -0.17, 0.2, 0.2, 0.04);
    box(pen, "#9be0f5", 0.165, -0.145, 0.15, 0.15, 0.03);
    for (const x of [0.1, 0.26]) polygon(pen, "rgb(38 48 68 / 0.75)", x, 0.25, x + 0.08, 0.13, x + 0.16, 0.13, x + 0.08, 0.25);
    pen.restore();
    box(pen, "#8d9bb8", side * 0.46 - 0.04, -0.42, 0.08, 0.84, 0.02);
    box(pen, bolted ? "#ff5964" : open > 0 ? "#58e6a0" : "#ffd98a", side * 0.46 - 0.02, -0.1, 0.04, 0.2, 0.02);
  }
}
