// The text over the station: names, speech bubbles, and what the player would use. Sizes here are in CSS pixels.
/** @import { Client, Entity, Pen, Point } from "./types.js" */
/** @import { Camera } from "./camera.js" */
import { botSuffix, suitOf } from "./art/crew.js";
import { arc, box, polygon } from "./art/paint.js";
import { clamp } from "./vectors.js";

const family = "system-ui, sans-serif";
const nameFont = `600 11px ${family}`, speechFont = `13px ${family}`;
const maxNameWidth = 140, bubbleWidth = 190, lineHeight = 16, maxLines = 4;
/** A bubble shows for this many milliseconds, and fades over the last of them. */
const bubbleTime = 5000, fadeTime = 400;

export class Labels {
  #pen;
  #camera;
  #client;
  /** @type {WeakMap<Entity, {lines: string[], width: number, until: number}>} */
  #bubbles = new WeakMap();
  #hasKeys = matchMedia("(pointer: fine), (pointer: none)");

  /** @param {Pen} pen @param {Camera} camera @param {Client} client */
  constructor(pen, camera, client) {
    this.#pen = pen;
    this.#camera = camera;
    this.#client = client;
  }

  /** @param {Entity} speaker @param {string} text */
  say(speaker, text) {
    const pen = this.#pen;
    pen.font = speechFont;
    const lines = wrap(text, (line) => pen.measureText(line).width <= bubbleWidth);
    const width = Math.max(...lines.map((line) => pen.measureText(line).width));
    this.#bubbles.set(speaker, { lines, width, until: performance.now() + bubbleTime });
  }

  /** @param {number} now @param {[Entity, Point][]} crew @param {{target: Entity, label: string} | undefined} offer */
  draw(now, crew, offer) {
    const pen = this.#pen, { density, tile } = this.#camera;
    /** @type {(at: Point, tilesUp: number) => Point} */
    const above = (at, tilesUp) => ({ x: Math.round(at.x) / density, y: Math.round(at.y - tilesUp * tile) / density });
    pen.save();
    pen.scale(density, density);
    pen.textAlign = "center";
    pen.textBaseline = "middle";
    pen.font = nameFont;
    if (offer) this.#drawOffer(above(this.#camera.project(offer.target), 0), tile / density, offer.label);
    for (const [e, at] of crew) this.#drawName(e, above(at, 0.7));
    pen.font = speechFont;
    for (const [e, at] of crew) this.#drawBubble(e, above(at, 0.7), now);
    pen.restore();
  }

  /** @param {Point} at @param {number} tile @param {string} label */
  #drawOffer({ x, y }, tile, label) {
    const pen = this.#pen, keyWidth = this.#hasKeys.matches ? 20 : 0;
    const ownY = this.#camera.height / 2 / this.#camera.density; // the label keeps clear of the player
    const width = pen.measureText(label).width + 14 + keyWidth, left = x - width / 2, top = Math.max(y, ownY) + tile * 0.5 + 4;
    arc(pen, "#ffe08a", 2, x, y, tile * 0.38);
    box(pen, "rgb(10 14 26 / 0.85)", left, top, width, 22, 7);
    pen.fillStyle = "#ffe08a";
    pen.fillText(label, x + keyWidth / 2, top + 11.5);
    if (!keyWidth) return;
    box(pen, "#ffe08a", left + 4, top + 3, 16, 16, 4);
    pen.fillStyle = "#161b2b";
    pen.fillText("E", left + 12, top + 11.5);
  }

  /** @param {Entity} e @param {Point} at */
  #drawName(e, { x, y }) {
    const pen = this.#pen, name = e.get("Player")?.Name ?? "", isOwn = e === this.#client.player;
    const shown = name.endsWith(botSuffix) ? name.slice(0, -botSuffix.length) : name; // a bot shows by its antenna
    const width = Math.min(pen.measureText(shown).width, maxNameWidth);
    box(pen, isOwn ? "#f7f9fc" : "rgb(10 14 26 / 0.7)", x - width / 2 - 6, y - 16, width + 12, 16, 8);
    pen.fillStyle = isOwn ? "#161b2b" : suitOf(name);
    pen.fillText(shown, x, y - 7.5, maxNameWidth);
  }

  /** @param {Entity} e @param {Point} at @param {number} now */
  #drawBubble(e, at, now) {
    const bubble = this.#bubbles.get(e), pen = this.#pen;
    if (!bubble || now > bubble.until) return;
    const width = bubble.width + 20, height = bubble.lines.length * lineHeight + 12, bottom = at.y - 25;
    const x = clamp(at.x, width / 2 + 4, this.#camera.width / this.#camera.density - width / 2 - 4);
    pen.globalAlpha = Math.min((bubble.until - now) / fadeTime, 1);
    box(pen, "rgb(6 9 18 / 0.3)", x - width / 2, bottom - height + 2, width, height, 10);
    box(pen, "#f7f9fc", x - width / 2, bottom - height, width, height, 10);
    polygon(pen, "#f7f9fc", at.x - 6, bottom - 1, at.x + 6, bottom - 1, at.x, bottom + 6);
    pen.fillStyle = "#161b2b";
    bubble.lines.forEach((line, i) => pen.fillText(line, x, bottom - height + 6.5 + (i + 0.5) * lineHeight));
    pen.globalAlpha = 1;
  }
}

/** Breaks a text into lines, at spaces where it can. @param {string} text @param {(line: string) => boolean} fits */
function wrap(text, fits) {
  const lines = [];
  let line = "";
  for (const character of text) {
    if (!fits(line + character)) {
      const cut = line.lastIndexOf(" ") + 1 || line.length;
      lines.push(line.slice(0, cut).trimEnd());
      line = line.slice(cut);
    }
    line += character;
  }
  lines.push(line);
  return lines.length > maxLines ? [...lines.slice(0, maxLines - 1), `${lines[maxLines - 1]}…`] : lines;
}
