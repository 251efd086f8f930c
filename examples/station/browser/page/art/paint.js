// What all the art is made with. A painter's unit is one tile, its origin is the middle of the thing, and its Y runs down.
/** @import { Pen } from "../types.js" */
/** @typedef {string | CanvasGradient} Fill */
/** @typedef {(pen: Pen) => void} Painter */

export const shade = "rgb(6 9 18 / 0.32)";

/** @param {Pen} pen @param {Fill} fill @param {number} x @param {number} y @param {number} width @param {number} height */
export function box(pen, fill, x, y, width, height, corner = 0) {
  pen.fillStyle = fill;
  if (corner === 0) {
    pen.fillRect(x, y, width, height);
    return;
  }
  pen.beginPath();
  pen.roundRect(x, y, width, height, corner);
  pen.fill();
}

/** @param {Pen} pen @param {Fill} fill @param {number} x @param {number} y @param {number} radius */
export function disc(pen, fill, x, y, radius, radiusY = radius, angle = 0) {
  pen.fillStyle = fill;
  pen.beginPath();
  pen.ellipse(x, y, radius, radiusY, angle, 0, 2 * Math.PI);
  pen.fill();
}

/** @param {Pen} pen @param {string} colour @param {number} width @param {number} x @param {number} y @param {number} radius */
export function arc(pen, colour, width, x, y, radius, from = 0, to = 2 * Math.PI) {
  pen.beginPath();
  pen.arc(x, y, radius, from, to);
  stroke(pen, colour, width);
}

/** @param {Pen} pen @param {string} colour @param {number} width @param {number[]} points an X and a Y for each */
export function line(pen, colour, width, ...points) {
  trace(pen, points);
  stroke(pen, colour, width);
}

/** @param {Pen} pen @param {Fill} fill @param {number[]} points an X and a Y for each */
export function polygon(pen, fill, ...points) {
  trace(pen, points);
  pen.fillStyle = fill;
  pen.fill();
}

/** @param {Pen} pen @param {number[]} points */
function trace(pen, points) {
  pen.beginPath();
  for (let i = 0; i < points.length; i += 2) pen.lineTo(points[i] ?? 0, points[i + 1] ?? 0);
}

/** @param {Pen} pen @param {string} colour @param {number} width */
function stroke(pen, colour, width) {
  pen.strokeStyle = colour;
  pen.lineWidth = width;
  pen.lineCap = pen.lineJoin = "round";
  pen.stroke();
}

/** Returns a fill that goes from one colour at the top to another at the bottom. @param {Pen} pen @param {number} top @param {string} from @param {number} bottom @param {string} to */
export function fade(pen, top, from, bottom, to) {
  const gradient = pen.createLinearGradient(0, top, 0, bottom);
  gradient.addColorStop(0, from);
  gradient.addColorStop(1, to);
  return gradient;
}

/** Paints a light that dies away. @param {Pen} pen @param {string} rgb such as "255 200 0" @param {number} strength @param {number} x @param {number} y @param {number} radius */
export function glow(pen, rgb, strength, x, y, radius) {
  const gradient = pen.createRadialGradient(x, y, 0, x, y, radius);
  gradient.addColorStop(0, `rgb(${rgb} / ${strength})`);
  gradient.addColorStop(0.45, `rgb(${rgb} / ${strength * 0.35})`);
  gradient.addColorStop(1, `rgb(${rgb} / 0)`);
  disc(pen, gradient, x, y, radius);
}

/** Returns a whole number that looks random, and is always the same for a cell. @param {number} x @param {number} y */
export function scatter(x, y) {
  const mixed = Math.imul(Math.imul(x, 0x27d4eb2d) ^ Math.imul(y, 0x165667b1), 0x85ebca6b);
  return Math.imul(mixed ^ (mixed >>> 15), 0xc2b2ae35) >>> 8;
}

/** The same for a text. @param {string} text */
export function scatterText(text) {
  let sum = 0;
  for (let i = 0; i < text.length; i++) sum = scatter(sum, text.charCodeAt(i));
  return sum;
}

/** @template T @param {readonly [T, ...T[]]} choices @param {number} n */
export const pick = (choices, n) => choices[n % choices.length] ?? choices[0];
