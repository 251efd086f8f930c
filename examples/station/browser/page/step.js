// One tick of the game's shared systems, for prediction. It follows input.go, move.go, shuttle.go and interact.go of package game.
/** @import { Entity, Ground, Point, Shuttle, Step } from "./types.js" */
/** @import { Obstacle } from "./collision.js" */
/** @import { Tiles } from "./tiles.js" */
import { maxEscape, roundPosition, slide } from "./collision.js";
import { groundOf, hasRoom, inReach, shutDoorOn, shuttleOf } from "./rules.js";
import { unapply } from "./tickwire.js";
import { add, clamp, dot, rotate, scale, subtract, zero } from "./vectors.js";

/** How far a crate goes on each tick that a player walks into it. */
const pushStep = 4 / 64;

/** @param {Step} step @param {Tiles} walls */
export function predictTick(step, walls) {
  fly(step);
  const me = step.player.entity;
  if (me.has("Frozen")) return;
  for (const { Item } of step.commands("Drop")) drop(step, me, step.world.get(Item));
  for (const { Target } of step.commands("Use")) use(step, me, step.world.get(Target));
  walk(step, walls, me);
  boardOrAlight(step, walls, me);
}

/** @param {Step} step @param {Entity} e @param {Ground} parent @param {Point} at */
function place(step, e, parent, { x, y }) {
  step.edit(e).setParent(parent).place({ x, y, angle: 0 });
}

/** @param {Step} step */
function fly(step) {
  for (const e of step.world.with("Shuttle")) {
    const shuttle = e.get("Shuttle"), lap = Number(shuttle?.LapTicks);
    if (!shuttle || shuttle.Halted || lap <= 0) continue;
    const elapsed = (Number(shuttle.Elapsed) + 1) % lap, bearing = (2 * Math.PI * elapsed) / lap;
    const { x, y } = add({ x: shuttle.Centre.X, y: shuttle.Centre.Y }, rotate({ x: shuttle.Radius, y: 0 }, bearing));
    step.edit(e).set("Shuttle", { Elapsed: elapsed }).place({ x, y, angle: bearing + Math.PI / 2 });
  }
}

/** @param {Step} step @param {Entity} me @param {Entity | undefined} item */
function drop(step, me, item) {
  if (item?.parent === me) place(step, item, me.parent, me.transform);
}

/** @param {Step} step @param {Entity} me @param {Entity | undefined} target */
function use(step, me, target) {
  if (!target || !inReach(me, target)) return;
  const door = target.get("Door");
  if (door && !door.Bolted && !door.Open) step.edit(target).set("Door", { Open: true });
  if (target.has("Item") && hasRoom(me)) place(step, target, me, zero);
}

/** @param {Step} step @param {Tiles} walls @param {Entity} me */
function walk(step, walls, me) {
  const { X, Y } = step.input("Input"), player = me.get("Player");
  if (!player || (X === 0 && Y === 0)) return;
  const keys = scale({ x: Math.sign(X), y: Math.sign(Y) }, X !== 0 && Y !== 0 ? Math.SQRT2 / 2 : 1);
  const shuttle = shuttleOf(me), way = shuttle ? rotate(keys, -shuttle.transform.angle) : keys;
  const stride = scale(way, player.Speed * step.dt), goal = add(me.transform, stride);
  for (const { obstacle: { body }, normal } of move(step, walls, me, stride)) {
    if (!body?.has("Crate")) continue;
    // The player follows the crate, by as much as it held them back.
    const ahead = scale(normal, -1);
    move(step, walls, body, scale(ahead, pushStep));
    move(step, walls, me, scale(ahead, Math.max(dot(subtract(goal, me.transform), ahead), 0)));
  }
  step.player.place({ angle: Math.atan2(way.y, way.x) });
}

/** Moves a body, and returns what it hit. @param {Step} step @param {Tiles} walls @param {Entity} e @param {Point} stride */
function move(step, walls, e, stride) {
  const { moved, hits } = slide(obstaclesNear(step, walls, e), stride);
  if (moved.x !== 0 || moved.y !== 0) step.edit(e).place(add(e.transform, moved));
  return hits;
}

/** @param {Entity} e */
function halfSize(e) {
  const size = e.get("Collider")?.Size;
  return { x: (size?.X ?? 0) / 2, y: (size?.Y ?? 0) / 2 };
}

/** @param {Step} step @param {Tiles} walls @param {Entity} mover */
function obstaclesNear(step, walls, mover) {
  const { parent, transform: origin } = mover, own = halfSize(mover), range = maxEscape + 1;
  /** @type {Obstacle<Entity>[]} */
  const found = [];
  for (let y = Math.floor(origin.y - range) + 0.5; y < origin.y + range; y++) {
    for (let x = Math.floor(origin.x - range) + 0.5; x < origin.x + range; x++) {
      if (walls.at(parent, x, y)) found.push({ centre: subtract({ x, y }, origin), half: add(own, { x: 0.5, y: 0.5 }) });
    }
  }
  for (const body of step.world.with("Collider")) {
    if (body === mover || body.parent !== parent || !blocks(mover, body)) continue;
    const centre = subtract(roundPosition(body.transform), origin), half = add(own, halfSize(body));
    if (Math.abs(centre.x) < half.x + range && Math.abs(centre.y) < half.y + range) found.push({ centre, half, body });
  }
  return found;
}

/** Players pass through each other but stop a crate, and a crate doesn't fit through a doorway. @param {Entity} mover @param {Entity} other */
function blocks(mover, other) {
  const door = other.get("Door");
  return door ? !door.Open || mover.has("Crate") : other.has("Crate") || mover.has("Crate");
}

/** @param {Shuttle} shuttle @param {Point} at */
const covers = (shuttle, at) => Math.abs(at.x) <= shuttle.Length / 2 && Math.abs(at.y) <= shuttle.Width / 2;

/** @param {Step} step @param {Tiles} walls @param {Entity} me */
function boardOrAlight(step, walls, me) {
  const { ground, at } = groundOf(me), deck = me.parent?.get("Shuttle");
  if (deck) {
    if (covers(deck, me.transform)) return;
    if (walls.at(ground, at.x, at.y) || shutDoorOn(step.world.with("Door"), ground, at)) {
      const { x, y } = me.transform; // nobody steps off into a wall
      place(step, me, me.parent, { x: clamp(x, -deck.Length / 2, deck.Length / 2), y: clamp(y, -deck.Width / 2, deck.Width / 2) });
    } else {
      place(step, me, ground, at);
    }
    return;
  }
  for (const e of step.world.with("Shuttle")) {
    const shuttle = e.get("Shuttle"), local = unapply(e.transform, at);
    if (shuttle && e.parent === ground && covers(shuttle, local)) {
      place(step, me, e, local);
      return;
    }
  }
}
