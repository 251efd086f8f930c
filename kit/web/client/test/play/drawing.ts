import assert from "node:assert/strict";
import { test } from "node:test";
import { Rig } from "../rig.js";

for (const name of ["walker", "flier"]) {
  test(`another ${name} is drawn where the server had it, a little in the past and evenly`, async (t) => {
    const rig = new Rig({ lag: 100, jitter: 30, loss: 0.03 }), { client } = await rig.join(), other = await rig.join({ name });
    const entity = client.world.get(other.me.id)!;
    assert.deepEqual([entity.owned, entity.get("Player")?.Name, other.me.owned], [false, name, true]);
    other.client.setInput("Move", { X: 1, Turn: 0.05 });
    rig.run(1000);
    let { tick } = client.view, worst = 0, mostBehind = 0;
    rig.run(10_000, () => {
      assert.ok(Math.abs(client.view.tick - tick - 0.5) < 0.15, "the clock runs evenly");
      ({ tick } = client.view);
      const [a, b] = [0, 1].map((n) => rig.places.get(Math.floor(tick) + n)![entity.id]!), { x, y, z } = client.view.transform3(entity);
      worst = Math.max(worst, Math.hypot(...[x, y, z].map((drawn, axis) => a![axis]! + (b![axis]! - a![axis]!) * (tick % 1) - drawn)));
      mostBehind = Math.max(mostBehind, client.world.tick - tick);
    });
    t.diagnostic(`at most ${worst.toFixed(4)} units off, and ${mostBehind.toFixed(1)} ticks behind`);
    assert.ok(worst < 0.03 && mostBehind < 4);
  });
}

test("lag compensation looks back to a moment that was drawn, and to the view's own time once nothing is", async () => {
  const rig = new Rig({ lag: 100 }), { client, me } = await rig.join();
  client.setInput("Move", { X: 1 });
  rig.act("watch");
  // The page draws on every second update, so the others are those of the client's timer.
  const draws = [() => client.view.transform(me), () => client.view.transform3(me), () => client.view.lerp(me, "Player", "Name")];
  for (const [round, draw] of [...draws, ...draws].entries()) {
    const drawn: number[] = [];
    for (let frame = 0; frame < 120; frame++) {
      if (frame === 60) rig.log.length = 0;
      rig.frame();
      if (frame % 2 !== round % 2) continue;
      draw();
      drawn.push(client.view.tick);
    }
    assert.equal(rig.log.length, 30);
    for (const line of rig.log) assert.ok(drawn.some((tick) => Math.abs(tick - Number(line.slice("seen ".length))) <= 1 / 16), `round ${round}: ${line}`);
  }
  rig.run(3000);
  const behind = client.view.tick - Number(rig.log.at(-1)!.slice("seen ".length));
  assert.ok(behind < 8, `${behind} ticks behind`);
});

test("an entity that moved during a short outage catches up without a jump", async () => {
  const rig = new Rig({ lag: 100 }), { client } = await rig.join(), other = await rig.join({ name: "bob" }), entity = client.world.get(other.me.id)!;
  other.client.setInput("Move", { X: 1 });
  for (const outage of [100, 200, 300, 500, 800]) {
    rig.run(3000);
    rig.network = { loss: 1 };
    rig.run(outage);
    let { x } = client.view.transform(entity);
    rig.network = { lag: 100 };
    rig.run(2000, () => {
      const stride = (client.view.transform(entity).x - x) / 0.065;
      assert.ok(stride > -1e-9 && stride < 3, `a stride of ${stride} times the usual, after ${outage} ms`);
      ({ x } = client.view.transform(entity));
    });
  }
});

test("an entity that starts to move after a long rest does not creep, and a field is blended", async () => {
  const rig = new Rig({ lag: 100 });
  rig.act("ferry");
  const { client, me } = await rig.join(), ferry = client.world.with("Ferry")[0]!;
  rig.run(3000);
  rig.act("shove");
  const drawn = new Set<number>(), bearings: number[] = [];
  rig.run(1000, () => {
    drawn.add(client.view.transform(me).y);
    bearings.push(client.view.lerp(ferry, "Ferry", "Bearing")!);
  });
  assert.ok(drawn.has(0) && drawn.has(1) && drawn.size > 2 && drawn.size <= 4, String([...drawn]));
  assert.ok(bearings.slice(1).every((bearing, i) => Math.abs(bearing - bearings[i]! - 0.005) < 0.001));
});

test("an entity that is sent at a lower rate is drawn evenly, and does not jump when its rate changes", async () => {
  const rig = new Rig({ lag: 100 }), { client } = await rig.join(), other = await rig.join({ name: "bob" }), entity = client.world.get(other.me.id)!;
  other.client.setInput("Move", { X: 1 });
  rig.run(1000);
  let { x } = client.view.transform(entity);
  const strides = (least: number, most: number) => () => {
    const stride = (client.view.transform(entity).x - x) / 0.065;
    assert.ok(stride >= least && stride < most, `a stride of ${stride} times the usual`);
    ({ x } = client.view.transform(entity));
  };
  for (const rate of ["long", "short"]) {
    rig.act(`interval ${rate}`);
    rig.run(1500, strides(0, 2));
    rig.run(2000, strides(0.85, 1.15));
  }
});

test("listeners hear of entering, changes and leaving, in order", async () => {
  const rig = new Rig({ lag: 50 }), { client } = await rig.join(), heard: string[] = [];
  client.on("enter", (e) => heard.push(`enter ${e.get("Player")?.Name}`));
  client.on("leave", (e, reason) => heard.push(`${reason} ${e.get("Player")?.Name}`));
  client.on("move", (e) => heard.push(`move ${e.get("Player")?.Name} ${e.transform.y}`));
  client.onChange("Player", (_, now, before) => heard.push(`jumps ${before?.Jumps} ${now?.Jumps}`));
  client.on("enter", () => assert.fail("a listener's own fault"));
  const other = await rig.join({ name: "bob" }), entity = client.world.get(other.me.id)!;
  other.client.setInput("Move", { Jump: true });
  other.client.clearInputs();
  rig.run(500);
  rig.act("shove");
  rig.run(500);
  other.client.close();
  rig.run(500);
  assert.deepEqual(heard.filter((line) => line !== "move ada 1"), ["enter bob", "jumps undefined 0", "jumps 0 1", "move bob 1", "deleted bob"]);
  assert.deepEqual([entity.alive, client.world.get(entity.id), client.world.size, rig.errors.length], [false, undefined, 2, 1]);
});
