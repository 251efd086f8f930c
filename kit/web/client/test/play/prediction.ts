import assert from "node:assert/strict";
import { test } from "node:test";
import type { Client, Entity } from "../../src/index.js";
import type { Game } from "../ferry-types.js";
import { play } from "../ferry.js";
import { Rig } from "../rig.js";

const first = (client: Client<Game>, component: "Door" | "Ferry") => client.world.with(component)[0]!;

/** Predicts with the game's step, and returns where the player was first predicted on each tick. */
function record(client: Client<Game>): Map<number, number[]> {
  const predicted = new Map<number, number[]>();
  client.predict((step) => {
    play(step);
    const { x, y, z } = step.player.entity.worldTransform3;
    if (!step.replaying) predicted.set(step.tick, [x, y, z]);
  });
  return predicted;
}

/** Returns the furthest that the server had the player from where it was first predicted. */
function worstError(rig: Rig, me: Entity<Game>, predicted: Map<number, number[]>): number {
  const errors = [...predicted].flatMap(([tick, place]) => {
    const truth = rig.places.get(tick)?.[me.id];
    return truth ? [Math.hypot(...truth.map((part, axis) => part - place[axis]!))] : [];
  });
  assert.ok(errors.length > 200);
  return Math.max(...errors);
}

const wander = (rig: Rig, client: Client<Game>) => () => {
  const way = () => Math.floor(rig.random() * 3) - 1;
  if (rig.random() < 0.1) client.setInput("Move", { X: way(), Y: way(), Turn: way() * rig.random() * 0.2 });
};

for (const name of ["walker", "flier"]) {
  test(`a ${name} gets the server's result with no correction, at 150 ms and 5% loss`, async (t) => {
    const rig = new Rig({ lag: 150, jitter: 20, loss: 0.05 }), { client, me } = await rig.join({ name });
    const predicted = record(client);
    rig.run(2000);
    rig.run(30_000, wander(rig, client));
    client.clearInputs();
    rig.run(500);
    const { predictedTicks, corrections, ping, loss } = client.stats, charge = me.get("Player")!.Charge;
    t.diagnostic(`${corrections} corrections in ${predictedTicks} ticks; ping ${ping.toFixed()}, loss ${loss.toFixed(3)}`);
    // Two losses in a row make an input late, and that is corrected.
    assert.ok(predictedTicks > 950 && corrections <= 2);
    assert.ok(ping > 150 && ping < 230 && loss > 0.005 && loss < 0.2);
    assert.ok(charge > 5 && charge === Math.round(charge * 100) / 100);
    assert.ok(worstError(rig, me, predicted) < (corrections ? 0.5 : 0.001));
    assert.deepEqual(rig.errors, []);
  });
}

test("the player boards and leaves a moving ferry with no correction, and is drawn without a jump", async (t) => {
  const rig = new Rig({ lag: 150, jitter: 10 });
  rig.act("ferry");
  const { client, me } = await rig.join(), ferry = first(client, "Ferry"), predicted = record(client);
  rig.run(2000);
  predicted.clear();
  let changes = 0, parent = me.parent, drawn = client.view.transform(me), longestStride = 0;
  rig.run(40_000, () => {
    const to = ferry.worldTransform, at = me.worldTransform, next = client.view.transform(me);
    client.setInput("Move", me.parent ? { X: 1 } : { X: Math.sign(Math.round(to.x - at.x)), Y: Math.sign(Math.round(to.y - at.y)) });
    changes += Number(me.parent !== parent);
    assert.equal(ferry.children.includes(me), me.parent === ferry);
    longestStride = Math.max(longestStride, Math.hypot(next.x - drawn.x, next.y - drawn.y));
    [parent, drawn] = [me.parent, next];
  });
  t.diagnostic(`${changes} changes of parent, ${client.stats.corrections} corrections, longest stride ${longestStride.toFixed(3)}`);
  assert.ok(changes >= 20);
  assert.equal(client.stats.corrections, 0);
  assert.ok(worstError(rig, me, predicted) < 0.001);
  assert.ok(longestStride < 0.2);
  assert.ok(Math.abs(ferry.get("Ferry")!.Fuel - (100 - 3 * ferry.get("Ferry")!.Bearing)) < 0.001, "what rounding lost of a field is made good");
});

test("a key press shows on the very next frame, whatever its phase in the tick", async () => {
  const rig = new Rig({ lag: 150 }), { client, me } = await rig.join();
  client.predict(play);
  for (let phase = 0; phase < 6; phase++) {
    rig.run(1000 + 17 * phase);
    let { x } = client.view.transform(me);
    client.setInput("Move", { X: 1 });
    rig.run(200, () => {
      assert.ok(client.view.transform(me).x > x + 0.01);
      ({ x } = client.view.transform(me));
    });
    client.setInput("Move", {});
  }
  assert.equal(client.stats.corrections, 0);
});

test("a shove is corrected once, and eased", async () => {
  const rig = new Rig({ lag: 150 }), { client, me } = await rig.join();
  client.predict(play);
  rig.run(1000);
  rig.act("shove");
  let y = 0;
  rig.run(1500, () => {
    const next = client.view.transform(me).y;
    assert.ok(next - y > -1e-9 && next - y < 0.2);
    y = next;
  });
  assert.ok(Math.abs(y - 1) < 1e-6);
  assert.equal(client.stats.corrections, 1);
});

test("a press and a release between two ticks are both applied", async () => {
  const rig = new Rig({ lag: 100 }), { client, me } = await rig.join();
  for (let n = 0; n < 10; n++) {
    client.setInput("Move", { Jump: true });
    client.setInput("Move", { Turn: Number.NaN });
    rig.run(117);
  }
  rig.run(500);
  assert.equal(me.get("Player")!.Jumps, 10);
});

test("a command shows at once, and acts exactly once however much is lost", async () => {
  const rig = new Rig({ lag: 150 }), { client } = await rig.join(), door = first(client, "Door");
  client.predict(play);
  rig.run(500);
  client.command("Use", { Target: door.id });
  rig.run(34);
  rig.run(1000, () => assert.deepEqual(door.get("Door"), { Open: true, Uses: 1 }));

  rig.network = { lag: 150, jitter: 60, loss: 0.4 };
  for (let n = 0; n < 50; n++) {
    client.command("Use", { Target: door.id });
    rig.run(100);
  }
  rig.run(3000);
  client.predict(undefined);
  rig.run(100);
  assert.deepEqual(door.get("Door"), { Open: true, Uses: 51 });
  assert.throws(() => Array.from({ length: 41 }, () => client.command("Use", {})), { code: "too-fast" });
});

test("a request waits at the server for the commands before it", async () => {
  const rig = new Rig({ lag: 150 }), { client } = await rig.join(), door = first(client, "Door");
  client.command("Use", { Target: door.id });
  await rig.settle(client.ask("Echo", {}));
  assert.deepEqual(door.get("Door"), { Open: true, Uses: 1 });
});

test("what the server did not do is taken back", async () => {
  const rig = new Rig({ lag: 150 }), { client } = await rig.join(), door = first(client, "Door");
  client.predict((step) => step.commands("Use").forEach(() => step.edit(door).remove("Door").set("Ferry", {}).setParent(step.player.entity)));
  client.command("Use", { Target: null });
  rig.run(34);
  assert.deepEqual([client.world.with("Ferry"), client.world.with("Door"), client.player!.children], [[door], [], [door]]);
  rig.run(500);
  assert.deepEqual([client.world.with("Ferry"), client.world.with("Door"), client.player!.children], [[], [door], []]);
});

test("prediction follows a server that runs at half its rate, and recovers from an outage", async () => {
  const rig = new Rig({ lag: 100 }), { client } = await rig.join();
  let newest = 0;
  client.predict((step) => {
    play(step);
    newest = Math.max(newest, step.tick);
  });
  const playsExactly = (mostLead: number) => {
    rig.run(4000);
    const { corrections } = client.stats;
    rig.run(5000, wander(rig, client));
    assert.equal(client.stats.corrections, corrections);
    assert.ok(newest - client.world.tick <= mostLead, `the lead is ${newest - client.world.tick}`);
  };
  rig.framesPerTick = 4;
  playsExactly(5);
  rig.framesPerTick = 2;
  rig.network = { loss: 1 };
  rig.run(5000);
  rig.network = { lag: 100 };
  playsExactly(7);
});

test("the lead is back to normal two seconds after the server has stalled, with no correction", async () => {
  const rig = new Rig({ lag: 100 }), { client } = await rig.join();
  let lead = 0;
  client.predict((step) => {
    play(step);
    lead = step.tick - client.world.tick;
  });
  client.setInput("Move", { X: 1 });
  for (const stall of [400, 1000, 3000, 3033, 3067]) {
    rig.run(2000);
    rig.framesPerTick = Infinity;
    rig.run(stall);
    rig.framesPerTick = 2;
    rig.run(2000);
    assert.ok(lead <= 8, `the lead is ${lead} after ${stall} ms`);
  }
  assert.equal(client.stats.corrections, 0);
});

test("the player is eased when the clock jumps ahead, as the server speeds up", async () => {
  const rig = new Rig({ lag: 100 }), { client, me } = await rig.join();
  client.predict(play);
  client.setInput("Move", { X: 1 });
  rig.framesPerTick = 8;
  rig.run(6000);
  rig.framesPerTick = 2;
  let { x } = client.view.transform(me);
  rig.run(3000, () => {
    assert.ok(Math.abs(client.view.transform(me).x - x) < 4 * 0.065);
    ({ x } = client.view.transform(me));
  });
});

test("a step that throws is reported, and the game goes on", async () => {
  const rig = new Rig(), { client } = await rig.join();
  client.predict((step) => step.player.place({ x: Number.NaN }));
  rig.run(200);
  assert.match(String(rig.errors[0]), /must be finite/);
  assert.equal(client.status, "connected");
});
