// Turns what the player wants into the game's input and commands.
/** @import { Client, Entity, Point } from "./types.js" */
/** @import { Tiles } from "./tiles.js" */
import { hasRoom, inReach, overload, radius, shutDoorOn, shuttleOf } from "./rules.js";
import { TickwireError } from "./tickwire.js";
import { add, length, scale, subtract } from "./vectors.js";

/** A door opens when the player walks this near to its cell, so that they need not stop for it. */
const doorRange = 0.8;
/** A door is not asked to open again within this many milliseconds. */
const doorPatience = 400;
/** Beds and machines end a visit, so they are offered only to a player who stands this near. */
const closeBy = 0.8;

/** Sends something that can be done without, if the client is between connections or over a rate. @param {() => void} send */
export function attempt(send) {
  try {
    send();
    return undefined;
  } catch (error) {
    if (error instanceof TickwireError) return error;
    throw error;
  }
}

/** Turns a prototype's name, such as "IDCard", into words. @param {Entity} e */
export const nameOf = (e) => (e.prototype || "item").replaceAll(/(?<=[a-z])(?=[A-Z\d])|(?<=[A-Z])(?=[A-Z][a-z])/g, " ");

export class Actions {
  #client;
  #walls;
  #askedDoorAt = -Infinity;
  /** Set on a server with accounts, where beds and machines can be used. */
  hasAccount = false;

  /** @param {Client} client @param {Tiles} walls */
  constructor(client, walls) {
    this.#client = client;
    this.#walls = walls;
  }

  /** Sets the input, and opens a door that is in the way. @param {Point} way */
  walk(way) {
    const me = this.#client.player, isOnFoot = me && !shuttleOf(me) && length(way) > 0;
    const { x, y } = isOnFoot ? this.#intoOpening(me, way) : way;
    this.#client.setInput("Input", { X: x, Y: y });
    if (isOnFoot) this.#openDoorAhead(me, { x, y });
  }

  /** Returns what the player would use now, and what to call that. */
  offer() {
    const { player: me, world } = this.#client;
    if (!me) return undefined;
    /** @type {{target: Entity, label: string, distance: number} | undefined} */
    let best;
    /** @param {Entity} target @param {() => string} label */
    const consider = (target, label, range = Infinity) => {
      if (!inReach(me, target)) return;
      const distance = length(subtract(target.transform, me.transform));
      if (distance < Math.min(range, best?.distance ?? Infinity)) best = { target, label: label(), distance };
    };
    for (const e of world.with("Door")) if (!e.get("Door")?.Open && !e.get("Door")?.Bolted) consider(e, () => "Open");
    if (hasRoom(me)) for (const e of world.with("Item")) consider(e, () => `Pick up ${nameOf(e)}`);
    if (this.hasAccount) {
      for (const e of world.with("Bed")) consider(e, () => "Sleep, and leave", closeBy);
      for (const e of world.with("Machine")) if ((e.get("Machine")?.Reading ?? 0) > overload) consider(e, () => "Touch, and die", closeBy);
    }
    return best;
  }

  use() {
    const target = this.offer()?.target;
    if (target) attempt(() => this.#client.command("Use", { Target: target.id }));
  }

  /** @param {Entity | undefined} item */
  drop(item) {
    if (item) attempt(() => this.#client.command("Drop", { Item: item.id }));
  }

  /** A doorway is barely wider than a player. So one who walks straight at its edge is steered into it. @param {Entity} me @param {Point} way */
  #intoOpening(me, way) {
    if (way.x !== 0 && way.y !== 0) return way;
    const ahead = add(me.transform, scale(way, radius + 0.2)), aside = { x: way.y, y: way.x };
    /** @param {number} offset */
    const isWall = (offset) => this.#walls.at(me.parent, ahead.x + aside.x * offset, ahead.y + aside.y * offset) !== 0;
    const shoulder = radius - 1 / 1024, left = isWall(shoulder), right = isWall(-shoulder);
    return left === right ? way : add(way, scale(aside, left ? -1 : 1));
  }

  /** @param {Entity} me @param {Point} way */
  #openDoorAhead(me, way) {
    if (performance.now() - this.#askedDoorAt < doorPatience) return;
    for (const feeler of [{ x: way.x, y: 0 }, { x: 0, y: way.y }, way]) {
      const door = shutDoorOn(this.#client.world.with("Door"), me.parent, add(me.transform, scale(feeler, doorRange)));
      if (door && !door.get("Door")?.Bolted) {
        this.#askedDoorAt = performance.now();
        attempt(() => this.#client.command("Use", { Target: door.id }));
        return;
      }
    }
  }
}
