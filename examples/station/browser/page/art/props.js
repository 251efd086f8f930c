// Furniture, machines and fixtures: what stands still, and stays within its cell.
/** @import { Pen } from "../types.js" */
/** @import { Painter } from "./paint.js" */
import { arc, box, disc, fade, glow, line, shade } from "./paint.js";

/** Paints a thing with a top and a front. @param {Pen} pen @param {string} top @param {string} front @param {number} width @param {number} depth @param {number} height */
function block(pen, top, front, width, depth, height) {
  const x = -width / 2, y = -(depth + height) / 2;
  box(pen, shade, x - 0.02, y + 0.1, width + 0.07, depth + height - 0.04, 0.08);
  box(pen, front, x, y, width, depth + height, 0.06);
  box(pen, top, x, y, width, depth, 0.06);
}

/** Paints a flat top on two legs. @param {Pen} pen @param {string} top @param {string} legs @param {number} width @param {number} y @param {number} depth */
function onLegs(pen, top, legs, width, y, depth) {
  const x = -width / 2;
  box(pen, shade, x, y + 0.2, width + 0.03, depth + 0.05, 0.08);
  for (const left of [x + 0.04, -x - 0.1]) box(pen, legs, left, y + depth, 0.06, 0.23, 0.02);
  box(pen, legs, x, y, width, depth + 0.06, 0.06);
  box(pen, top, x, y, width, depth, 0.06);
}

/** @satisfies {Record<string, Painter>} */
export const props = {
  table(pen) {
    onLegs(pen, "#d4a872", "#86603c", 0.86, -0.38, 0.52);
    for (const y of [-0.21, -0.04]) box(pen, "#bf925e", -0.43, y, 0.86, 0.016);
  },
  desk(pen) {
    onLegs(pen, "#dfe5ef", "#56627c", 0.86, -0.38, 0.52);
    box(pen, "#46516a", -0.31, -0.33, 0.36, 0.24, 0.03);
    box(pen, "#7fd4ee", -0.28, -0.3, 0.3, 0.18, 0.015);
    box(pen, "#93a0bb", -0.33, -0.08, 0.4, 0.13, 0.02);
    arc(pen, "#e8675f", 0.025, 0.31, -0.07, 0.04);
    box(pen, "#e8675f", 0.17, -0.14, 0.13, 0.15, 0.03);
  },
  chair(pen) {
    for (const x of [-0.19, 0.14]) box(pen, "#2f4a5e", x, -0.2, 0.05, 0.2);
    box(pen, "#4f9db0", -0.23, -0.38, 0.46, 0.22, 0.07);
    onLegs(pen, "#66b7c9", "#2f4a5e", 0.48, -0.08, 0.22);
  },
  locker(pen) {
    block(pen, "#8fa3c7", "#5a6f99", 0.62, 0.2, 0.64);
    box(pen, "#3d4d70", -0.008, -0.2, 0.016, 0.6);
    for (const x of [-0.24, 0.08]) for (const y of [-0.12, -0.05]) box(pen, "#3d4d70", x, y, 0.16, 0.028);
    for (const x of [-0.07, 0.04]) box(pen, "#dfe7f5", x, 0.08, 0.03, 0.12, 0.015);
  },
  shelf(pen) {
    block(pen, "#a87b52", "#5c3f29", 0.8, 0.14, 0.66);
    const spines = ["#e8675f", "#f0b548", "#66b7c9", "#e9e4d4", "#7fc48a"];
    for (let i = 0; i < 12; i++) box(pen, spines[(i * 3) % 5] ?? "", (i % 6) * 0.115 - 0.335, (i < 6 ? -0.2 : 0.11) + (i % 3) * 0.02, 0.095, 0.23 - (i % 3) * 0.02);
  },
  plant(pen) {
    disc(pen, shade, 0.02, 0.32, 0.24, 0.11);
    box(pen, "#c8734f", -0.16, 0.08, 0.32, 0.28, 0.08);
    for (let i = -3; i <= 3; i++) {
      const lean = i * 0.45;
      disc(pen, i % 2 ? "#3f9a5f" : "#63c27b", Math.sin(lean) * 0.2, 0.06 - Math.cos(lean) * 0.24, 0.075, 0.21, lean);
    }
  },
  bed(pen) {
    block(pen, "#e6ebf3", "#69758c", 0.62, 0.8, 0.08);
    box(pen, "#c3ccdb", -0.22, -0.36, 0.44, 0.2, 0.08);
    box(pen, "#ffffff", -0.22, -0.38, 0.44, 0.18, 0.08);
    box(pen, "#5f7fd6", -0.31, -0.12, 0.62, 0.5, 0.05);
    box(pen, "#8fa8ee", -0.31, -0.12, 0.62, 0.1);
  },
  console(pen) {
    block(pen, "#77849e", "#46516a", 0.76, 0.16, 0.62);
    paintGaugeFrame(pen);
    for (let i = 0; i < 5; i++) box(pen, i === 4 ? "#e8675f" : "#aeb9cb", i * 0.115 - 0.275, 0.2, 0.09, 0.08, 0.02);
  },
  tank(pen) {
    disc(pen, shade, 0.03, 0.33, 0.38, 0.14);
    box(pen, fade(pen, -0.3, "#dd8a4e", 0.4, "#a85a30"), -0.34, -0.34, 0.68, 0.76, 0.17);
    disc(pen, "#f0ab72", 0, -0.3, 0.32, 0.12);
    disc(pen, "#46516a", 0, -0.32, 0.1, 0.05);
    box(pen, "#7d4224", -0.34, 0.2, 0.68, 0.05);
    paintGaugeFrame(pen);
  },
  panel(pen) {
    box(pen, "#77849e", -0.33, -0.21, 0.66, 0.38, 0.05);
    paintGaugeFrame(pen);
  },
  vent(pen) {
    disc(pen, "rgb(16 21 34 / 0.75)", 0, 0, 0.27);
    arc(pen, "#8d9bb8", 0.035, 0, 0, 0.27);
    for (const y of [-0.12, -0.04, 0.04, 0.12]) line(pen, "#77849e", 0.035, Math.abs(y) * 0.5 - 0.19, y, 0.19 - Math.abs(y) * 0.5, y);
  },
  hatch(pen) {
    box(pen, "rgb(10 14 26 / 0.2)", -0.2, -0.2, 0.4, 0.4, 0.05);
    box(pen, "rgb(255 255 255 / 0.1)", -0.165, -0.165, 0.33, 0.33, 0.03);
    box(pen, "rgb(10 14 26 / 0.3)", -0.07, -0.018, 0.14, 0.036, 0.018);
  },
  /** It hangs on a wall to the north. */
  lamp(pen) {
    box(pen, "#38425a", -0.25, -0.5, 0.5, 0.09, 0.03);
    box(pen, "#fff6dc", -0.21, -0.48, 0.42, 0.055, 0.027);
  },
};

/** @param {Pen} pen */
function paintGaugeFrame(pen) {
  box(pen, "#111725", -0.28, -0.16, 0.56, 0.28, 0.04);
}

/** Paints the part of a machine that moves. @param {Pen} pen @param {number} reading from 0 to 100 @param {boolean} isOverloaded @param {boolean} isVent */
export function paintGauge(pen, reading, isOverloaded, isVent) {
  const colour = isOverloaded ? "#ff5964" : "#58e6a0";
  if (isVent) {
    arc(pen, colour, 0.035, 0, 0, 0.27, -Math.PI / 2, (reading / 50 - 0.5) * Math.PI);
    return;
  }
  for (let bar = 0; bar < 10; bar++) {
    const height = 0.07 + bar * 0.013;
    box(pen, bar * 10 < reading ? colour : "#273047", bar * 0.048 - 0.235, 0.075 - height, 0.036, height);
  }
}

/** How far a lamp's light reaches, in tiles. */
export const lampRange = 2;

/** @param {Pen} pen */
export const paintLamplight = (pen) => glow(pen, "255 232 180", 0.3, 0, 0, lampRange);

/** @param {Pen} pen */
export function paintCrate(pen) {
  box(pen, shade, -0.32, -0.2, 0.72, 0.6, 0.08);
  box(pen, "#a8612a", -0.33, -0.42, 0.66, 0.75, 0.05);
  box(pen, "#e8994a", -0.33, -0.42, 0.66, 0.5, 0.05);
  box(pen, "#d0823a", -0.26, -0.35, 0.52, 0.36, 0.02);
  line(pen, "#f5b670", 0.05, -0.23, -0.32, 0.23, -0.02);
  line(pen, "#f5b670", 0.05, 0.23, -0.32, -0.23, -0.02);
  for (const x of [-0.25, 0.19]) box(pen, "#6e3d1a", x, 0.08, 0.06, 0.25);
  box(pen, "#f4ead2", -0.1, 0.15, 0.2, 0.11, 0.015);
}
