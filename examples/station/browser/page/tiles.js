// Unpacks the chunks of tiles that the server sends, so that a cell can be looked up by its coordinates.
/** @import { Client, Entity, Ground } from "./types.js" */

export const chunkSide = 8;
/** The game's Wall. Zero is none. */
export const clearWall = 1, opaqueWall = 2;

/** Returns a key for the chunk that holds a cell. @type {(x: number, y: number) => number} */
export const chunkKey = (x, y) => (x >> 3) * 2 ** 26 + (y >> 3);
/** Returns the place of a cell in its chunk. @type {(x: number, y: number) => number} */
export const cellIndex = (x, y) => (y & 7) * chunkSide + (x & 7);

/** The tiles of one component, with its layers merged. Where layers overlap, the highest value counts. */
export class Tiles {
  /** @type {Map<Ground, Map<number, Map<Entity, Uint8Array>>>} */
  #grounds = new Map();
  /** @type {Map<Entity, {ground: Ground, x: number, y: number}>} */
  #filed = new Map();
  /** Called with the lowest cell of a chunk that has changed. @type {(ground: Ground, x: number, y: number) => void} */
  onChange = () => {};

  /** @param {Client} client @param {"Terrain" | "Structure"} component */
  constructor(client, component) {
    client.on("leave", (e) => this.#remove(e));
    client.onChange(component, (e, chunk) => {
      this.#remove(e);
      if (chunk) this.#add(e, Number(chunk.Corner.X), Number(chunk.Corner.Y), unpack(BigInt(chunk.Filled), chunk.Tiles));
    });
  }

  /** Returns the tile of the cell that holds a position, or zero. @param {Ground} ground @param {number} x @param {number} y */
  at(ground, x, y) {
    const column = Math.floor(x), row = Math.floor(y);
    let tile = 0;
    for (const cells of this.#grounds.get(ground)?.get(chunkKey(column, row))?.values() ?? []) {
      tile = Math.max(tile, cells[cellIndex(column, row)] ?? 0);
    }
    return tile;
  }

  /** @param {Ground} ground @param {number} x @param {number} y */
  hasChunk(ground, x, y) {
    return this.#grounds.get(ground)?.has(chunkKey(x, y)) ?? false;
  }

  grounds() {
    return this.#grounds.keys();
  }

  /** @param {Entity} e @param {number} x @param {number} y @param {Uint8Array} cells */
  #add(e, x, y, cells) {
    const ground = e.parent, chunks = this.#grounds.get(ground) ?? new Map();
    this.#grounds.set(ground, chunks.set(chunkKey(x, y), (chunks.get(chunkKey(x, y)) ?? new Map()).set(e, cells)));
    this.#filed.set(e, { ground, x, y });
    this.onChange(ground, x, y);
  }

  /** @param {Entity} e */
  #remove(e) {
    const place = this.#filed.get(e);
    if (!place) return;
    const { ground, x, y } = place, chunks = this.#grounds.get(ground), layers = chunks?.get(chunkKey(x, y));
    this.#filed.delete(e);
    layers?.delete(e);
    if (layers?.size === 0) chunks?.delete(chunkKey(x, y));
    if (chunks?.size === 0) this.#grounds.delete(ground);
    this.onChange(ground, x, y);
  }
}

/** A chunk lists a tile only for each bit that is set. @param {bigint} filled @param {ReadonlyArray<number>} tiles */
function unpack(filled, tiles) {
  const cells = new Uint8Array(chunkSide * chunkSide);
  for (let i = 0, next = 0; i < cells.length; i++) {
    if ((filled >> BigInt(i)) & 1n) cells[i] = tiles[next++] ?? 0;
  }
  return cells;
}
