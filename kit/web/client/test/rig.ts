// Joins clients to the server of puppet_test.go, over a bad network and in simulated time.
import assert from "node:assert/strict";
import { readFileSync, readSync, writeSync } from "node:fs";
import { setImmediate } from "node:timers/promises";
import { Client, type CarrierEvents, type ClientOptions, type Description, type Entity, type OpenCarrier } from "../src/index.js";
import type { Game } from "./ferry-types.js";
import { damage, seeded } from "./random.js";

export const schema = JSON.parse(readFileSync("vectors/schema.json", "utf8")) as Description;
export const frameTime = 1000 / 60;

interface Outcome {
  Datagrams: { Port: number; Data: string }[] | null;
  Tick: number;
  Places: Record<string, [number, number, number]>;
  Log: string[] | null;
  Key: string;
}

const buffer = Buffer.alloc(1 << 22);

function order(message: object): Outcome {
  writeSync(3, `${JSON.stringify(message)}\n`);
  let size = 0;
  while (buffer[size - 1] !== 10) size += readSync(0, buffer, size, buffer.length - size, null) || assert.fail("the server has gone");
  return JSON.parse(buffer.toString("utf8", 0, size)) as Outcome;
}

export interface Network {
  /** The round trip and its jitter, in milliseconds. */
  lag?: number;
  jitter?: number;
  /** Shares of the datagrams. */
  loss?: number;
  damaged?: number;
  seed?: number;
}

export class Rig {
  now = 0;
  /** The frames of 60 a second that make one of the server's ticks. */
  framesPerTick = 2;
  readonly log: string[] = [];
  readonly errors: unknown[] = [];
  /** By tick, where the server had each entity. */
  readonly places = new Map<number, Outcome["Places"]>();
  readonly frozen = new Set<Client<Game>>();
  readonly carriers = new Map<number, CarrierEvents>();
  readonly random: () => number;
  key = "";
  #frame = 0;
  #nextPort = 2000;
  #acts: string[] = [];
  #flying: { due: number; port: number; data: Uint8Array; toServer: boolean }[] = [];
  readonly #clients: Client<Game>[] = [];

  constructor(public network: Network = {}, private readonly server: { OtherBuilds?: boolean; Rooms?: boolean; Resume?: boolean; Password?: string } = {}) {
    this.random = seeded(network.seed ?? 1);
    this.restart();
  }

  restart(): void {
    this.key = order({ Start: this.server }).Key;
  }

  /** Has the server do something on its next tick. */
  act(line: string): void {
    this.#acts.push(line);
  }

  readonly openCarrier: OpenCarrier = (_kind, _url, events) => {
    const port = this.#nextPort++;
    this.carriers.set(port, events);
    events.opened();
    return { send: (data) => this.#fly(port, data, true), close: () => void this.carriers.delete(port) };
  };

  client(options: Partial<ClientOptions> = {}): Client<Game> {
    const random = (length: number) => Uint8Array.from({ length }, () => this.random() * 256);
    const client = new Client<Game>({ url: "ws://game/play", name: "ada", schema, autoUpdate: false, clock: () => this.now, random, openCarrier: this.openCarrier, ...options });
    client.on("error", (thrown) => this.errors.push(thrown));
    this.#clients.push(client);
    return client;
  }

  /** Connects a client, and waits until it has its player and has settled. */
  async join(options: Partial<ClientOptions> = {}): Promise<{ client: Client<Game>; me: Entity<Game> }> {
    const client = this.client(options);
    await this.settle(client.connect());
    this.until(() => client.player !== undefined);
    this.run(1000);
    return { client, me: client.player! };
  }

  frame(): void {
    this.now += frameTime;
    if (++this.#frame % this.framesPerTick === 0) this.#tick();
    for (const { port, data } of this.#arrived(false)) this.carriers.get(port)?.received(data);
    for (const client of this.#clients) if (!this.frozen.has(client)) client.update();
  }

  run(milliseconds: number, eachFrame?: () => void): void {
    for (let n = Math.round(milliseconds / frameTime); n > 0; n--) {
      this.frame();
      eachFrame?.();
    }
  }

  until(holds: () => boolean, milliseconds = 20_000): void {
    for (const deadline = this.now + milliseconds; !holds(); this.frame()) assert.ok(this.now < deadline, `waiting until ${holds}: ${this.errors} ${this.log}`);
  }

  /** Runs frames until a promise has settled. */
  async settle<T>(promise: Promise<T>): Promise<T> {
    const state = { isSettled: false }, done = () => (state.isSettled = true);
    promise.then(done, done);
    for (const deadline = this.now + 600_000; !state.isSettled; this.frame()) {
      assert.ok(this.now < deadline, "a promise never settled");
      // oxlint-disable-next-line no-await-in-loop -- callbacks of promises must run between frames
      await setImmediate();
    }
    return promise;
  }

  #tick(): void {
    const Datagrams = this.#arrived(true).map(({ port, data }) => ({ Port: port, Data: Buffer.from(data).toString("base64") }));
    const outcome = order({ Milliseconds: this.now, Do: this.#acts.splice(0), Datagrams });
    for (const { Port, Data } of outcome.Datagrams ?? []) this.#fly(Port, Uint8Array.from(Buffer.from(Data, "base64")), false);
    this.places.set(outcome.Tick, outcome.Places);
    this.log.push(...(outcome.Log ?? []));
  }

  #fly(port: number, data: Uint8Array, toServer: boolean): void {
    const { lag = 0, jitter = 0, loss = 0, damaged = 0 } = this.network;
    if (this.random() < loss) return;
    this.#flying.push({ due: this.now + lag / 2 + this.random() * jitter, port, toServer, data: !toServer && this.random() < damaged ? damage(data, this.random) : data });
  }

  #arrived(toServer: boolean) {
    const arrived = this.#flying.filter((flight) => flight.toServer === toServer && flight.due <= this.now);
    this.#flying = this.#flying.filter((flight) => !arrived.includes(flight));
    return arrived.toSorted((a, b) => a.due - b.due);
  }
}
