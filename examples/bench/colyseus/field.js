// The field workload on Colyseus's serializer, with a StateView for each client.
//
//   npm install && node field.js [CLIENTS]
//
// It prints one JSON object. As in bench field, the time is the server's whole
// tick with no sockets, and some clients are decoded and checked outside it.
// Views are kept up by chunk, so that only a crossed border costs anything.
import { Decoder, Encoder, StateView, schema, t } from "@colyseus/schema";

const SIDE = 512, CHUNK = 8, ACROSS = SIDE / CHUNK, REACH = 25;
const MOBS = 50_000, MOVERS = 5_000, STRIDE = 0.25;
const WARM_UP = 15, TICKS = 40, CHECKED = 4;

const clientCount = Number(process.argv[2] ?? 250);
if (!Number.isInteger(clientCount) || clientCount < 1 || clientCount > MOVERS) {
  console.error(`usage: node field.js [CLIENTS, from 1 to ${MOVERS}]`);
  process.exit(2);
}

Encoder.BUFFER_SIZE = 1 << 24;
const coordinate = () => t.quantized({ min: 0, max: SIDE });
const Mob = schema({ x: coordinate(), y: coordinate(), angle: t.angle({ bits: 16 }), health: t.number(), name: t.string() }, "Mob");
const Field = schema({ mobs: t.map(Mob).view() }, "Field");

let dice = 1;
const random = () => (dice = (dice * 48271) % 0x7fffffff) / 0x7fffffff;
const within = (value, limit) => Math.min(Math.max(value, 0), limit);
const column = (value) => within(Math.floor(value / CHUNK), ACROSS - 1);

const field = new Field();
const encoder = new Encoder(field);
const chunks = Array.from({ length: ACROSS * ACROSS }, () => ({ bodies: new Set(), watchers: new Set() }));
const chunkAt = ({ x, y }) => chunks[column(y) * ACROSS + column(x)];

// A body is the true position of a mob, which the schema rounds.
const bodies = Array.from({ length: MOBS }, (_, id) => {
  const body = { key: String(id), x: random() * SIDE, y: random() * SIDE, mob: new Mob() };
  Object.assign(body.mob, { x: body.x, y: body.y, angle: random() * 2 * Math.PI, health: 100, name: `mob-${body.key.padStart(5, "0")}` });
  field.mobs.set(body.key, body.mob);
  body.chunk = chunkAt(body);
  body.chunk.bodies.add(body);
  return body;
});
encoder.encode();
encoder.discardChanges();

const clients = bodies.slice(0, clientCount).map((eye) => ({ eye, view: new StateView(), chunks: new Set(), corners: -1 }));
for (const client of clients.slice(0, CHECKED)) {
  const cursor = { offset: 0 };
  encoder.encodeAll(cursor);
  client.decoder = new Decoder(new Field());
  client.decoder.decode(encoder.encodeAllView(client.view, cursor.offset, cursor));
}

// plan steps the players and a fresh draw of the rest, and returns them.
function plan() {
  for (let i = clientCount; i < MOVERS; i++) {
    const j = i + Math.floor(random() * (MOBS - i));
    [bodies[i], bodies[j]] = [bodies[j], bodies[i]];
  }
  const movers = bodies.slice(0, MOVERS);
  for (const body of movers) {
    body.x = within(body.x + (2 * random() - 1) * STRIDE, SIDE - 0.02);
    body.y = within(body.y + (2 * random() - 1) * STRIDE, SIDE - 0.02);
  }
  return movers;
}

function move(body) {
  body.mob.x = body.x;
  body.mob.y = body.y;
  const from = body.chunk, to = chunkAt(body);
  if (from === to) return;
  from.bodies.delete(body);
  to.bodies.add(body);
  body.chunk = to;
  for (const client of from.watchers) if (!to.watchers.has(client)) client.view.remove(body.mob);
  for (const client of to.watchers) if (!from.watchers.has(client)) client.view.add(body.mob);
}

function look(client) {
  const { x, y } = client.eye;
  const west = column(x - REACH), east = column(x + REACH), south = column(y - REACH), north = column(y + REACH);
  const corners = ((west * ACROSS + east) * ACROSS + south) * ACROSS + north;
  if (corners === client.corners) return;
  const wanted = new Set();
  for (let row = south; row <= north; row++) {
    for (let at = west; at <= east; at++) wanted.add(chunks[row * ACROSS + at]);
  }
  for (const chunk of client.chunks) {
    if (wanted.has(chunk)) continue;
    chunk.watchers.delete(client);
    for (const body of chunk.bodies) client.view.remove(body.mob);
  }
  for (const chunk of wanted) {
    if (client.chunks.has(chunk)) continue;
    chunk.watchers.add(client);
    for (const body of chunk.bodies) client.view.add(body.mob);
  }
  Object.assign(client, { corners, chunks: wanted });
}

function check(client) {
  client.decoder.decode(client.payload);
  const held = client.decoder.state.mobs;
  const inView = [...client.chunks].flatMap((chunk) => [...chunk.bodies]);
  const differs = (body) => !(Math.hypot(held.get(body.key)?.x - body.x, held.get(body.key)?.y - body.y) < 1 / 64);
  if (held.size !== inView.length || inView.some(differs)) throw new Error(`client ${client.eye.key} differs from the server`);
}

const times = [];
let bytes = 0;
for (let tick = -WARM_UP; tick < TICKS; tick++) {
  const movers = plan();
  const start = performance.now();
  movers.forEach(move);
  clients.forEach(look);
  const cursor = { offset: 0 };
  encoder.encode(cursor);
  const sharedEnd = cursor.offset;
  for (const client of clients) client.payload = encoder.encodeView(client.view, sharedEnd, cursor);
  encoder.discardChanges();
  const elapsed = performance.now() - start;

  clients.slice(0, CHECKED).forEach(check);
  if (tick >= 0) {
    times.push(elapsed);
    for (const client of clients) bytes += client.payload.length;
  }
}
times.sort((a, b) => a - b);
console.log(JSON.stringify({ clients: clientCount, ms_per_tick: times[TICKS >> 1], bytes_per_client_tick: bytes / TICKS / clientCount }));
