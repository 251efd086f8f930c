import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate } from "node:timers/promises";
import { Rig } from "../rig.js";

test("reliable events arrive once and in order, beside a file, through loss, reordering and damage", async () => {
  const rig = new Rig({ lag: 100 }), { client, me } = await rig.join(), heard: string[] = [];
  rig.network = { lag: 100, jitter: 80, loss: 0.2, damaged: 0.1 };
  client.onEvent("Said", ({ Who, Text }) => heard.push(Who === me.id ? Text : "someone else"));
  rig.act("file");
  const lines = Array.from({ length: 60 }, (_, n) => `${n} é😀 ${"x".repeat(rig.random() * 1900)}`);
  for (const Text of lines) {
    client.send("Say", { Text });
    rig.run(250);
  }
  rig.until(() => heard.length >= lines.length);
  rig.run(1000);
  assert.deepEqual(heard, lines);
  assert.ok(client.stats.dropped > 20 && client.stats.bytesIn > 260_000);
  assert.deepEqual(rig.errors, []);
});

test("unreliable events, raw messages and the console go both ways", async () => {
  const rig = new Rig(), { client } = await rig.join(), heard: unknown[] = [];
  client.onEvent("Ping", (ping) => heard.push(ping.N));
  client.on("message", (opcode, data) => heard.push([opcode, ...data]));
  client.on("print", (text) => heard.push(text.includes("nonsense")));
  for (const send of [() => client.send("Ping", { N: 7 }), () => client.sendMessage(200, Uint8Array.of(1, 2)), () => client.console("nonsense")]) {
    send();
    rig.run(300);
  }
  assert.deepEqual(heard, [7, [200, 1, 2], true]);
});

test("a value of every shape comes back from the server as it went", async () => {
  const rig = new Rig({ lag: 100, loss: 0.1 }), { client, me } = await rig.join();
  const Value = {
    Bool: true, Int8: -128, Uint32: 2 ** 32 - 1, Int64: -(2n ** 53n) - 1n, Uint64: 2n ** 64n - 1n, Float32: 0.5, Float64: 2 ** 40 + 0.1, Quant: 0.07,
    Complex: [1.5, -Infinity] as const, String: "\ufeff<b>é😀", Bytes: new Uint8Array(50_000).fill(7), Digest: Uint8Array.of(1, 2), Entity: me.id,
    Time: new Date("1969-07-20T20:17:40.123Z"), Array: [-1, 300], Slice: [1e10, Number.NaN], Map: new Map([["__proto__", 1], ["", 2]]),
    Set: new Map([[{ X: 1, Y: -1 }, {}]]), Pointer: 0, Target: [null] as const, Tree: { Branches: [{ Branches: [] }] }, Address: Uint8Array.of(127, 0, 0, 1),
  };
  assert.deepEqual(await rig.settle(client.ask("Echo", { Value })), Value);
  await assert.rejects(rig.settle(client.ask("Echo", { Refuse: "not today" })), { code: "refused", message: "not today" });
  await assert.rejects(rig.settle(client.ask("Echo", {}, { timeout: 10 })), { code: "timeout" });
  const pending = client.ask("Echo", {});
  client.close();
  await assert.rejects(pending, { code: "disconnected" });
  await assert.rejects(client.ask("Echo", {}), { code: "not-connected" });
});

test("the client answers and refuses the server's requests", async () => {
  const rig = new Rig(), { client } = await rig.join();
  const outcome = async (line: string) => {
    rig.act(line);
    rig.run(200);
    await setImmediate();
    rig.run(200);
    return rig.log.at(-1);
  };
  assert.equal(await outcome("ask"), "no reply: refused=false unhandled=true");
  client.answer("Echo", async ({ Value, Refuse }) => (Refuse ? Promise.reject(new Error(Refuse)) : Value));
  assert.equal(await outcome("ask"), "reply -9223372036854775808");
  assert.equal(await outcome("ask go away"), "no reply: refused=true unhandled=false");
});

test("what the server would end the session for is refused at the call", async () => {
  const rig = new Rig(), { client } = await rig.join();
  assert.throws(() => client.send("Say", { Text: "é".repeat(1001) }), { code: "invalid", message: /Say.Text has the length 2002/ });
  assert.throws(() => client.send("Said" as "Say", {}), { code: "invalid" });
  assert.throws(() => client.send("Shout" as "Say", {}), { code: "undeclared" });
  assert.throws(() => client.setInput("Move", { X: 0.5 }), { code: "invalid", message: /Move.X/ });
  assert.throws(() => client.sendMessage(64, Uint8Array.of()), { code: "invalid" });
  await assert.rejects(client.ask("Echo", { Refuse: "x".repeat(60_000) }), { code: "too-large" });
  assert.throws(() => Array.from({ length: 11 }, () => client.send("Say", {})), { code: "too-fast" });
  rig.run(1000);
  assert.equal(client.status, "connected");
});

test("an event finds the entity that was deleted in its tick, though it comes later than the state", async () => {
  const rig = new Rig({ lag: 50 }), { client } = await rig.join({ rate: 100_000 }), heard: unknown[] = [];
  client.onEvent("Said", ({ Who }) => Who && heard.push(client.world.get(Who)?.has("Door")));
  client.on("leave", (_, reason) => heard.push(reason));
  rig.act("farewell");
  rig.run(2000);
  assert.deepEqual(heard, [true, "deleted"]);
});
