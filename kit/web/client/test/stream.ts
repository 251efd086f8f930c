// Gives the client a stream of state packets, and compares what it does with what the Go client did.
import assert from "node:assert/strict";
import { TickwireError, type Description } from "../src/index.js";
import { exactTransform } from "../src/predict/exact.js";
import { Schema } from "../src/schema/schema.js";
import { Replica } from "../src/state/replica.js";
import type { ClientEntity } from "../src/world/entity.js";
import { ClientWorld } from "../src/world/world.js";
import { bytesOf, hex, plain } from "./plain.js";
import { damage } from "./random.js";

interface EntityDump {
  parent?: string;
  prototype?: string;
  owned?: boolean;
  transform?: number[];
  components?: object;
}

export interface Stream {
  name: string;
  seed?: number;
  schema: Description;
  steps: { resync?: boolean; packet: string; fails?: boolean; ack: string; world?: Record<string, EntityDump> }[];
}

class Decoder {
  readonly replica: Replica;
  /** What the callbacks alone say of the world. */
  readonly mirror = new Map<ClientEntity, Map<string, unknown>>();
  readonly world = new ClientWorld({
    entered: (entity) => assert.equal(this.mirror.size + 1, this.mirror.set(entity, new Map()).size),
    left: (entity) => assert.ok(this.mirror.delete(entity)),
    updated: () => {},
    changed: (entity, name, now, before) => {
      const components = this.mirror.get(entity)!;
      assert.equal(components.get(name), before);
      if (now) components.set(name, now);
      else components.delete(name);
    },
  });

  constructor(private readonly schema: Schema) {
    this.replica = new Replica(schema);
  }

  /** Reports whether the packet caused an error. Only the package's own errors are allowed. */
  fails(packet: Uint8Array): boolean {
    try {
      this.replica.apply(packet);
      return false;
    } catch (thrown) {
      if (!(thrown instanceof TickwireError)) throw thrown;
      return true;
    } finally {
      this.world.sync(this.replica, (state) => exactTransform(state, this.schema.positionStep));
      this.world.finishLeaves(() => false);
    }
  }

  compare(want: Record<string, EntityDump>): void {
    assert.deepEqual([...this.world].map((entity) => entity.id).toSorted(), Object.keys(want).toSorted());
    assert.equal(this.mirror.size, this.world.size);
    for (const entity of this.world) {
      const { id } = entity, { parent, prototype = "", owned = false, transform = [], components = {} } = want[id]!;
      const { x, y, z, rotation: q } = entity.transform3, parts = { 0: [], 2: [x, y, entity.transform.angle], 3: [x, y, z, q.x, q.y, q.z, q.w] }[entity.dimensions];
      assert.ok(parts.length === transform.length && parts.every((part, i) => Math.abs(part - transform[i]!) < 1e-8), `${id} is at ${parts}, and not ${transform}`);
      assert.deepEqual(
        [id, entity.parent?.id, entity.prototype, entity.owned, plain(Object.fromEntries(entity.shown.components))],
        [id, parent, prototype, owned, plain(components)],
      );
      assert.deepEqual(this.mirror.get(entity), entity.shown.components);
      assert.deepEqual(entity.children.map((child) => child.id).toSorted(), Object.keys(want).filter((other) => want[other]!.parent === id).toSorted());
    }
  }
}

export function checkStream({ name, seed, schema, steps }: Stream): void {
  const decoder = new Decoder(new Schema(schema));
  for (const [n, { resync, packet, fails = false, ack, world }] of steps.entries()) {
    try {
      if (resync) decoder.replica.resync();
      assert.equal(decoder.fails(bytesOf(packet)), fails);
      assert.equal(hex(decoder.replica.ack() ?? Uint8Array.of()), ack);
      if (world) decoder.compare(world);
    } catch (thrown) {
      throw new Error(`${name}, seed ${seed ?? 0}, packet ${n} (${packet.slice(0, 200)}): ${String(thrown)}`, { cause: thrown });
    }
  }
}

/** Damages a share of a stream's packets. It returns how many that was, and how many packets caused an error. */
export function damageStream({ schema, steps }: Stream, share: number, random: () => number): { damaged: number; errors: number } {
  const decoder = new Decoder(new Schema(schema)), counts = { damaged: 0, errors: 0 };
  for (const [n, step] of steps.entries()) {
    const whole = bytesOf(step.packet), isDamaged = random() < share;
    const packet = isDamaged ? Uint8Array.of(...whole.subarray(0, 7), ...damage(whole.subarray(7), random)) : whole;
    // The client is to go on taking packets after an error, so each has the epoch that it waits for.
    const [ack = 0] = decoder.replica.ack() ?? [];
    packet[0] = (packet[0]! & 15) | ((ack & 0xf0) + 16 * (ack & 1));
    const fails = decoder.fails(n === steps.length - 1 ? damage(packet, random) : packet);
    counts.damaged += Number(isDamaged);
    counts.errors += Number(fails && isDamaged);
    for (const entity of decoder.world) assert.ok(Number.isFinite(entity.worldTransform3.x));
  }
  return counts;
}
