// The page's copy of the world, kept up to date from frames. See frame.go.

import { Boxes } from "./boxes.js";
import { palette } from "./dom.js";
import { Section } from "./section.js";

export const Role = { gone: 0, placeless: 1, standing: 2, carried: 3, map: 4, grid: 5 };

const markLen = 10;
const maxSamples = 120;
const minSpeedTime = 0.5; // seconds; over less, a speed is mostly noise
// A map is shown after this many frames even if it is not whole, since a large and restless one never is.
const maxLoadingFrames = 64;

export class World {
  constructor() {
    this.hidden = new Set(); // the names of kinds
    this.section = new Section();
    // received tells the server what it need not send again.
    this.received = { spell: "", version: 0, kinds: 0, after: 0 };
    this.loadingFrames = 0; // how many in a row have said that more is to come
    this.startRun("");
  }

  // startRun forgets everything that was learnt from another run of the server.
  startRun(run) {
    Object.assign(this, { run, clients: [], drops: {}, samples: [], baseline: null, sending: null, waiting: [] });
    this.speeds = new Map(); // bytes a second, by client's id
    this.players = new Map(); // clients by their entity's id
    this.clearMap("");
  }

  clearMap(spell) {
    Object.assign(this, { spell, marks: new Map(), kinds: [], stale: true });
  }

  // loading says that the next frame is needed to complete the picture.
  get loading() {
    return this.loadingFrames > 0 && this.loadingFrames < maxLoadingFrames;
  }

  // take returns whether the frame is to be shown. The server sends the map afresh after a
  // pause, over several frames. Those wait until all have come, and the old map stands until then.
  take(frame) {
    if (frame.run !== this.run) this.startRun(frame.run);
    if (frame.spell !== this.received.spell) {
      this.received = { spell: frame.spell, version: 0, kinds: 0, after: 0 };
      this.loadingFrames = 0;
      this.waiting = [];
    }
    this.received.version = frame.version;
    this.received.kinds += frame.kinds?.length ?? 0;
    this.received.after = frame.samples?.at(-1)?.number ?? this.received.after;
    this.loadingFrames = frame.loading ? this.loadingFrames + 1 : 0;

    this.waiting.push(frame);
    if (this.loading && this.spell && frame.spell !== this.spell) return false;
    for (const next of this.waiting.splice(0)) this.apply(next);
    return true;
  }

  apply(frame) {
    if (frame.spell !== this.spell) this.clearMap(frame.spell);
    Object.assign(this, { chunkSize: frame.chunkSize, chunkSize3: frame.chunkSize3, is3D: frame.is3D });
    for (const kind of frame.kinds ?? []) {
      const color = kind.color || palette[this.kinds.length % palette.length];
      this.kinds.push({ ...kind, color, size: kind.size || 0.6, marks: new Set() });
    }
    if (frame.roster) this.takeRoster(frame.roster);
    for (let i = 0; i < frame.marks.length; i += markLen) this.takeMark(frame.marks.slice(i, i + markLen), frame.turns);
    const samples = (frame.samples ?? []).map((sample) => ({ ...sample, spell: frame.spell }));
    this.samples = this.samples.concat(samples).slice(-maxSamples);
  }

  // markOf returns nothing for an entity that has gone, even if another has its index.
  markOf(id) {
    const mark = this.marks.get(parseInt(id));
    return mark?.id === id ? mark : undefined;
  }

  // A mark's pos is where it is in its space, and its x and y are where that lies in the section's plane.
  takeMark([index, generation, role, kindNumber, space, parent, posX, posY, angle, posZ], turns) {
    const pos = [posX, posY, posZ], [x, y] = this.section.project(pos);
    let mark = this.marks.get(index);
    const wasGround = mark && this.isGround(mark);
    mark?.kind.marks.delete(mark);
    if (role === Role.gone) {
      this.marks.delete(index);
      this.stale ||= wasGround;
      return;
    }
    // drawnX and drawnY trail a player's position, so that it glides between frames.
    if (mark?.generation !== generation) mark = { id: `${index}v${generation}`, index, generation, drawnX: x, drawnY: y };
    Object.assign(mark, { role, kind: this.kinds[kindNumber], space, parent, pos, x, y, angle });
    if (role === Role.grid) mark.turn = turns[index] ?? [0, 0, Math.sin(angle / 2), Math.cos(angle / 2)];
    mark.kind.marks.add(mark);
    this.marks.set(index, mark);
    this.stale ||= wasGround || this.isGround(mark);
  }

  // project lays the marks out again, after a change of plane.
  project() {
    for (const mark of this.marks.values()) {
      [mark.x, mark.y] = [mark.drawnX, mark.drawnY] = this.section.project(mark.pos);
    }
  }

  takeRoster(roster) {
    const { clients, drops } = roster;
    this.measureSpeeds(roster);
    for (const c of clients) c.speed = this.speeds.get(c.id) ?? 0;
    const players = new Map(clients.filter((c) => c.entity).map((c) => [c.entity, c]));
    this.stale ||= players.size !== this.players.size || [...players.keys()].some((id) => !this.players.has(id));
    Object.assign(this, { clients, players, drops });
  }

  // measureSpeeds works out what has been sent since the baseline, which is an earlier roster.
  measureSpeeds(roster) {
    this.baseline ??= roster;
    const seconds = roster.seconds - this.baseline.seconds;
    if (seconds < minSpeedTime) return;
    // A client that the baseline lacks has had all of its bytes since then.
    const before = new Map(this.baseline.clients.map((c) => [c.id, c.sent]));
    this.speeds = new Map(roster.clients.map((c) => [c.id, (c.sent - (before.get(c.id) ?? 0)) / seconds]));
    this.sending = Math.max(roster.sent - this.baseline.sent, 0) / seconds;
    this.baseline = roster;
  }

  // The ground is what is drawn only when it changes. What is carried hides behind its carrier.
  isGround(mark) {
    return mark.role === Role.standing && !this.players.has(mark.id);
  }

  isHidden(mark) {
    return this.hidden.has(mark.kind.name);
  }

  // layers returns the kinds in the order in which they are drawn.
  layers() {
    return this.kinds.filter((k) => k.marks.size > 0).sort((a, b) => a.layer - b.layer || b.marks.size - a.marks.size);
  }

  // spaces returns how many entities stand in each map, the fullest first.
  spaces() {
    const counts = new Map();
    for (const mark of this.marks.values()) {
      if (mark.role === Role.standing) counts.set(mark.space, (counts.get(mark.space) ?? 0) + 1);
    }
    return [...counts].sort((a, b) => b[1] - a[1]);
  }

  // chunksOf returns the chunks that the marks stand in. A grid has its own, which move and turn with it.
  chunksOf(marks) {
    if (this.is3D) return this.boxesOf(marks);
    const frames = new Map();
    for (const mark of marks) {
      if (mark?.role !== Role.standing) continue;
      if (!frames.has(mark.parent)) {
        const parent = this.marks.get(mark.parent);
        const { x, y, angle } = parent?.role === Role.grid ? parent : { x: 0, y: 0, angle: 0 };
        frames.set(mark.parent, { space: mark.space, x, y, angle, cos: Math.cos(angle), sin: Math.sin(angle), columns: new Map() });
      }
      const f = frames.get(mark.parent), dx = mark.x - f.x, dy = mark.y - f.y;
      const column = Math.floor((dx * f.cos + dy * f.sin) / this.chunkSize);
      if (!f.columns.has(column)) f.columns.set(column, new Set());
      f.columns.get(column).add(Math.floor((dy * f.cos - dx * f.sin) / this.chunkSize));
    }
    return [...frames.values()];
  }

  // boxesOf is chunksOf in 3D, for the marks that are in the slice. A grid's chunks are never unbounded.
  boxesOf(marks) {
    const frames = new Map(), { section, chunkSize3 } = this;
    for (const mark of marks) {
      if (mark?.role !== Role.standing || !section.touches(mark.pos)) continue;
      if (!frames.has(mark.parent)) {
        const parent = this.marks.get(mark.parent), grid = parent?.role === Role.grid ? parent : undefined;
        frames.set(mark.parent, new Boxes(section, mark.space, grid ? chunkSize3.map((side) => side || this.chunkSize) : chunkSize3, grid));
      }
      frames.get(mark.parent).add(mark.pos);
    }
    return [...frames.values()];
  }
}

export const isPlaced = (mark) => mark?.role >= Role.standing;
