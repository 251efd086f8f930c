import { clamp } from "../geometry.js";
import type { ClientEntity, Snapshot } from "../world/entity.js";

/** Bounds the states that are kept of one entity. */
const maxSamples = 128;

/** A moment between two states of an entity. */
export interface Span {
  readonly from: Snapshot;
  readonly to: Snapshot;
  /** How far it is from the first to the second, from 0 to 1. */
  readonly share: number;
  /** The ticks between the two, if that is more than one. */
  readonly ticks?: number;
}

/** Adds the server's newest state to an entity's samples. It was at rest up to one tick, and nothing before another will be drawn again. */
export function addSample(entity: ClientEntity, restedUntil: number, drawnTick: number): void {
  const { samples, server } = entity, last = samples.at(-1), tick = Math.max(entity.state.version, last?.tick ?? 0);
  // An entity that has been drawn at rest for want of news goes on from there.
  const lag = entity.ghost.interval - 1, restTick = Math.max(Math.min(restedUntil, tick - 1) - lag, Math.min(drawnTick - entity.lag, tick - 1));
  if (last && restTick > last.tick) samples.push({ tick: restTick, snapshot: last.snapshot });
  samples.push({ tick, snapshot: server });
  while (samples.length > maxSamples || (samples.length > 2 && samples[1]!.tick <= drawnTick - Math.max(lag, entity.lag))) samples.shift();
}

/** Returns where a tick, which may have a fraction, lies among an entity's samples. One that is sent at a lower rate is drawn further behind. */
export function spanAt(entity: ClientEntity, viewTick: number): Span {
  // When its rate changes it slows or hurries by half, and does not jump.
  const { samples, server, ghost } = entity, slew = Math.max(viewTick - entity.lagTick, 0) / 2;
  entity.lag += clamp(ghost.interval - 1 - entity.lag, -slew, slew);
  entity.lagTick = viewTick;
  const tick = viewTick - entity.lag, next = samples.findIndex((sample) => sample.tick > tick);
  const from = samples[next - 1], to = samples[next];
  if (!from || !to) return { from: to?.snapshot ?? server, to: to?.snapshot ?? server, share: 0 };
  return { from: from.snapshot, to: to.snapshot, share: (tick - from.tick) / (to.tick - from.tick), ticks: to.tick - from.tick };
}
