// What can be carried.
/** @import { Pen } from "../types.js" */
/** @import { Painter } from "./paint.js" */
import { arc, box, disc, line, pick, polygon, scatterText } from "./paint.js";

const metal = "#d5dde9";

/** Each is for the prototypes whose names match. @type {[RegExp, Painter][]} */
const known = [
  [/Crowbar/, (pen) => line(pen, "#ef5f5f", 0.06, -0.2, 0.2, 0.1, -0.17, 0.18, -0.18, 0.21, -0.09)],
  [/Wrench/, (pen) => {
    line(pen, metal, 0.075, -0.17, 0.17, 0.05, -0.05);
    arc(pen, metal, 0.065, 0.115, -0.115, 0.08, 0.1, 1.5 * Math.PI - 0.1);
  }],
  [/Screwdriver|Welder|Multitool|Syringe/, (pen) => {
    line(pen, metal, 0.035, 0, 0, 0.19, -0.19);
    line(pen, "#f0b548", 0.1, -0.16, 0.16, -0.03, 0.03);
  }],
  [/Flashlight/, (pen) => {
    line(pen, "#5f7fd6", 0.1, -0.16, 0.16, 0.05, -0.05);
    polygon(pen, metal, -0.01, -0.07, 0.09, -0.22, 0.22, -0.09, 0.07, 0.01);
    line(pen, "#fff2b0", 0.045, 0.1, -0.21, 0.21, -0.1);
  }],
  [/Boots|Shoes/, (pen) => {
    polygon(pen, "#b9835a", -0.14, -0.19, 0.04, -0.19, 0.04, 0, 0.2, 0.07, 0.2, 0.15, -0.14, 0.15);
    line(pen, "#e9e4d4", 0.045, -0.13, 0.16, 0.19, 0.16);
  }],
  [/Headset/, (pen) => {
    arc(pen, metal, 0.045, 0, 0, 0.16, Math.PI, 2 * Math.PI);
    for (const x of [-0.21, 0.1]) box(pen, "#4fc3d9", x, -0.02, 0.11, 0.19, 0.05);
  }],
  [/Jumpsuit|Clothing|Bedsheet/, (pen) => {
    polygon(pen, "#f08c4a", -0.07, -0.18, 0, -0.12, 0.07, -0.18, 0.24, -0.08, 0.18, 0.02, 0.12, -0.01, 0.12, 0.2, -0.12, 0.2, -0.12, -0.01, -0.18, 0.02, -0.24, -0.08);
    box(pen, "#fff0dd", -0.12, 0.05, 0.24, 0.035);
  }],
  [/Card|Paper|Book/, (pen) => {
    box(pen, "#f2f4f8", -0.2, -0.14, 0.4, 0.28, 0.04);
    box(pen, "#5f7fd6", -0.15, -0.08, 0.12, 0.15, 0.02);
    for (const y of [-0.06, 0.02]) box(pen, "#8d9bb8", 0.02, y, 0.13, 0.035);
  }],
  [/^Pen/, (pen) => {
    line(pen, "#b892f0", 0.06, -0.1, 0.1, 0.17, -0.17);
    line(pen, metal, 0.03, -0.17, 0.17, -0.11, 0.11);
  }],
  [/Ration|Food|Drink/, (pen) => {
    box(pen, "#7fc48a", -0.15, -0.18, 0.3, 0.36, 0.05);
    box(pen, "#f4ead2", -0.15, -0.06, 0.3, 0.15);
    disc(pen, "#e8675f", 0, 0.015, 0.05);
  }],
];

/** Anything else is a small case, with a colour that its name and variant decide. @param {Pen} pen @param {string} prototype @param {number} variant */
export function paintItem(pen, prototype, variant) {
  const painter = known.find(([pattern]) => pattern.test(prototype))?.[1];
  if (painter) {
    painter(pen);
    return;
  }
  arc(pen, metal, 0.03, 0, -0.1, 0.06, Math.PI, 2 * Math.PI);
  box(pen, pick(["#ef6f7f", "#f5cf5f", "#6fd0e0", "#b892f0"], scatterText(prototype) + variant), -0.16, -0.1, 0.32, 0.24, 0.04);
  box(pen, "rgb(20 24 40 / 0.35)", -0.16, -0.02, 0.32, 0.025);
  box(pen, "#ffffff", -0.03, -0.04, 0.06, 0.07, 0.015);
}
