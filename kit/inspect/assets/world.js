// The page's copy of the world, kept up to date from frames. See frame.go.

import { palette } from "./dom.js";

export const Role = { gone: 0, placeless: 1, standing: 2, carried: 3, map: 4, grid: 5 };

const markLen = 9;
const maxSamples = 120;

export class World {
  constructor() {
    this.hidden = new Set(); // the names of kinds
    this.clients = [];
    this.players = new Map(); // clients by their entity's index
    this.drops = {};
    this.reset("");
  }

  reset(spell) {
    Object.assign(this, { spell, version: 0, marks: new Map(), kinds: [], samples: [], stale: true });
  }

  // holdings tells the server what it need not send again.
  holdings() {
    return { spell: this.spell, version: this.version, kinds: this.kinds.length, after: this.samples.at(-1)?.number ?? 0 };
  }

  take(frame) {
    if (frame.spell !== this.spell) this.reset(frame.spell);
    this.version = frame.version;
    this.chunkSize = frame.chunkSize;
    for (const kind of frame.kinds ?? []) {
      const color = kind.color || palette[this.kinds.length % palette.length];
      this.kinds.push({ ...kind, color, size: kind.size || 0.6, marks: new Set() });
    }
    if (frame.roster) this.takeRoster(frame.roster);
    for (let i = 0; i < frame.marks.length; i += markLen) this.takeMark(frame.marks.slice(i, i + markLen));
    this.samples = this.samples.concat(frame.samples ?? []).slice(-maxSamples);
  }

  takeMark([index, generation, role, kindNumber, space, parent, x, y, angle]) {
    let mark = this.marks.get(index);
    const wasGround = mark && this.isGround(mark);
    mark?.kind.marks.delete(mark);
    if (role === Role.gone) {
      this.marks.delete(index);
      this.stale ||= wasGround;
      return;
    }
    // drawnX and drawnY trail a player's position, so that it glides between frames.
    if (mark?.generation !== generation) mark = { index, generation, drawnX: x, drawnY: y };
    Object.assign(mark, { role, kind: this.kinds[kindNumber], space, parent, x, y, angle });
    mark.kind.marks.add(mark);
    this.marks.set(index, mark);
    this.stale ||= wasGround || this.isGround(mark);
  }

  takeRoster({ clients, drops }) {
    const before = new Map(this.clients.map((c) => [c.id, c.sent]));
    const now = performance.now(), seconds = (now - this.rosterAt) / 1000;
    for (const c of clients) c.speed = before.has(c.id) ? Math.max(c.sent - before.get(c.id), 0) / seconds : 0;
    const players = new Map(clients.filter((c) => c.entity).map((c) => [c.entity, c]));
    this.stale ||= players.size !== this.players.size || [...players.keys()].some((i) => !this.players.has(i));
    Object.assign(this, { clients, players, drops, rosterAt: now });
  }

  // The ground is what is drawn only when it changes. What is carried hides behind its carrier.
  isGround(mark) {
    return mark.role === Role.standing && !this.players.has(mark.index);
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
}

export const idOf = (mark) => `${mark.index}v${mark.generation}`;
export const isPlaced = (mark) => mark?.role >= Role.standing;
