// Files the entities that stand still by their cells, and chooses how each looks.
/** @import { Client, Entity, Ground } from "./types.js" */
/** @import { props } from "./art/props.js" */
import { pick, scatter } from "./art/paint.js";
import { isInTheOpen } from "./rules.js";

/** @typedef {keyof typeof props} Look */

/** The components of what is drawn in another way: as a wall, or anew in each frame. */
const drawnApart = /** @type {const} */ (["Solid", "Item", "Crate", "Shuttle", "Player"]);

/** Maps of Space Station 14 have names that say more than the components do. @type {[RegExp, Look][]} */
const looksByName = [
  [/Table.*(Wood|Carpet|Counter)/, "table"], [/Table/, "desk"], [/Chair|Stool|Bench/, "chair"], [/Closet|Locker|Wardrobe|Crate/, "locker"],
  [/shelf|Rack|Dresser/, "shelf"], [/Plant|Tree|hydroponics/, "plant"], [/light/i, "lamp"], [/GasVent|^Vent|AirSensor/, "vent"],
  [/Canister|Tank/, "tank"], [/Computer|Vending/, "console"],
];

/** @type {(x: number, y: number) => number} */
const cellKey = (x, y) => x * 2 ** 26 + y;

export class Fittings {
  /** @type {Map<Ground, Map<number, Set<Entity>>>} */
  #grounds = new Map();
  /** @type {Map<Entity, {ground: Ground, x: number, y: number}>} */
  #filed = new Map();
  /** Called with a cell that has changed. @type {(ground: Ground, x: number, y: number) => void} */
  onChange = () => {};

  /** @param {Client} client */
  constructor(client) {
    /** @param {Entity} e */
    const refile = (e) => {
      this.#remove(e);
      if (e.has("Appearance") && !drawnApart.some((component) => e.has(component)) && isInTheOpen(e)) this.#add(e);
    };
    client.onChange("Appearance", refile);
    client.on("move", refile);
    client.on("reparent", refile);
    client.on("leave", (e) => this.#remove(e));
  }

  /** @param {Ground} ground @param {number} x @param {number} y @returns {Iterable<Entity>} */
  at(ground, x, y) {
    return this.#grounds.get(ground)?.get(cellKey(x, y)) ?? [];
  }

  /** Returns the one thing that is drawn on a cell, which is that of the highest layer. @param {Ground} ground @param {number} x @param {number} y */
  top(ground, x, y) {
    let top, topRank = 0;
    for (const e of this.at(ground, x, y)) {
      const layer = e.get("Appearance")?.Layer ?? 0, rank = layer + (e.has("Machine") ? 0.5 : 0);
      if (rank > topRank || (top && rank === topRank && e.id < top.id)) [top, topRank] = [e, rank];
    }
    return top && { entity: top, look: lookOf(top, scatter(x, y)) };
  }

  /** @param {Entity} e */
  #add(e) {
    const ground = e.parent, x = Math.floor(e.transform.x), y = Math.floor(e.transform.y), cells = this.#grounds.get(ground) ?? new Map();
    this.#grounds.set(ground, cells.set(cellKey(x, y), (cells.get(cellKey(x, y)) ?? new Set()).add(e)));
    this.#filed.set(e, { ground, x, y });
    this.onChange(ground, x, y);
  }

  /** @param {Entity} e */
  #remove(e) {
    const place = this.#filed.get(e);
    if (!place) return;
    const { ground, x, y } = place, cells = this.#grounds.get(ground), here = cells?.get(cellKey(x, y));
    this.#filed.delete(e);
    here?.delete(e);
    if (here?.size === 0) cells?.delete(cellKey(x, y));
    if (cells?.size === 0) this.#grounds.delete(ground);
    this.onChange(ground, x, y);
  }
}

/** @param {Entity} e @param {number} chance @returns {Look} */
function lookOf(e, chance) {
  const name = e.prototype, named = looksByName.find(([pattern]) => pattern.test(name))?.[1];
  if (e.has("Bed")) return "bed";
  if (e.has("Machine")) return named === "vent" || named === "tank" || named === "console" ? named : pick(["console", "console", "tank"], chance);
  if (named) return named;
  if (e.get("Appearance")?.Glyph === "n") return pick(["table", "desk", "chair", "chair", "locker", "shelf", "plant", "plant"], chance);
  return name === "Fixture" ? "lamp" : "hatch";
}
