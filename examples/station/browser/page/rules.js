// The game's rules that both prediction and the controls need. Each has the same name in package game.
/** @import { Entity, Ground, Point } from "./types.js" */
import { apply } from "./tickwire.js";
import { length, subtract } from "./vectors.js";

export const reach = 2;
/** Half the side of a player's square. */
export const radius = 20 / 64;
/** A machine whose reading is above this kills a player with an account who uses it. */
export const overload = 65;

/** Returns the shuttle that an entity is on. @param {Entity} e */
export const shuttleOf = (e) => (e.parent?.has("Shuttle") ? e.parent : undefined);

/** Returns what an entity stands on or, aboard a shuttle, flies over, and its position there. @param {Entity} e @returns {{ground: Ground, at: Point}} */
export function groundOf(e) {
  const shuttle = shuttleOf(e);
  return shuttle ? { ground: shuttle.parent, at: apply(shuttle.transform, e.transform) } : { ground: e.parent, at: e.transform };
}

/** Reports whether an entity lies in the open, and is not carried or inside something. @param {Entity} e */
export const isInTheOpen = ({ parent }) => !parent || parent.has("Grid") || parent.has("Map") || parent.has("Shuttle");

/** @param {Entity} player @param {Entity} target */
export const inReach = (player, target) => target.parent === player.parent && length(subtract(target.transform, player.transform)) <= reach;

/** @param {Entity} player */
export const hasRoom = (player) => player.children.length < Number(player.get("Player")?.Capacity ?? 0);

/** Returns the door on the cell that holds a position. @param {Iterable<Entity>} doors @param {Ground} ground @param {Point} at */
export function shutDoorOn(doors, ground, at) {
  for (const door of doors) {
    const { x, y } = door.transform;
    const covers = Math.abs(x - Math.floor(at.x) - 0.5) < 0.5 && Math.abs(y - Math.floor(at.y) - 0.5) < 0.5;
    if (covers && door.parent === ground && !door.get("Door")?.Open) return door;
  }
  return undefined;
}
