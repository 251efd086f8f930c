// The map is two canvases: the ground, drawn when it changes, and the players and highlights over it.

import { Boxes, clampPixels } from "./boxes.js";
import { Camera } from "./camera.js";
import { byId, context, setText } from "./dom.js";
import { SectionControls } from "./section.js";
import { Role, isPlaced } from "./world.js";

const accent = "#4fd6c4", playerColor = "#ffd166", owedColor = "#ff7b54";
const unseenAlpha = 0.3;
const glideTime = 70; // ms, in which a drawn player closes most of the way to its place
const pickRadius = 9; // pixels
const maxLabels = 60;

export class MapView {
  space = 0;
  following = false;
  showChunks = true;
  client = null; // the selected one's details
  entity = ""; // the selected one's id
  seen = new Set();
  occupied = [];
  drawnAt = 0;

  // Listeners are picked(mark) and panned().
  constructor(world, listeners) {
    this.world = world;
    this.camera = new Camera(byId("actors"), {
      changed: () => this.redraw(true),
      panned: listeners.panned,
      clicked: (x, y) => listeners.picked(this.pick(x, y)),
      pointed: (x, y) => {
        const [mark] = this.marksAt(x, y);
        const place = world.is3D ? world.section.describe(x, y) : `${x.toFixed(1)}, ${y.toFixed(1)}`;
        setText(byId("pointer"), `${mark ? `${mark.kind.name} ${mark.id}  ·  ` : ""}${place}`);
      },
    });
    this.controls = new SectionControls(world.section, {
      turned: () => {
        world.project();
        this.fit();
      },
      sliced: () => this.survey(),
      typed: listeners.panned, // or Follow would move the slice back
    });
  }

  // update takes in what a frame changed.
  update(client) {
    this.controls.offer(this.world.is3D);
    const seen = client?.seen ?? [];
    const changed = !client !== !this.client || seen.length !== this.seen.size || seen.some((i) => !this.seen.has(i));
    this.client = client;
    if (changed) this.seen = new Set(seen);
    this.redraw(changed || this.world.stale);
    this.world.stale = false;
  }

  // survey goes through every entity, so it is done less often than update.
  survey() {
    this.occupied = this.world.chunksOf(this.world.marks.values());
    this.redraw(true);
  }

  fit() {
    this.camera.fit([...this.world.marks.values()].filter((m) => m.role === Role.standing && this.shows(m)));
  }

  // shows reports whether a mark is on this map, and in the slice.
  shows(mark) {
    return mark.space === this.space && this.world.section.touches(mark.pos);
  }

  // reveal brings a mark into the picture, if it is not there.
  reveal(mark) {
    if (!isPlaced(mark)) return;
    this.controls.include(mark.pos);
    const { camera } = this;
    if (mark.space !== this.space || !camera.shows(camera.left(mark.x), camera.top(mark.y), -40)) {
      this.space = mark.space;
      camera.moveTo(mark.x, mark.y);
    }
  }

  // marksAt returns what is drawn near a point: players first, then the nearest, then the topmost.
  marksAt(x, y) {
    const hits = [], radius = pickRadius / this.camera.zoom;
    this.world.layers().forEach((kind, height) => {
      if (this.world.hidden.has(kind.name)) return;
      for (const mark of kind.marks) {
        const gap = Math.max(Math.abs(mark.x - x), Math.abs(mark.y - y));
        if (gap > Math.max(radius, kind.size / 2) || !this.shows(mark)) continue;
        const player = this.world.players.has(mark.id);
        if (player || mark.role === Role.standing) hits.push({ mark, player, gap, height });
      }
    });
    return hits.sort((a, b) => b.player - a.player || a.gap - b.gap || b.height - a.height).map((hit) => hit.mark);
  }

  // pick goes down through a pile, one click at a time.
  pick(x, y) {
    const near = this.marksAt(x, y), pile = near.filter((m) => m.x === near[0].x && m.y === near[0].y);
    return pile[(pile.findIndex((m) => m.id === this.entity) + 1) % pile.length];
  }

  redraw(ground) {
    this.groundDue ||= ground;
    this.request ??= requestAnimationFrame((now) => {
      const gliding = this.glide(now);
      if (this.following) this.follow();
      this.request = null;
      if (this.groundDue) this.drawGround();
      this.groundDue = false;
      this.drawActors();
      if (gliding) this.redraw(false);
    });
  }

  glide(now) {
    const share = 1 - Math.exp((this.drawnAt - now) / glideTime);
    let gliding = false;
    this.drawnAt = now;
    for (const id of this.world.players.keys()) {
      const mark = this.world.markOf(id);
      if (!mark) continue;
      const far = Math.hypot(mark.x - mark.drawnX, mark.y - mark.drawnY) * this.camera.zoom > 0.5;
      mark.drawnX += (mark.x - mark.drawnX) * (far ? share : 1);
      mark.drawnY += (mark.y - mark.drawnY) * (far ? share : 1);
      gliding ||= far;
    }
    return gliding;
  }

  follow() {
    const mark = this.world.markOf(this.client?.entity || this.entity);
    if (!isPlaced(mark)) return;
    this.controls.include(mark.pos);
    const [x, y] = this.positionOf(mark);
    if (x !== this.camera.x || y !== this.camera.y || mark.space !== this.space) {
      this.space = mark.space;
      this.camera.moveTo(x, y);
    }
  }

  positionOf(mark) {
    return this.world.players.has(mark.id) ? [mark.drawnX, mark.drawnY] : [mark.x, mark.y];
  }

  // screenOf returns nothing for an entity that is not on this map, or is further from the slice than a reach.
  screenOf(mark, reach) {
    if (!isPlaced(mark) || mark.space !== this.space || !this.world.section.touches(mark.pos, reach)) return null;
    const [x, y] = this.positionOf(mark);
    return [this.camera.left(x), this.camera.top(y)];
  }

  drawGround() {
    const { pen } = context(byId("ground")), { world, camera } = this;
    if (this.showChunks) this.drawChunks(pen, this.occupied, "#0e141c", "#222e3e");
    this.drawChunks(pen, world.chunksOf([...this.seen].map((i) => world.marks.get(i))), "#10262c", "#1f4a4f");
    for (const kind of world.layers()) {
      if (world.hidden.has(kind.name)) continue;
      const side = Math.max(kind.size * camera.zoom, 1.2);
      const dimmed = new Set(); // in 3D, the pixels of what is not seen; many behind each other would add up to full brightness
      pen.fillStyle = kind.color;
      for (const mark of kind.marks) {
        const left = camera.left(mark.x), top = camera.top(mark.y);
        if (!this.shows(mark) || !camera.shows(left, top, side) || !world.isGround(mark)) continue;
        const alpha = this.alphaOf(mark.index);
        if (world.is3D && alpha < 1) {
          const pixel = Math.round(top) * 65536 + Math.round(left);
          if (dimmed.has(pixel)) continue;
          dimmed.add(pixel);
        }
        pen.globalAlpha = alpha;
        pen.fillRect(left - side / 2, top - side / 2, side, side);
      }
    }
    pen.globalAlpha = 1;
  }

  alphaOf(index) {
    return !this.client || this.seen.has(index) ? 1 : unseenAlpha;
  }

  drawChunks(pen, frames, fill, stroke) {
    const { camera } = this, side = this.world.chunkSize * camera.zoom;
    for (const frame of frames.filter((f) => f.space === this.space)) {
      Object.assign(pen, { fillStyle: fill, strokeStyle: stroke });
      if (frame instanceof Boxes) {
        frame.draw(pen, camera);
        continue;
      }
      pen.save();
      pen.translate(camera.left(frame.x), camera.top(frame.y));
      pen.rotate(-frame.angle);
      for (const [column, rows] of frame.columns) {
        for (const row of rows) {
          pen.fillRect(column * side, -row * side, side, -side);
          if (side > 6) pen.strokeRect(column * side, -row * side, side, -side);
        }
      }
      pen.restore();
    }
  }

  drawActors() {
    const { pen } = context(byId("actors")), { world, camera } = this;
    const radius = Math.min(Math.max(camera.zoom * 0.36, 2.5), 12);
    pen.lineWidth = 1.5;
    for (const viewer of this.client?.viewers ?? []) {
      const at = this.screenOf(world.marks.get(viewer.entity), viewer.range);
      if (!at) continue;
      const [across, up] = world.section.project(viewer.range).map((reach) => reach * camera.zoom);
      const left = clampPixels(at[0] - across), top = clampPixels(at[1] - up);
      pen.strokeStyle = accent;
      pen.setLineDash([5, 4]);
      pen.strokeRect(left, top, clampPixels(at[0] + across) - left, clampPixels(at[1] + up) - top);
      pen.setLineDash([]);
    }
    pen.strokeStyle = owedColor;
    for (const index of this.client?.owed ?? []) {
      const mark = world.marks.get(index), at = this.screenOf(mark);
      if (at && !world.isHidden(mark)) circle(pen, at, radius + 1).stroke();
    }
    this.drawPlayers(pen, radius);
    const selected = world.markOf(this.entity), chosen = this.screenOf(selected);
    if (chosen) {
      const half = Math.max(selected.kind.size * camera.zoom / 2, radius) + 4;
      Object.assign(pen, { strokeStyle: "#fff", lineWidth: 1.5 });
      pen.strokeRect(chosen[0] - half, chosen[1] - half, 2 * half, 2 * half);
    }
  }

  drawPlayers(pen, radius) {
    const shown = [...this.world.players.values()]
      .map((client) => ({ client, mark: this.world.markOf(client.entity) }))
      .filter(({ mark }) => mark && !this.world.isHidden(mark))
      .map(({ client, mark }) => ({ client, mark, at: this.screenOf(mark), selected: client.id === this.client?.id }))
      .filter(({ at }) => at && this.camera.shows(...at, 40))
      .sort((a, b) => a.selected - b.selected);
    Object.assign(pen, { strokeStyle: "#0b0f15", lineWidth: 3, lineJoin: "round", textAlign: "center" });
    for (const { mark, at, selected } of shown) {
      pen.globalAlpha = Math.max(this.alphaOf(mark.index), 0.45);
      pen.fillStyle = selected ? accent : playerColor;
      circle(pen, at, selected ? radius + 1 : radius).stroke();
      pen.fill();
    }
    pen.globalAlpha = 1;
    const named = shown.filter(({ mark, selected }) => selected || this.alphaOf(mark.index) === 1).reverse();
    drawNames(pen, named.length <= maxLabels ? named : named.filter(({ selected }) => selected), radius + 7);
  }
}

// drawNames leaves out a name that would cover an earlier one.
function drawNames(pen, players, rise) {
  const drawn = [];
  for (const { client, at: [left, top], selected } of players) {
    const half = pen.measureText(client.name).width / 2;
    if (drawn.some((d) => Math.abs(d.top - top) < 12 && Math.abs(d.left - left) < d.half + half + 3)) continue;
    drawn.push({ left, top, half });
    pen.fillStyle = selected ? accent : playerColor;
    pen.strokeText(client.name, left, top - rise);
    pen.fillText(client.name, left, top - rise);
  }
}

function circle(pen, [left, top], radius) {
  pen.beginPath();
  pen.arc(left, top, radius, 0, 2 * Math.PI);
  return pen;
}
