// Checks the client against the conformance vectors; see docs/state-protocol.md.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { concat, noBytes, Reader, textOf, utf8, Writer } from "../src/bytes.js";
import { encodeHello, parseAttach, parseMentions, parseRedirect, parseTrip, parseWelcome } from "../src/control.js";
import { failureCauses } from "../src/errors.js";
import { encodeRefusal, encodeRequestMessage, Kind, parseOutcome } from "../src/events/requests.js";
import { parseEvent } from "../src/events/waiting.js";
import { TickwireError, type Description } from "../src/index.js";
import { encodeCommands, encodeInputs, encodeQuery, parseReceipt, parseReport } from "../src/predict/messages.js";
import { adapt } from "../src/schema/adapt.js";
import { decode } from "../src/schema/decode.js";
import { DescriptionDownload, hashOf } from "../src/schema/description.js";
import { encode } from "../src/schema/encode.js";
import { Schema } from "../src/schema/schema.js";
import { parseMember } from "../src/schema/shape.js";
import { readHeader, Replica } from "../src/state/replica.js";
import { parseExplanation } from "../src/transport/explanation.js";
import { readFrames, writeFrames } from "../src/transport/frames.js";
import { connectionless, Handshake, type Grant } from "../src/transport/handshake.js";
import { encodeMessage, readMessage } from "../src/transport/messages.js";
import { seal, unseal } from "../src/transport/noise.js";
import { ResetWatch } from "../src/transport/reset.js";
import { formatUserInfo } from "../src/transport/userinfo.js";
import { bytesOf, hex, plain } from "./plain.js";
import { damage, seeded } from "./random.js";
import { checkStream, damageStream, type Stream } from "./stream.js";

const load = <T>(name: string) => JSON.parse(readFileSync(`vectors/${name}.json`, "utf8")) as T;

const description = load<Description>("schema"), schema = new Schema(description);

/** Checks that bytes with any damage give a result or the package's own error. */
function survivesDamage(bytes: Uint8Array, parse: (damaged: Uint8Array) => unknown): void {
  const random = seeded(bytes.length);
  for (let n = 0; n < 300; n++) {
    const damaged = damage(bytes, random);
    try {
      parse(damaged);
    } catch (thrown) {
      assert.ok(thrown instanceof TickwireError, `${hex(damaged)}: ${String(thrown)}`);
    }
  }
}

test("the schema's hash", () => {
  const { hash, ...rest } = description;
  assert.equal(hashOf(rest), BigInt(`0x${hash}`));
});

test("values", () => {
  for (const { shape, encoded, value } of load<{ shape: string; encoded: string; value: unknown }[]>("values")) {
    const member = parseMember("value", shape), decoded = decode(member.shape, bytesOf(encoded));
    assert.deepEqual(plain(decoded), plain(value), shape);
    // This client sends every time in the longest form.
    if (shape === "time") assert.deepEqual(decode(member.shape, encode(member, decoded)), decoded);
    else assert.equal(hex(encode(member, decoded)), encoded, shape);
    survivesDamage(bytesOf(encoded), (damaged) => decode(member.shape, damaged));
  }
});

for (const stream of load<Stream[]>("state")) {
  test(`state: ${stream.name}`, () => {
    checkStream(stream);
    for (let seed = 0; seed < 100; seed++) damageStream(stream, 0.3, seeded(seed));
  });
}

type HandshakeVector = Record<"name" | "cdKey" | "ephemeral" | "userInfo" | "hello" | "challengeRequest" | "challengeReply" | "reply" | "clientKey" | "serverKey" | "reset", string> & {
  connects: string[];
  packets: { to: string; datagram: string; body: string; sequence: number; missed?: number; frames?: unknown; unreliable: string }[];
};

const [accepted, refused] = load<[HandshakeVector, HandshakeVector]>("transport");

function shakeHands(v: HandshakeVector): Grant {
  const userInfo = formatUserInfo(Object.fromEntries([...v.userInfo.matchAll(/\\([^\\]+)\\([^\\]+)/g)].map((match) => match.slice(1)).toReversed()));
  // This client leaves out the digest of the limits, and so reads the description of a server that allows other builds.
  const hello = bytesOf(v.hello), r = new Reader(hello.subarray(3)), token = hello.subarray(23);
  assert.deepEqual(encodeHello(r.u64(), r.uint(4), token), concat([hello.subarray(0, 15).with(2, hello[2]! & ~64), token]));
  const handshake = new Handshake({ userInfo, hello, serverKey: undefined, random: (length) => bytesOf(length === 16 ? v.cdKey : v.ephemeral) });
  assert.deepEqual(handshake.poll(0).map(hex), [v.challengeRequest]);
  handshake.receive(connectionless(bytesOf(v.challengeReply))!);
  assert.deepEqual(handshake.poll(0).map(hex), v.connects);
  const reply = connectionless(bytesOf(v.reply))!;
  for (const at of [4, 40, reply.length - 1]) assert.equal(handshake.receive(reply.with(at, reply[at]! ^ 1)), undefined);
  assert.equal(handshake.receive(reply.with(0, 0)), undefined);
  return handshake.receive(reply)!;
}

test("handshakes, packets and a reset", () => {
  assert.throws(() => shakeHands(refused), { code: "bad-password" });
  const grant = shakeHands(accepted);
  assert.deepEqual([hex(grant.keys.send), hex(grant.keys.receive)], [accepted.clientKey, accepted.serverKey]);

  for (const { to, datagram, body, sequence, missed, frames = [], unreliable } of accepted.packets) {
    const packet = new Reader(bytesOf(datagram)), header = packet.bytes(to === "server" ? 12 : 8), key = to === "server" ? grant.keys.send : grant.keys.receive;
    assert.deepEqual(unseal(key, sequence, header, packet.bytes()), bytesOf(body));
    assert.equal(hex(concat([header, seal(key, sequence, header, bytesOf(body))])), datagram);
    const r = new Reader(bytesOf(body).subarray(missed === undefined ? 0 : 2)), read = header[3]! & 128 ? readFrames(r) : [], w = new Writer();
    writeFrames(w, read);
    assert.deepEqual([plain(read), w.finish(), hex(r.bytes())], [frames, r.data.slice(0, w.length), unreliable]);
    survivesDamage(r.data, (damaged) => readFrames(new Reader(damaged)));
  }

  const watch = new ResetWatch(grant), reset = connectionless(bytesOf(accepted.reset))!;
  assert.ok(!watch.receive(reset, 0), "it echoes no packet yet");
  watch.sent(bytesOf(accepted.packets.find((packet) => packet.to === "server")!.datagram));
  assert.ok(!watch.receive(reset.with(reset.length - 1, reset.at(-1)! ^ 1), 0), "its proof is wrong");
  assert.ok(watch.receive(reset, 0) && !watch.wasReset(499, 50) && watch.wasReset(500, 50));
  watch.serverHeard();
  assert.ok(!watch.wasReset(500, 50));
});

/** Every field that some message has. */
type MessageFields = Record<"tick" | "type" | "serial" | "kind" | "cause" | "stamp" | "first" | "rate" | "acted" | "moreArrived" | "sequence" | "epoch", number> &
  Record<"value" | "text" | "entity" | "earlier", string> & {
    frames?: { viewDelay: number; inputs: string }[];
    commands: { type: number; tick: number; value: string }[];
    entities: { index: number; transform: boolean }[];
    answers: { key?: number; residuals: number[]; fineRotation?: string; fieldResiduals?: [number, number[]][] }[];
  };

const inSteps = (residuals: number[]) => residuals.map((residual) => residual / 65536);

function eventPayload(f: MessageFields): Uint8Array {
  if (f.kind === undefined) return new Writer().uvarint(f.type).bytes(bytesOf(f.value)).finish();
  return encodeRequestMessage(f.type, f.serial, f.kind, f.kind === Kind.refusal ? encodeRefusal(f.text) : f.kind === Kind.failure ? Uint8Array.of(f.cause) : bytesOf(f.value));
}

function ackAfter({ sequence, earlier }: MessageFields): Uint8Array {
  const replica = new Replica(schema), bits = (BigInt(`0x${earlier}`) << 1n) | 1n;
  for (let age = 64; age >= 0; age--) {
    if ((bits >> BigInt(age)) & 1n) replica.apply(new Writer().u8(8).uint(sequence - age, 2).uint(100 - age, 4).finish());
  }
  return replica.ack()!;
}

/** Each returns the data of a message to the server, from its fields. */
const encoders: Record<number, (f: MessageFields, data: Uint8Array) => Uint8Array> = {
  3: (f) => utf8(f.text),
  60: (_, data) => data,
  65: ackAfter,
  67: eventPayload,
  68: eventPayload,
  70: ({ stamp, tick, frames = [] }) =>
    encodeInputs(stamp, frames.map(({ viewDelay }, i) => ({ tick: tick - i, viewDelay, encoded: bytesOf(frames.slice(0, i + 1).findLast(({ inputs }) => inputs)!.inputs) }))),
  72: (f) => encodeCommands(f.first, f.commands.map(({ type, tick, value }) => ({ type, tick, encoded: bytesOf(value) }))),
  73: (f) => encodeQuery(f.entities.map(({ index, transform }) => ({ index, isPlaced: transform })), Boolean(f.commands)),
  75: (f) => new Writer().uint(f.tick, 4).uint(Number(f.commands), 4).bytes(eventPayload(f)).finish(),
  77: () => noBytes,
  79: () => adapt(new Schema(description), schema),
  80: (f) => utf8(f.text),
  93: () => noBytes,
  96: (_, data) => data,
};

function checkEvent(data: Uint8Array, f: MessageFields & { isPlaying?: boolean }): void {
  assert.deepEqual(parseEvent(data), { tick: f.tick, isPlaying: f.isPlaying, payload: eventPayload(f) });
  if (!(f.kind >= Kind.refusal)) return;
  const { code, message } = parseOutcome(f.kind, new Reader(eventPayload(f).subarray(2)));
  assert.deepEqual([code, message], f.kind === Kind.refusal ? ["refused", f.text] : [failureCauses[f.cause], message]);
}

function checkReport(data: Uint8Array, { tick, acted, moreArrived, answers }: MessageFields): void {
  assert.deepEqual(parseReport(data), {
    tick, acted, arrived: acted + moreArrived,
    answers: answers.map((answer) => Object.assign({}, answer, {
      residuals: inSteps(answer.residuals), fineRotation: BigInt(`0x${answer.fineRotation ?? 0}`),
      fieldResiduals: new Map(answer.fieldResiduals?.map(([id, residuals]) => [id, inSteps(residuals)])),
    })),
  });
}

const checkText = (data: Uint8Array, f: MessageFields) => assert.equal(textOf(data), f.text);
const checkSize = (size: number) => (data: Uint8Array) => assert.equal(data.length, size);

/** Each checks what the client reads from the data of a server's message. */
const checkers: Record<number, (data: Uint8Array, f: MessageFields) => void | Promise<void>> = {
  1: checkSize(0), 8: checkText, 9: checkText, 39: checkSize(18), 42: checkSize(0), 49: checkText, 60: checkSize(8), 91: checkSize(0),
  2: (data, f) => assert.equal(parseExplanation(textOf(data), false).message, f.text.replace(/^\w* /, "")),
  64: (data, f) => assert.deepEqual(readHeader(new Reader(data)), f),
  67: checkEvent,
  68: checkEvent,
  69: (data, f) => assert.equal(parseAttach(data), f.entity),
  71: (data, f) => assert.deepEqual(parseReceipt(data), { answer: undefined, ...f, rate: f.rate / 4096 }),
  74: checkReport,
  76: (data, f) => assert.deepEqual(parseMentions(data), f),
  78: async (data) => {
    const digest = parseWelcome(shakeHands(accepted).welcome).digest!;
    assert.deepEqual({ hash: description.hash, ...(await new DescriptionDownload(digest).add(data)) }, description);
    await assert.rejects(new DescriptionDownload(digest + 1n).add(data)!, { code: "protocol" });
    await assert.rejects(new DescriptionDownload(digest).add(data.with(4, 7))!, { code: "protocol" });
  },
  92: (data, f) => assert.deepEqual(plain(parseTrip(data)), Object.values(f).toReversed()),
  90: (data, f) => assert.deepEqual(plain(parseRedirect(data)), f),
};

const parsers: Record<number, (data: Uint8Array) => unknown> = { 67: parseEvent, 69: parseAttach, 71: parseReceipt, 74: parseReport, 76: parseMentions, 90: parseRedirect, 92: parseTrip };

for (const { opcode, to, name, framed, fields } of load<{ opcode: number; to: string; name: string; framed: string; fields: MessageFields }[]>("messages")) {
  const isOfSpawns = name === "event that waits" || name.includes("spawn") || fields.answers?.some((answer) => answer.key);
  test(`message ${opcode} to the ${to}: ${name}`, { skip: isOfSpawns ? "this client predicts no spawns" : false }, async () => {
    const data = opcode === 3 ? noBytes : readMessage(new Reader(bytesOf(framed))).data;
    if (to === "server") return assert.equal(hex(encodeMessage(opcode, encoders[opcode]!(fields, data))), framed);
    survivesDamage(bytesOf(framed), (damaged) => readMessage(new Reader(damaged)));
    survivesDamage(data, (damaged) => parsers[opcode]?.(damaged));
    return checkers[opcode]!(data, fields);
  });
}
