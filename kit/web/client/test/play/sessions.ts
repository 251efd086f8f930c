import assert from "node:assert/strict";
import { test } from "node:test";
import type { Client, Description } from "../../src/index.js";
import type { Game } from "../ferry-types.js";
import { play } from "../ferry.js";
import { Rig, schema } from "../rig.js";

function listen(client: Client<Game>): string[] {
  const heard: string[] = [];
  client.on("status", (status) => heard.push(status));
  client.on("disconnect", (reason) => heard.push(`because ${reason.code}`));
  return heard;
}

/** Returns the schema of a build whose doors have other fields. */
function withDoor(fields: { name: string; shape: string }[]): Description {
  return { ...schema, hash: "0123456789abcdef", components: schema.components!.map((type) => (type.name === "Door" ? { name: "Door", fields } : type)) };
}

test("a refusal says why", async () => {
  const rig = new Rig({ lag: 50, loss: 0.2 }, { Password: "sesame" });
  const connect = (options: Parameters<Rig["client"]>[0]) => rig.settle(rig.client({ password: "sesame", reconnect: true, ...options }).connect());
  await assert.rejects(connect({ password: "guess" }), { code: "bad-password" });
  await assert.rejects(connect({ schema: undefined }), { code: "version", message: /does not match the server's/ });
  await assert.rejects(connect({ serverKey: "12".repeat(32) }), { code: "key-mismatch" });
  await assert.rejects(connect({ openCarrier: () => undefined }), { code: "no-answer", message: "no answer from ws://game/play: there is no websocket" });
  const { hash: _, ...unhashed } = schema;
  await connect({ serverKey: rig.key, schema: unhashed, token: new Uint8Array(8192) });
});

test("a server that allows other builds describes its types to a client with no schema", async () => {
  const rig = new Rig({ lag: 50, loss: 0.1 }, { OtherBuilds: true }), { client, me } = await rig.join({ schema: undefined, buildNumber: 7 });
  client.predict(play);
  client.setInput("Move", { X: 1 });
  rig.until(() => rig.places.get(client.world.tick)![me.id]![0] > 2);
  assert.deepEqual(rig.log, ["join ada room= build=7 door=true"]);
});

test("a client of another build keeps to its declarations", async () => {
  const rig = new Rig({}, { OtherBuilds: true });
  const { client } = await rig.join({ schema: withDoor([{ name: "Open", shape: "bool" }, { name: "Keys", shape: "[]string" }]) });
  assert.deepEqual(client.world.with("Door")[0]!.get("Door"), { Open: false, Uses: 0, Keys: [] });
  assert.deepEqual(rig.log, ["join ada room= build=0 door=false"]);
  await assert.rejects(rig.settle(rig.client({ schema: withDoor([{ name: "Open", shape: "string" }]) }).connect()), { code: "version", message: /Door.Open/ });
  rig.run(200);
  assert.match(rig.log.at(-1)!, /the client says: Door.Open is a bool/);
});

test("a newer client predicts with types that the server lacks", async () => {
  const newer = {
    ...schema, hash: "0123456789abcdef", components: [...schema.components!, { name: "Shield", fields: [{ name: "Up", shape: "bool" }] }],
    commands: [{ name: "Bow", shape: "{}" }, ...schema.commands!], inputs: [{ name: "Aim", shape: "{Yaw int8}" }, ...schema.inputs!],
  };
  const rig = new Rig({}, { OtherBuilds: true }), typed = rig.client({ schema: newer }), client = typed as unknown as Client;
  client.setInput("Aim", { Yaw: 1 });
  client.setInput("Move", { X: 1 });
  await rig.settle(client.connect());
  assert.match(String(rig.errors.splice(0)), /the server's build has no input named Aim/);
  let seen: unknown[] = [];
  client.predict((step) => (seen = [step.input("Aim"), step.input("Move")["X"], step.commands("Bow"), step.player.set("Shield", {}).get("Shield")]));
  rig.run(1000);
  assert.deepEqual(seen, [{ Yaw: 0 }, 1, [], { Up: false }]);
  client.clearInputs();
  rig.run(200);
  assert.deepEqual([seen[1], rig.errors], [0, []]);
  assert.throws(() => client.command("Bow", {}), { code: "undeclared" });
});

test("connect waits for a session while the client is reconnecting, and after close in a listener", async () => {
  const rig = new Rig({ lag: 50 }), { client } = await rig.join({ reconnect: true });
  rig.restart();
  rig.until(() => client.status === "reconnecting");
  await rig.settle(client.connect());
  assert.equal(client.status, "connected");

  const heard = listen(client);
  await rig.settle(new Promise((resolve) => {
    const stop = client.on("state", () => {
      stop();
      client.close();
      resolve(client.connect());
    });
  }));
  assert.deepEqual(heard, ["closed", "because closed", "connecting", "connected"]);
});

test("a hidden tab, whose timer hardly runs, connects as messages come", async (t) => {
  t.mock.timers.enable({ apis: ["setInterval"] });
  const rig = new Rig(), opening: (() => void)[] = [];
  const client = rig.client({
    autoUpdate: true,
    clock: () => rig.now / 10, // so that each answer comes within milliseconds
    openCarrier: (kind, url, events) => rig.openCarrier(kind, url, { ...events, opened: () => void opening.push(events.opened) }),
  });
  rig.frozen.add(client);
  const connecting = client.connect();
  opening.pop()!();
  rig.until(() => client.status === "connected", 1000);
  await connecting;
  client.close();
});

test("a session goes on across a new carrier, and a tab that was frozen for minutes", async () => {
  const rig = new Rig({ lag: 100 }, { Resume: true }), { client, me } = await rig.join(), heard = listen(client);
  client.predict(play);
  client.onEvent("Said", ({ Text }) => heard.push(Text));
  const cutCarriers = () => rig.carriers.forEach((carrier) => carrier.closed("cut"));
  cutCarriers();
  client.send("Say", { Text: "one" });
  rig.run(2000);
  rig.frozen.add(client);
  rig.run(150_000);
  cutCarriers();
  rig.frozen.clear();
  client.send("Say", { Text: "two" });
  rig.run(3000);
  const { corrections } = client.stats;
  client.setInput("Move", { X: 1 });
  rig.run(2000);
  assert.deepEqual(heard, ["one", "interrupted", "connected", "two"]);
  assert.deepEqual([client.player, client.stats.corrections, rig.log.length], [me, corrections, 1]);
  assert.ok(client.view.transform(me).x > 7);
});

test("after a restart the client is reset and joins again, but not after a kick", async () => {
  const rig = new Rig({ lag: 50 }), { client, me } = await rig.join({ reconnect: true }), heard = listen(client);
  client.setInput("Move", { Y: 1 });
  rig.restart();
  rig.until(() => client.status === "reconnecting", 1000);
  assert.ok(me.alive, "the last picture stays");
  rig.until(() => !me.alive && (client.player?.transform.y ?? 0) > 1);
  rig.act("kick be nice");
  client.on("disconnect", (reason) => heard.push(reason.message));
  rig.run(3000);
  assert.deepEqual(heard, ["reconnecting", "because reset", "connected", "closed", "because kicked", "be nice"]);
});

test("after a shutdown the client keeps trying until the server is back", async () => {
  const rig = new Rig({ lag: 50 }), { client } = await rig.join({ reconnect: true }), heard = listen(client);
  rig.act("shutdown for a moment");
  rig.until(() => client.status === "reconnecting");
  rig.network = { loss: 1 };
  rig.restart();
  rig.run(20_000);
  rig.network = {};
  rig.until(() => client.status === "connected");
  assert.deepEqual(heard, ["reconnecting", "because shutdown", "because no-answer", "connected"]);
});

test("close in a disconnect listener keeps the client from joining again", async () => {
  const rig = new Rig({ lag: 50 }), { client } = await rig.join({ reconnect: true });
  client.on("disconnect", (reason) => reason.message === "match over" && client.close());
  rig.act("shutdown match over");
  rig.until(() => client.status !== "connected");
  rig.restart();
  rig.run(3000);
  assert.deepEqual([client.status, rig.carriers.size], ["closed", 0]);
});

test("a silent server times out", async () => {
  const rig = new Rig(), { client } = await rig.join(), heard = listen(client);
  rig.network = { loss: 1 };
  rig.run(31_000);
  assert.deepEqual(heard, ["interrupted", "closed", "because timeout"]);
  assert.equal(rig.carriers.size, 0);
});

test("close delivers what was sent, says goodbye, and may be called from a listener", async () => {
  const rig = new Rig({ lag: 50 }), watcher = await rig.join({ name: "bob" }), { client } = await rig.join(), said: string[] = [];
  watcher.client.onEvent("Said", ({ Text }) => said.push(Text));
  const stop = client.on("state", () => {
    stop();
    client.send("Say", { Text: "bye" });
    client.close();
  });
  rig.run(500);
  assert.deepEqual([said, rig.log.at(-1), client.status], [["bye"], "leave ada goodbye=true", "closed"]);
  await rig.settle(client.connect());
  assert.equal(client.status, "connected");
});

test("the client joins a room, and follows redirects", async () => {
  const rig = new Rig({ lag: 50 }, { Rooms: true }), urls: string[] = [];
  const { client } = await rig.join({
    url: "ws://game/play?room=red&x=1",
    resolveURL: (hostPort) => (hostPort === "other:1" ? "ws://other/play" : assert.fail("unknown host")),
    openCarrier: (kind, url, events) => (urls.push(url.href), rig.openCarrier(kind, url, events)),
  });
  const heard = listen(client);
  for (const address of ["/blue", "other:1/green", "stranger:1"]) {
    rig.act(`redirect ${address}`);
    rig.run(2000);
  }
  assert.deepEqual(rig.log.flatMap((line) => /room=(\w+)/.exec(line)?.[1] ?? []), ["red", "blue", "green"]);
  assert.deepEqual(urls, ["ws://game/play?x=1", "ws://game/play?x=1", "ws://other/play"]);
  assert.deepEqual(heard.slice(-5), ["connecting", "because redirected", "connected", "closed", "because redirected"]);
});

test("a trip arrives, or comes back from a server that refuses it, is silent or can't be located", async () => {
  const rig = new Rig({ lag: 50 }), silent = { send: () => {}, close: () => {} };
  const { client } = await rig.join({
    resolveURL: (hostPort) => (hostPort === "unknown:1" ? assert.fail("unknown host") : `ws://${hostPort}/play`),
    openCarrier: (kind, url, events) => {
      if (url.hostname !== "refusing") return url.hostname === "silent" ? silent : rig.openCarrier(kind, url, events);
      events.opened();
      return { ...silent, send: () => events.received(Buffer.from("\xff\xff\xff\xfflYou have been banned", "latin1")) };
    },
  });
  const outcomes = ["refusing:1", "silent:1", "unknown:1", "other:1"].map((address) => {
    rig.act(`trip ${address}`);
    rig.run(5000);
    rig.act("tell");
    rig.run(100);
    return [client.status, rig.log.at(-1)].join(" ");
  });
  assert.deepEqual(outcomes, ["back", "back", "back", "out"].map((token) => `connected token=${token} arrived=true`));
});

test("a state packet that can't be applied is reported, and the world is sent again", async () => {
  const rig = new Rig({ lag: 50 }), { client } = await rig.join();
  rig.act("break");
  rig.run(1000);
  rig.act("shove");
  rig.run(500);
  assert.deepEqual([client.stats.resyncs, rig.errors.length, client.world.size, client.player?.transform.y], [1, 1, 2, 1]);
});

test("a WebTransport that never opens gives way to WebSocket", async () => {
  const rig = new Rig(), silent = { send: () => assert.fail("it is not open"), close: () => {} };
  const { client } = await rig.join({ url: "http://game/play", openCarrier: (kind, url, events) => (kind === "webtransport" ? silent : rig.openCarrier(kind, url, events)) });
  assert.equal(client.carrier, "websocket");
});
