// The shared system of internal/ferry, as a step function.
import { apply, apply3, axisAngle, multiply, unapply, type Step } from "../src/index.js";
import type { Game } from "./ferry-types.js";

const deckRadius = 3, circleRadius = 8, speed = 0.13, ferrySpeed = 0.01;

export function play(step: Step<Game>): void {
  for (const entity of step.world.with("Ferry")) {
    const ferry = entity.get("Ferry")!, Bearing = ferry.Bearing + ferrySpeed;
    const place = apply({ x: 0, y: 0, angle: Bearing }, { x: circleRadius, y: 0 });
    step.edit(entity).set("Ferry", { Bearing, Fuel: ferry.Fuel - 0.03 }).place({ ...place, angle: Bearing + Math.PI / 2 });
  }
  for (const use of step.commands("Use")) {
    const target = step.edit(use.Target), door = target?.get("Door");
    if (door) target?.set("Door", { Open: !door.Open, Uses: door.Uses + 1 });
  }

  const me = step.player, { X, Y, Turn, Jump } = step.input("Move"), { Jumps, Charge } = me.get("Player")!;
  if (Jump) me.set("Player", { Jumps: Jumps + 1 });
  if (X === 0 && Y === 0 && Turn === 0) return;
  me.set("Player", { Charge: Charge + 0.017 });
  if (me.entity.dimensions === 3) {
    me.place3({ rotation: multiply(me.transform3.rotation, axisAngle({ x: 1, y: 2, z: 3 }, Turn)) });
    me.place3(apply3(me.transform3, { x: X * speed, y: Y * speed, z: 0 }));
    return;
  }
  me.place({ x: me.transform.x + X * speed, y: me.transform.y + Y * speed, angle: me.transform.angle + Turn });
  for (const ferry of step.world.with("Ferry")) {
    const t = me.transform, deck = ferry.transform, local = unapply(deck, t), isAboard = me.entity.parent === ferry;
    if (isAboard && Math.hypot(t.x, t.y) > deckRadius) me.setParent(undefined).place({ ...apply(deck, t), angle: t.angle + deck.angle });
    if (!isAboard && Math.hypot(local.x, local.y) < deckRadius) me.setParent(ferry).place({ ...local, angle: t.angle - deck.angle });
  }
}
