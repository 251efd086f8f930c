// What no server of ours sends, and so no vector has.
import assert from "node:assert/strict";
import { test } from "node:test";
import { concat, utf8, Writer } from "../src/bytes.js";
import { Halves } from "../src/carrier/halves.js";
import { Client, type Description } from "../src/index.js";
import { decode } from "../src/schema/decode.js";
import { encode } from "../src/schema/encode.js";
import { Schema } from "../src/schema/schema.js";
import { parseMember } from "../src/schema/shape.js";
import { zeroOf } from "../src/schema/zero.js";
import { applyEntries, noValues } from "../src/state/values.js";
import { InStream } from "../src/transport/instream.js";
import { OutStream } from "../src/transport/outstream.js";
import { bytesOf, hex } from "./plain.js";
import { seeded } from "./random.js";

const shapeOf = (text: string) => parseMember("value", text).shape;

test("names such as __proto__ are like any other", () => {
  const fields = [{ name: "__proto__", shape: "{polluted bool}" }, { name: "constructor", shape: "int8" }];
  const schema = new Schema({ protocol: 1, position_step: 1, components: [{ name: "__proto__", fields }] });
  const component = applyEntries(schema, noValues, bytesOf("00c30291c3")).components.get("__proto__")!;
  assert.deepEqual(Object.entries(component), [["__proto__", { polluted: true }], ["constructor", 0]]);
  assert.ok(!("polluted" in component) && !("polluted" in {}));
  assert.equal(hex(encode(schema.components[0]!, component)), "9291c300");
  assert.equal(hex(encode(schema.components[0]!, {})), "9291c200");
  const custom = parseMember("value", "msgpack(game.Any[func()])"), packed = concat([bytesOf("81a9"), utf8("__proto__"), bytesOf("92c0cf0000000100000000")]);
  assert.deepEqual(decode(custom.shape, packed), new Map([["__proto__", [null, 2 ** 32]]]));
  assert.deepEqual(encode(custom, decode(custom.shape, packed)), packed);
});

test("an integer that a number has rounded, or that its type can't hold, is refused", () => {
  for (const [shape, value] of [["int64", 2 ** 53], ["int64", 2n ** 63n], ["uint64", -1], ["int8", 128], ["uint8", "1"], ["entity", "16777216v1"]] as const) {
    assert.throws(() => encode(parseMember("value", shape), value), { code: "invalid" }, `${shape} ${value}`);
  }
});

test("shapes and values that are endless or huge cause an error", () => {
  for (const text of ["#0={Self #0}", "[2000000000][2000000000]{}", "bytes[99999999999]"]) assert.throws(() => zeroOf(shapeOf(text)), { code: "protocol" }, text);
  assert.equal(shapeOf(`${"[]".repeat(100_000)}bool`).kind, "any");
  assert.throws(() => decode(shapeOf("#0=[]#0"), new Uint8Array(100_000).fill(0x91)), { code: "protocol" });
  assert.throws(() => decode(shapeOf("[]{}"), bytesOf("ddffffffff")), { code: "protocol" });
  const cycle: unknown[] = [];
  cycle.push(cycle);
  assert.throws(() => encode(parseMember("value", "#0=[]#0"), cycle), { code: "invalid" });
});

test("a description of the wrong form causes an error", () => {
  for (const part of [{ position_step: "1" }, { components: 3 }, { events: [null] }, { inputs: [{ name: "a" }] }, { zeros: { 1: "*" } }]) {
    assert.throws(() => new Schema({ protocol: 1, position_step: 1, ...part } as unknown as Description), { code: "protocol" }, JSON.stringify(part));
  }
});

test("an option that can't be used is refused at once", () => {
  for (const options of [{ url: "udp://host" }, { url: "/relative" }, { name: "a\\b" }, { serverKey: "12" }, { token: new Uint8Array(8193) }]) {
    assert.throws(() => new Client({ url: "ws://host", openCarrier: () => undefined, ...options }), { code: "invalid" }, Object.keys(options)[0]);
  }
});

test("WebTransport's halves join in either order, and a lost one costs only its datagram", () => {
  const sender = new Halves(), receiver = new Halves(), random = seeded(1);
  for (let n = 0; n < 300; n++) {
    const datagram = Uint8Array.from({ length: 1 + random() * 1400 }, () => random() * 256), parts = sender.cut(datagram);
    if (n % 2) parts.reverse();
    const isLost = n % 7 === 0;
    assert.deepEqual(parts.slice(Number(isLost)).flatMap((part) => receiver.join(part) ?? []), isLost ? [] : [datagram]);
  }
});

test("a stream delivers once and in order through loss and reordering, past the wrap of its numbers", () => {
  const sender = new OutStream(), receiver = new InStream(1), random = seeded(2), total = 70_000;
  let sent = 0, received = 0;
  for (let now = 0; received < total; now++) {
    assert.ok(now < 10 * total);
    if (sent < total) sender.queue(new Writer().uint(sent++, 4).bytes(new Uint8Array(sent % 500 ? 0 : 3000)).finish());
    for (const frame of sender.due(now, 2).toReversed().filter(() => random() > 0.01)) {
      for (const message of receiver.receive({ ...frame, number: frame.number & 0xffff })) assert.equal(new DataView(message.buffer, message.byteOffset).getUint32(0, true), received++);
    }
    if (random() > 0.1) sender.acknowledge({ ...receiver.ack(), number: receiver.ack().number & 0xffff });
  }
  assert.ok(receiver.ack().number > 65_536);
  assert.throws(() => new InStream(1).receive({ stream: 1, isAck: false, number: 0, data: bytesOf("ffffff01") }), { code: "protocol" });
  assert.throws(() => new InStream(0).receive({ stream: 0, isAck: false, number: 32, data: bytesOf("00") }), { code: "protocol" });
});

const schemaOfBlobs = (count: number) =>
  new Schema({ protocol: 1, position_step: 1, components: Array.from({ length: count }, (_, n) => ({ name: `Blob${n}`, fields: [{ name: "Data", shape: "bytes[500000]" }] })) });

test("zero values that are too large together are refused", () => {
  assert.equal(schemaOfBlobs(4).components.length, 4);
  assert.throws(() => schemaOfBlobs(5), { code: "protocol" });
});
