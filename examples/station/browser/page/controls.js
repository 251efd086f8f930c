// Turns keys and touches into a direction and a few actions.
import { element } from "./dom.js";
import { add, length, scale, subtract, zero } from "./vectors.js";

/** Keys go by their place, so that they are the same on every layout. */
const directions = new Map([
  ["KeyW", { x: 0, y: 1 }], ["KeyA", { x: -1, y: 0 }], ["KeyS", { x: 0, y: -1 }], ["KeyD", { x: 1, y: 0 }],
  ["ArrowUp", { x: 0, y: 1 }], ["ArrowLeft", { x: -1, y: 0 }], ["ArrowDown", { x: 0, y: -1 }], ["ArrowRight", { x: 1, y: 0 }],
]);
/** The stick does nothing within deadZone of where the touch began, and its knob goes no further than stickReach. Both are in CSS pixels. */
const deadZone = 12, stickReach = 44;

export class Controls {
  /** @type {Set<string>} */
  #held = new Set();
  #stick = zero;
  #onTurn;

  /** @param {{turn: () => void, use: () => void, drop: () => void, chat: () => void}} actions */
  constructor({ turn, use, drop, chat }) {
    this.#onTurn = turn;
    this.#listenToKeys(new Map([["KeyE", use], ["KeyQ", drop], ["Enter", chat], ["NumpadEnter", chat], ["KeyT", chat]]));
    this.#listenToStick();
    element("use").addEventListener("pointerdown", use); // a second finger makes no click
    element("talk").addEventListener("click", chat);
    // A key that is let go while the page isn't listening would otherwise stay down.
    addEventListener("blur", () => this.#release());
    document.addEventListener("visibilitychange", () => this.#release());
    document.addEventListener("focusin", ({ target }) => target instanceof HTMLInputElement && this.#release());
  }

  /** Returns the way to walk. X and Y are each -1, 0 or 1. */
  direction() {
    let sum = this.#stick;
    for (const code of this.#held) sum = add(sum, directions.get(code) ?? zero);
    return { x: Math.sign(sum.x), y: Math.sign(sum.y) };
  }

  #release() {
    this.#held.clear();
    this.#stick = zero;
    this.#onTurn();
  }

  /** @param {Map<string, () => void>} actions */
  #listenToKeys(actions) {
    addEventListener("keydown", (event) => {
      const isForElement = event.target instanceof HTMLInputElement || (event.target instanceof HTMLButtonElement && event.key === "Enter");
      if (isForElement || event.ctrlKey || event.metaKey || event.altKey) return;
      if (directions.has(event.code)) {
        event.preventDefault();
        this.#held.add(event.code);
        this.#onTurn();
      } else if (actions.has(event.code)) {
        event.preventDefault();
        if (!event.repeat) actions.get(event.code)?.();
      }
    });
    addEventListener("keyup", (event) => this.#held.delete(event.code) && this.#onTurn());
  }

  /** A drag anywhere on the station is a stick, centred where it began. */
  #listenToStick() {
    const surface = element("station"), ring = element("stick"), knob = element("knob");
    /** @type {{id: number, x: number, y: number} | undefined} */
    let start;
    surface.addEventListener("pointerdown", (event) => {
      if (start || event.button !== 0) return;
      start = { id: event.pointerId, x: event.clientX, y: event.clientY };
      surface.setPointerCapture(event.pointerId);
      Object.assign(ring.style, { left: `${start.x}px`, top: `${start.y}px` });
      ring.classList.add("held");
    });
    surface.addEventListener("pointermove", (event) => {
      if (event.pointerId !== start?.id) return;
      const pull = subtract({ x: event.clientX, y: event.clientY }, start), far = length(pull);
      const shown = scale(pull, Math.min(1, stickReach / far) || 0);
      const bearing = Math.round(Math.atan2(-pull.y, pull.x) / (Math.PI / 4)) * (Math.PI / 4);
      knob.style.translate = `${shown.x}px ${shown.y}px`;
      this.#stick = far < deadZone ? zero : { x: Math.round(Math.cos(bearing)), y: Math.round(Math.sin(bearing)) };
      this.#onTurn();
    });
    surface.addEventListener("lostpointercapture", (event) => {
      if (event.pointerId !== start?.id) return;
      start = undefined;
      ring.classList.remove("held");
      ring.style.left = ring.style.top = knob.style.translate = "";
      this.#stick = zero;
      this.#onTurn();
    });
  }
}
