// A camera pans and zooms a canvas. The world's y points up.

const minZoom = 1e-6, maxZoom = 400; // pixels to a unit
const clickSlop = 4; // pixels that a click may wander

export class Camera {
  x = 0;
  y = 0;
  zoom = 8;

  // Listeners are changed(), panned(), clicked(x, y) and pointed(x, y), in the world's coordinates.
  constructor(canvas, listeners) {
    this.canvas = canvas;
    this.listeners = listeners;
    let press = null;
    canvas.onpointerdown = (e) => {
      press = { x: e.clientX, y: e.clientY, dragging: false };
      canvas.setPointerCapture(e.pointerId);
    };
    canvas.onpointermove = (e) => {
      if (!press) return listeners.pointed(...this.toWorld(e.offsetX, e.offsetY));
      press.dragging ||= Math.hypot(e.clientX - press.x, e.clientY - press.y) > clickSlop;
      if (!press.dragging) return;
      this.pan(press.x - e.clientX, press.y - e.clientY);
      Object.assign(press, { x: e.clientX, y: e.clientY });
    };
    canvas.onpointerup = (e) => {
      if (press && !press.dragging) listeners.clicked(...this.toWorld(e.offsetX, e.offsetY));
      press = null;
    };
    canvas.onpointercancel = () => { press = null; };
    canvas.addEventListener("wheel", (e) => {
      e.preventDefault();
      const pixels = e.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? e.deltaY : e.deltaY * 30;
      this.zoomAt(e.offsetX, e.offsetY, Math.exp(-pixels / 500));
    }, { passive: false });
    canvas.onkeydown = (e) => this.key(e);
    new ResizeObserver(() => this.measure()).observe(canvas);
    this.measure();
  }

  measure() {
    this.width = this.canvas.clientWidth;
    this.height = this.canvas.clientHeight;
    this.listeners.changed();
  }

  key(e) {
    const step = { ArrowLeft: [-60, 0], ArrowRight: [60, 0], ArrowUp: [0, -60], ArrowDown: [0, 60] }[e.key];
    const factor = { "+": 1.4, "=": 1.4, "-": 1 / 1.4 }[e.key];
    if (e.ctrlKey || e.metaKey || !(step || factor)) return;
    e.preventDefault();
    if (step) this.pan(...step);
    else this.zoomAt(this.width / 2, this.height / 2, factor);
  }

  left(x) { return (x - this.x) * this.zoom + this.width / 2; }
  top(y) { return (this.y - y) * this.zoom + this.height / 2; }

  toWorld(left, top) {
    return [this.x + (left - this.width / 2) / this.zoom, this.y - (top - this.height / 2) / this.zoom];
  }

  shows(left, top, margin) {
    return left > -margin && top > -margin && left < this.width + margin && top < this.height + margin;
  }

  moveTo(x, y, zoom = this.zoom) {
    Object.assign(this, { x, y, zoom: Math.min(Math.max(zoom, minZoom), maxZoom) });
    this.listeners.changed();
  }

  pan(right, down) {
    this.listeners.panned();
    this.moveTo(this.x + right / this.zoom, this.y - down / this.zoom);
  }

  // zoomAt keeps what is under the pointer there.
  zoomAt(left, top, factor) {
    const [x, y] = this.toWorld(left, top);
    this.moveTo(this.x, this.y, this.zoom * factor);
    const [movedX, movedY] = this.toWorld(left, top);
    this.moveTo(this.x + x - movedX, this.y + y - movedY);
  }

  fit(marks) {
    if (marks.length === 0) return;
    let [west, south, east, north] = [Infinity, Infinity, -Infinity, -Infinity];
    for (const { x, y } of marks) {
      [west, south, east, north] = [Math.min(west, x), Math.min(south, y), Math.max(east, x), Math.max(north, y)];
    }
    const zoom = 0.88 * Math.min(this.width / Math.max(east - west, 16), this.height / Math.max(north - south, 16));
    this.moveTo((west + east) / 2, (south + north) / 2, zoom);
  }
}
