// What a client is given, and what it tells.
import type { OpenCarrier } from "./carrier/carrier.js";
import type { WebSocketClass } from "./carrier/websocket.js";
import type { Redirect } from "./control.js";
import type { TickwireError } from "./errors.js";
import type { Description } from "./schema/description.js";
import type { AnyGame, Entity, GameTypes } from "./types.js";

export type { Redirect };

export interface ClientOptions {
  /**
   * The URL of the server's handler, which in a page may be relative. With http or https the client prefers WebTransport,
   * and with ws or wss it uses WebSocket. It may have the parameters `room` and `seat`.
   */
  url: string | URL;
  /** The game's schema. Without it the client can join only a server that sets AllowOtherBuilds, which then describes its types. */
  schema?: Description | undefined;
  /** The player's name. */
  name?: string | undefined;
  password?: string | undefined;
  /** Reaches the server's Admit. It is encrypted on its way, as the password is. */
  token?: string | Uint8Array | undefined;
  userInfo?: Readonly<Record<string, string>> | undefined;
  /** Pins the server's public key, which is 64 hex digits. */
  serverKey?: string | undefined;
  /** Tells the server which build of the page this is. */
  buildNumber?: number | undefined;
  /** The most bytes a second that the server is to send. Default 250,000. */
  rate?: number | undefined;
  /** Has the client join again when its connection is lost for good, or the server shuts down. */
  reconnect?: boolean | undefined;
  /** Returns the URL of the server that a redirect names as "host:port". Without it only a redirect to a room of the same host is followed. */
  resolveURL?: ((hostPort: string) => string | URL) | undefined;
  /** An entity that moves by more units than this in a tick is drawn with a jump. Default 4. */
  teleport?: number | undefined;
  /** The milliseconds that WebTransport has to open before WebSocket is used. Default 2,000. */
  fallBackAfter?: number | undefined;
  /** The WebSocket class, where there is no global one, as in Node 20. */
  WebSocket?: WebSocketClass | undefined;
  /** Opens carriers in place of WebSocket and WebTransport. */
  openCarrier?: OpenCarrier | undefined;
  /** If this is false the client sets no timer, and acts only in `update`. */
  autoUpdate?: boolean | undefined;
  /** Returns the time in milliseconds. Default `performance.now`. */
  clock?: (() => number) | undefined;
  /** Returns so many bytes that nobody can guess. Default `crypto.getRandomValues`. */
  random?: ((length: number) => Uint8Array) | undefined;
}

/** "interrupted" means that the server has been silent for a second. The client is then trying to resume the same session. */
export type Status = "idle" | "connecting" | "connected" | "interrupted" | "reconnecting" | "closed";

/** The arguments of each kind of listener. */
export interface ClientEvents<G extends GameTypes = AnyGame> {
  status: [status: Status];
  /** A session has begun. It comes again after a redirect or a reconnect. */
  connect: [];
  /** A session has ended, or an attempt at one has failed. */
  disconnect: [reason: TickwireError];
  /** The server has sent the client elsewhere. Call `close` to refuse. */
  redirect: [to: Redirect];
  enter: [entity: Entity<G>];
  leave: [entity: Entity<G>, reason: "left" | "deleted"];
  /** The server has changed an entity's transform. */
  move: [entity: Entity<G>];
  reparent: [entity: Entity<G>];
  /** The player's entity has come into view, changed or gone. */
  attach: [entity: Entity<G> | undefined];
  /** The world has taken the state of a tick. */
  state: [tick: number];
  print: [text: string];
  /** One of the game's raw messages, whose opcodes start at 96. */
  message: [opcode: number, data: Uint8Array];
  /** A callback has thrown, or the server has sent what can't be used. Without a listener it goes to the console. */
  error: [thrown: unknown];
}

/** Counts are over all of a client's connections. Bytes are those of its datagrams, without the carrier's own. */
export interface Stats {
  /** The smoothed round trip in milliseconds, with the wait for the server's tick. */
  readonly ping: number;
  /** The share of the server's recent packets that did not come. */
  readonly loss: number;
  readonly bytesIn: number;
  readonly bytesOut: number;
  readonly bytesInPerSecond: number;
  readonly bytesOutPerSecond: number;
  readonly packetsIn: number;
  readonly packetsOut: number;
  /** Datagrams that were stale, forged or out of place. */
  readonly dropped: number;
  /** State packets that could not be applied. */
  readonly resyncs: number;
  readonly predictedTicks: number;
  /** The times that the server had the player elsewhere than was predicted. */
  readonly corrections: number;
}
