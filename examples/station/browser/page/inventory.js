// The row of what the player carries. A click on an item drops it.
/** @import { Entity } from "./types.js" */
import { nameOf } from "./actions.js";
import { paintItem } from "./art/items.js";
import { create, element, penOf } from "./dom.js";
import { variantOf } from "./scene.js";

const iconPixels = 96;
/** No more empty slots than this are shown, whatever the player's capacity. */
const maxSlots = 16;

export class Inventory {
  /** What is carried, in the order that it was picked up. @type {Entity[]} */
  #items = [];
  #slots = 0;
  #drop;

  /** @param {(item: Entity) => void} drop */
  constructor(drop) {
    this.#drop = drop;
  }

  newest() {
    return this.#items.at(-1);
  }

  /** @param {Entity | undefined} player */
  update(player) {
    const carried = player?.children ?? [], slots = Math.min(Number(player?.get("Player")?.Capacity ?? 0), maxSlots);
    const kept = this.#items.filter((item) => carried.includes(item));
    if (slots === this.#slots && kept.length === this.#items.length && kept.length === carried.length) return;
    this.#items = [...new Set([...kept, ...carried])];
    this.#slots = slots;
    const empty = Array.from({ length: Math.max(slots - carried.length, 0) }, () => create("span"));
    element("inventory").replaceChildren(...this.#items.map((item) => this.#button(item)), ...empty);
  }

  /** @param {Entity} item */
  #button(item) {
    const button = create("button"), icon = create("canvas");
    icon.width = icon.height = iconPixels;
    const pen = penOf(icon), zoom = iconPixels / 0.62;
    pen.setTransform(zoom, 0, 0, zoom, iconPixels / 2, iconPixels / 2);
    paintItem(pen, item.prototype, variantOf(item));
    button.title = button.ariaLabel = `Drop ${nameOf(item)}`;
    button.append(icon);
    button.addEventListener("click", () => this.#drop(item));
    return button;
  }
}
