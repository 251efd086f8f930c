// Draws a frame: the stars, the scenery, and then everything that moves, from the floor up.
/** @import { Client, Entity, Ground, Point, Pose } from "./types.js" */
/** @import { Layout } from "./scenery.js" */
import { botSuffix, facings, paintCrew, suitOf } from "./art/crew.js";
import { paintItem } from "./art/items.js";
import { arc, disc, scatter, scatterText, shade } from "./art/paint.js";
import { paintCrate, paintGauge } from "./art/props.js";
import { hullMargin, paintFlame, paintShuttle } from "./art/shuttle.js";
import { paintDoor } from "./art/walls.js";
import { Camera } from "./camera.js";
import { penOf } from "./dom.js";
import { Labels } from "./labels.js";
import { isInTheOpen, overload, shuttleOf } from "./rules.js";
import { Scenery } from "./scenery.js";
import { Sprites } from "./sprites.js";
import { unapply } from "./tickwire.js";
import { clamp, length, subtract } from "./vectors.js";

/** A door takes this many milliseconds to slide, in this many pictures. */
const doorTime = 160, doorFrames = 10;
/** A whole stride, left and right, covers this many tiles. */
const strideLength = 1.5;
const starCount = 160;
/** A larger shuttle is drawn at this size, in tiles. */
const maxShuttleSide = 16;

/** Returns which of its colours a plain item has. @param {Entity} item */
export const variantOf = (item) => scatterText(item.id) % 4;

export class Scene {
  #client;
  #layout;
  #pen;
  #camera;
  #scenery;
  #sprites = new Sprites(1);
  /** How far each door has slid open, from 0 to 1. @type {WeakMap<Entity, number>} */
  #slid = new WeakMap();
  /** Where each player was in the last frame, and how far they have walked since they last stood. @type {WeakMap<Entity, {at: Point, walked: number}>} */
  #strides = new WeakMap();
  #lastFrameAt = 0;

  /** @param {HTMLCanvasElement} canvas @param {Client} client @param {Layout} layout */
  constructor(canvas, client, layout) {
    this.#client = client;
    this.#layout = layout;
    this.#pen = penOf(canvas, { alpha: false });
    this.#camera = new Camera(client);
    this.#scenery = new Scenery(layout);
    this.labels = new Labels(this.#pen, this.#camera, client);
  }

  /** @param {number} now in milliseconds @param {number} density pixels for each CSS pixel @param {{target: Entity, label: string} | undefined} offer what the player would use */
  draw(now, density, offer) {
    const elapsed = now - this.#lastFrameAt;
    this.#lastFrameAt = now;
    this.#fitCanvas(density);
    this.#camera.follow();
    this.#drawStars();
    this.#scenery.startFrame();
    for (const ground of new Set([...this.#layout.floors.grounds(), ...this.#layout.walls.grounds()])) this.#drawGround(ground);
    for (const [e, at] of this.#visible("Door")) this.#drawDoor(e, at, elapsed);

    // A shuttle hovers over what lies on the floor, and under what is aboard it.
    const loose = [...this.#visible("Item"), ...this.#visible("Crate")];
    for (const [e, at] of loose) if (!shuttleOf(e)) this.#drawLoose(e, at);
    for (const e of this.#client.world.with("Shuttle")) this.#drawShuttle(e, now);
    for (const [e, at] of loose) if (shuttleOf(e)) this.#drawLoose(e, at);

    const crew = this.#visible("Player").toSorted(([, a], [, b]) => a.y - b.y);
    for (const [e, at] of crew) this.#drawPlayer(e, at);
    this.labels.draw(now, crew, offer);
  }

  /** @param {number} density */
  #fitCanvas(density) {
    const { canvas } = this.#pen, camera = this.#camera;
    const width = Math.round(innerWidth * density), height = Math.round(innerHeight * density);
    if (width === camera.width && height === camera.height) return;
    Object.assign(canvas, { width, height });
    camera.resize(width, height, density);
    if (camera.tile === this.#sprites.tile) return;
    this.#sprites = new Sprites(camera.tile);
    this.#scenery.clear();
  }

  /** @param {"Door" | "Item" | "Crate" | "Player"} component */
  #visible(component) {
    /** @type {[Entity, Pose][]} */
    const found = [];
    for (const e of this.#client.world.with(component)) {
      const at = isInTheOpen(e) && this.#camera.project(e);
      if (at && this.#camera.shows(at)) found.push([e, at]);
    }
    return found;
  }

  /** Runs some drawing with the pen's origin at a pose. @param {Pose} pose @param {() => void} draw */
  #within({ x, y, angle }, draw) {
    this.#pen.translate(x, y);
    this.#pen.rotate(angle);
    draw();
    this.#pen.resetTransform();
  }

  #drawStars() {
    const pen = this.#pen, { width, height, centre, tile, density } = this.#camera;
    pen.fillStyle = "#070a14";
    pen.fillRect(0, 0, width, height);
    for (let i = 0; i < starCount; i++) {
      const nearness = 1 + (i % 3), drift = nearness * tile * 0.06, size = Math.ceil(nearness * 0.6 * density);
      const x = scatter(i, 1) - centre.x * drift, y = scatter(i, 2) + centre.y * drift;
      pen.fillStyle = nearness === 3 ? "#dfe9ff" : "#66769e";
      pen.fillRect(Math.floor(x % width), Math.floor(y % height), size, size);
    }
  }

  /** @param {Ground} ground */
  #drawGround(ground) {
    const pen = this.#pen, sprites = this.#sprites, at = this.#camera.project(ground), { low, high } = this.#camera.bounds(at);
    this.#within(at, () => {
      for (const { entity, x, y, isVent } of this.#scenery.draw(pen, sprites, ground, low, high)) {
        const reading = entity.get("Machine")?.Reading ?? 0, shown = Math.round(reading / 5) * 5, isOverloaded = reading > overload;
        const key = `gauge ${shown} ${isOverloaded} ${isVent}`;
        sprites.draw(pen, x * sprites.tile, -y * sprites.tile, key, (p) => paintGauge(p, shown, isOverloaded, isVent), 0.6);
      }
    });
  }

  /** @param {Entity} e @param {Pose} at @param {number} elapsed */
  #drawDoor(e, at, elapsed) {
    const { Open = false, Bolted = false } = e.get("Door") ?? {}, { x, y } = e.transform;
    const slid = clamp((this.#slid.get(e) ?? Number(Open)) + (Open ? elapsed : -elapsed) / doorTime, 0, 1), frame = Math.round(slid * doorFrames);
    this.#slid.set(e, slid);
    /** @param {number} dx @param {number} dy */
    const wallsAlong = (dx, dy) => Math.sign(this.#layout.walls.at(e.parent, x + dx, y + dy)) + Math.sign(this.#layout.walls.at(e.parent, x - dx, y - dy));
    const isTurned = wallsAlong(0, 1) > wallsAlong(1, 0);
    this.#within({ x: Math.round(at.x), y: Math.round(at.y), angle: this.#camera.project(e.parent).angle }, () => {
      this.#sprites.draw(this.#pen, 0, 0, `door ${frame} ${Bolted} ${isTurned}`, (pen) => {
        if (isTurned) pen.rotate(-Math.PI / 2);
        paintDoor(pen, frame / doorFrames, Bolted);
      });
    });
  }

  /** @param {Entity} e an item or a crate @param {Point} at */
  #drawLoose(e, { x, y }) {
    if (e.has("Crate")) {
      this.#sprites.draw(this.#pen, x, y, "crate", paintCrate);
      return;
    }
    const prototype = e.prototype, variant = variantOf(e);
    this.#sprites.draw(this.#pen, x, y, `item ${prototype} ${variant}`, (pen) => {
      disc(pen, shade, 0.01, 0.15, 0.21, 0.08);
      paintItem(pen, prototype, variant);
    }, 0.6);
  }

  /** @param {Entity} e @param {number} now */
  #drawShuttle(e, now) {
    const shuttle = e.get("Shuttle"), pen = this.#pen, { tile } = this.#camera, at = this.#camera.project(e);
    if (!shuttle) return;
    this.#scenery.markFlightPath(e.parent, shuttle);
    const long = clamp(shuttle.Length, 0, maxShuttleSide), wide = clamp(shuttle.Width, 0, maxShuttleSide), span = Math.max(long, wide) + 2 * hullMargin;
    if (!this.#camera.shows(at, span)) return;
    this.#within(at, () => {
      this.#sprites.draw(pen, 0, 0, `shuttle ${long} ${wide}`, (p) => paintShuttle(p, long, wide), span);
      if (shuttle.Halted) return;
      pen.scale(tile, tile);
      pen.translate(-long / 2 - 0.6, -wide * 0.275);
      paintFlame(pen, 0.9 + 0.12 * Math.sin(now / 37));
      pen.translate(0, wide * 0.55);
      paintFlame(pen, 0.9 + 0.12 * Math.sin(now / 43));
    });
  }

  /** @param {Entity} e @param {Pose} at */
  #drawPlayer(e, at) {
    const name = e.get("Player")?.Name ?? "", suit = suitOf(name), isBot = name.endsWith(botSuffix), { tile } = this.#camera;
    const facing = Math.round((-at.angle / (2 * Math.PI)) * facings) & (facings - 1), swing = this.#swingOf(e);
    if (e === this.#client.player) {
      this.#sprites.draw(this.#pen, at.x, at.y + 0.3 * tile, "own ring", (pen) => {
        pen.scale(1, 0.45);
        arc(pen, "rgb(255 255 255 / 0.85)", 0.06, 0, 0, 0.42);
      });
    }
    this.#sprites.draw(this.#pen, at.x, at.y, `crew ${suit} ${facing} ${swing} ${isBot}`, (pen) => paintCrew(pen, suit, facing, swing, isBot), 1.4);
  }

  /** The legs go by the distance covered on the floor or the deck, so one who rides the shuttle stands still. @param {Entity} e */
  #swingOf(e) {
    const { view } = this.#client, at = e.parent ? unapply(view.transform(e.parent), view.transform(e)) : view.transform(e);
    const last = this.#strides.get(e), moved = last ? length(subtract(at, last.at)) : 0;
    const walked = last && moved > 1 / 256 ? last.walked + moved : 0;
    this.#strides.set(e, { at, walked });
    return Math.round(2 * Math.sin((2 * Math.PI * walked) / strideLength)) / 2; // five poses, each painted once
  }
}
