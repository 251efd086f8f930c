// The figures in the corner: the carrier, the ping, the traffic and the rate of frames.
/** @import { Client } from "./types.js" */
import { element, setText } from "./dom.js";

/** The figures change this often, in milliseconds. */
const interval = 500;
const carriers = { websocket: "WebSocket", webtransport: "WebTransport" };

/** @param {number} bytes */
const rate = (bytes) => `${(bytes / 1000).toFixed(1)} kB/s`;

export class Meters {
  #client;
  #since = 0;
  #frames = 0;

  /** @param {Client} client */
  constructor(client) {
    this.#client = client;
  }

  /** Call it in each frame. @param {number} now */
  update(now) {
    this.#frames++;
    if (now - this.#since < interval) return;
    const { stats, carrier, status, world } = this.#client, isLive = status === "connected";
    element("meters").classList.toggle("live", isLive);
    setText("carrier", isLive && carrier ? carriers[carrier] : "Offline");
    setText("ping", isLive ? `${Math.round(stats.ping)} ms` : "–");
    setText("down", isLive ? rate(stats.bytesInPerSecond) : "–");
    setText("up", isLive ? rate(stats.bytesOutPerSecond) : "–");
    setText("entities", world.size.toLocaleString("en"));
    setText("corrections", String(stats.corrections));
    setText("fps", String(Math.round((this.#frames * 1000) / (now - this.#since))));
    this.#since = now;
    this.#frames = 0;
  }
}
