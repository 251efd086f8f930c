import { sameTransform } from "../geometry.js";
import type { Step } from "../types.js";
import type { ClientEntity, Snapshot } from "../world/entity.js";
import type { Draft } from "../world/world.js";
import { roundSnapshot } from "./exact.js";
import type { Inputs } from "./inputs.js";
import type { InputFrame } from "./messages.js";
import { PredictedStep, type StepContext } from "./step.js";

/** One predicted tick: what the player did, and the entities that differ from the server's at its end. */
export interface Frame extends InputFrame, Inputs {
  drafts: Map<ClientEntity, Draft>;
}

export interface HistoryHost {
  readonly player: ClientEntity | undefined;
  readonly step: ((step: Step) => void) | undefined;
  report(thrown: unknown): void;
  readonly counts: { predictedTicks: number; corrections: number };
}

export const samePlace = (a: Snapshot, b: Snapshot): boolean => a.parent === b.parent && sameTransform(a.local, b.local);

/**
 * Keeps the frames of the recent ticks, and runs the game's step function on them.
 *
 * Each entity has its own newest tick on which its state is certain. In that tick's frame the server's state takes the place of
 * its draft, and the later frames are run again. A draft is let go once the server has passed its last edit.
 */
export class History {
  /** Those of other players that the server rounds on each tick, as it does the client's own. */
  readonly rounded = new WeakSet<ClientEntity>();
  #frames: Frame[] = [];
  /** The player, once a prediction of it has started from the server's state. */
  #confirmedPlayer: ClientEntity | undefined;

  constructor(private readonly context: StepContext, private readonly host: HistoryHost, readonly capacity: number) {}

  get newest(): Frame | undefined {
    return this.#frames.at(-1);
  }

  at(tick: number): Frame | undefined {
    return this.#frames[tick - (this.#frames[0]?.tick ?? 0)];
  }

  /** Returns up to so many frames, the newest first. */
  last(count: number): Frame[] {
    return this.#frames.slice(-count).toReversed();
  }

  /** Forgets every frame, and starts again with one that is not run. */
  restart(frame: Frame): void {
    this.#frames = [frame];
    this.#confirmedPlayer = undefined;
    this.context.world.drafts = frame.drafts;
  }

  /** Predicts the tick after the newest. */
  push(frame: Frame): void {
    this.#run(this.newest!, frame, false);
    this.host.counts.predictedTicks += Number(frame.drafts.size > 0);
    if (this.#frames.push(frame) > this.capacity) this.#frames.shift();
  }

  /** Takes the server's states from a tick on, and runs the later frames again. */
  replay(from: number): void {
    const start = Math.max(from - (this.#frames[0]?.tick ?? 0), 0), { player } = this.host;
    const predicted = player && this.at(player.certain)?.drafts.get(player)?.snapshot;
    if (player && predicted) {
      this.host.counts.corrections += Number(player === this.#confirmedPlayer && !samePlace(predicted, player.server));
      this.#confirmedPlayer = player;
    }
    for (let i = start; i < this.#frames.length; i++) {
      if (i > start) this.#run(this.#frames[i - 1]!, this.#frames[i]!, true);
      else confirm(this.#frames[i]!);
    }
  }

  #run(last: Frame, frame: Frame, replaying: boolean): void {
    const { player, step: run } = this.host, drafts = new Map<ClientEntity, Draft>();
    frame.drafts = drafts;
    this.context.world.drafts = drafts;
    if (!player || !run) return;
    for (const [entity, draft] of last.drafts) {
      // The server's newest state serves only if it has every edit, and is not from this frame's future.
      if (entity.alive && (draft.editedAt > entity.certain || entity.certain > last.tick)) drafts.set(entity, draft);
    }
    const step = new PredictedStep(this.context, frame.tick, replaying, frame, drafts, player);
    try {
      run(step);
      for (const [entity, before] of step.edited) {
        if (entity.has("Predicted") || this.rounded.has(entity)) step.write(entity, roundSnapshot(this.context.schema, entity.shown, before), false);
      }
    } catch (thrown) {
      this.host.report(thrown);
    }
    confirm(frame);
  }
}

/** Puts the server's state in place of each draft whose entity is certain for the frame's tick. */
function confirm({ tick, drafts }: Frame): void {
  for (const [entity, draft] of drafts) {
    if (entity.certain === tick) drafts.set(entity, { ...draft, snapshot: entity.exact ?? entity.server });
  }
}
