/** Counts a client's datagrams, over all its connections. */
export class Traffic {
  bytesIn = 0;
  bytesOut = 0;
  packetsIn = 0;
  packetsOut = 0;
  bytesInPerSecond = 0;
  bytesOutPerSecond = 0;
  /** Datagrams that were stale, forged or out of place. */
  dropped = 0;
  #last = { at: -Infinity, bytesIn: 0, bytesOut: 0 };

  received(bytes: number): void {
    this.bytesIn += bytes;
    this.packetsIn++;
  }

  sent(bytes: number): void {
    this.bytesOut += bytes;
    this.packetsOut++;
  }

  /** Works out the rates anew once a second has passed. */
  update(now: number): void {
    const { bytesIn, bytesOut } = this, seconds = (now - this.#last.at) / 1000;
    if (seconds < 1) return;
    this.bytesInPerSecond = (bytesIn - this.#last.bytesIn) / seconds;
    this.bytesOutPerSecond = (bytesOut - this.#last.bytesOut) / seconds;
    this.#last = { at: now, bytesIn, bytesOut };
  }
}
