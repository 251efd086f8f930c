// A section is the part of a 3D world that the map shows: a plane of two axes, and a slice of the third.

/** @typedef {[number, number, number]} Vec3 */
/** @typedef {0 | 1 | 2} Axis */

/** Each plane's axes: to the right, upwards, and into the slice. @type {Record<string, [Axis, Axis, Axis]>} */
const planes = { XY: [0, 1, 2], XZ: [0, 2, 1], YZ: [1, 2, 0] };
const axisNames = "xyz";

export class Section {
  /** @type {[Axis, Axis, Axis]} */
  axes = [0, 1, 2];
  from = -Infinity;
  to = Infinity;

  /**
   * project returns where a point or a displacement lies in the plane.
   * @param {Vec3} p
   * @returns {[number, number]}
   */
  project(p) {
    return [p[this.axes[0]], p[this.axes[1]]];
  }

  /**
   * touches reports whether a point, or the box that reaches some way from it, is in the slice.
   * @param {Vec3} p
   * @param {Vec3} [reach]
   */
  touches(p, reach) {
    const depth = p[this.axes[2]], margin = reach?.[this.axes[2]] ?? 0;
    return depth + margin >= this.from && depth - margin <= this.to;
  }

  /**
   * describe names the coordinates of a point of the plane.
   * @param {number} right
   * @param {number} up
   */
  describe(right, up) {
    return `${axisNames[this.axes[0]]} ${right.toFixed(1)}, ${axisNames[this.axes[1]]} ${up.toFixed(1)}`;
  }
}

// SectionControls keeps a section and the page's controls for it in step.
export class SectionControls {
  /**
   * @param {Section} section
   * @param {{ turned(): void, sliced(): void, typed(): void }} listeners are told of a new plane, of a new slice, and that the user typed it
   */
  constructor(section, listeners) {
    this.section = section;
    this.listeners = listeners;
    this.box = element("section", HTMLElement);
    this.plane = element("plane", HTMLSelectElement);
    this.from = element("slice-from", HTMLInputElement);
    this.to = element("slice-to", HTMLInputElement);
    this.plane.addEventListener("change", () => this.turn(this.plane.value));
    for (const input of [this.from, this.to]) input.addEventListener("input", () => this.readSlice());
  }

  /**
   * offer shows the controls, or hides them and returns to the whole of XY.
   * @param {boolean} is3D
   */
  offer(is3D) {
    if (this.box.hidden !== is3D) return;
    this.box.hidden = !is3D;
    this.turn("XY");
  }

  /**
   * turn chooses a plane, with the whole of its third axis.
   * @param {string} name
   */
  turn(name) {
    const axes = planes[name] ?? this.section.axes, turned = axes[2] !== this.section.axes[2];
    Object.assign(this.section, { axes, from: -Infinity, to: Infinity });
    this.plane.value = name;
    element("slice-axis", HTMLElement).textContent = axisNames.charAt(axes[2]);
    this.writeSlice();
    if (turned) this.listeners.turned();
    this.listeners.sliced();
  }

  /**
   * include moves the slice, if it must, so that a point is in it. A slice with two ends keeps its thickness.
   * @param {Vec3} p
   */
  include(p) {
    const { section } = this;
    if (section.touches(p)) return;
    const depth = p[section.axes[2]], half = (section.to - section.from) / 2;
    [section.from, section.to] = [depth - half, depth + half];
    this.writeSlice();
    this.listeners.sliced();
  }

  // readSlice takes an empty end as open, and the two ends in either order.
  readSlice() {
    const from = numberIn(this.from, -Infinity), to = numberIn(this.to, Infinity);
    [this.section.from, this.section.to] = [Math.min(from, to), Math.max(from, to)];
    this.listeners.typed();
    this.listeners.sliced();
  }

  writeSlice() {
    this.from.value = textOf(this.section.from);
    this.to.value = textOf(this.section.to);
  }
}

/**
 * @param {HTMLInputElement} input
 * @param {number} fallback
 */
function numberIn(input, fallback) {
  return Number.isFinite(input.valueAsNumber) ? input.valueAsNumber : fallback;
}

/** @param {number} end */
function textOf(end) {
  return Number.isFinite(end) ? String(Number(end.toFixed(4))) : "";
}

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
function element(id, type) {
  const found = document.getElementById(id);
  if (found instanceof type) return found;
  throw new Error(`the page has no ${type.name} called ${id}`);
}
