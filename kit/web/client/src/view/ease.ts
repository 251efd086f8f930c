import { add, distance, in3D, inverse, is3D, multiply, noRotation, scale, slerp, subtract, turnBetween, type AnyTransform } from "../geometry.js";

/** In each so many milliseconds, what is left of a break shrinks to a third. */
const timeConstant = 100;
/** By then it is under a thousandth. */
const duration = 7 * timeConstant;

/** Hides a break in an entity's motion, such as a correction, by an offset that shrinks to nothing. */
export class Ease {
  constructor(private readonly before: AnyTransform, private readonly after: AnyTransform, private readonly start: number) {}

  /** Returns undefined if there is no break, or one so large that it is drawn as a jump. */
  static between(before: AnyTransform, after: AnyTransform, now: number, teleport: number): Ease | undefined {
    return before === after || distance(before, after) > teleport ? undefined : new Ease(before, after, now);
  }

  isOver(now: number): boolean {
    return now - this.start > duration;
  }

  apply(t: AnyTransform, now: number): AnyTransform {
    const { before, after } = this, left = Math.exp((this.start - now) / timeConstant);
    if (!is3D(t) && !is3D(before) && !is3D(after)) {
      return { x: t.x + (before.x - after.x) * left, y: t.y + (before.y - after.y) * left, angle: t.angle + turnBetween(after.angle, before.angle) * left };
    }
    const from = in3D(before), to = in3D(after), at = in3D(t);
    const turn = slerp(noRotation, multiply(from.rotation, inverse(to.rotation)), left);
    return { ...add(at, scale(subtract(from, to), left)), rotation: multiply(turn, at.rotation) };
  }
}
