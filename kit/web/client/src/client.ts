import { utf8 } from "./bytes.js";
import type { CarrierKind } from "./carrier/carrier.js";
import { Core } from "./core.js";
import type { Unsubscribe } from "./emitter.js";
import { invalid } from "./errors.js";
import type { Handler } from "./events/requests.js";
import { Opcode } from "./opcodes.js";
import type { ClientEvents, ClientOptions, Stats, Status } from "./options.js";
import { Engine } from "./transport/messages.js";
import type { AnyGame, Entity, GameTypes, NameOf, ReplyOf, RequestOf, Sent, Step, View, World } from "./types.js";

const defaultAskTimeout = 15_000;

/**
 * A player's connection to a Tickwire server, and the world as that player sees it.
 * The type argument is the `Game` that `tickwire-gen -typescript` writes. In a value that is sent, a missing field is zero.
 */
export class Client<G extends GameTypes = AnyGame> {
  // The core knows types only by the schema, so this class casts between its values and the game's declarations.
  readonly #core: Core;

  /** Throws a TickwireError for an option that can't be used. Nothing is sent until `connect`. */
  constructor(options: ClientOptions) {
    this.#core = new Core(options);
  }

  get world(): World<G> {
    return this.#core.world as World as World<G>;
  }

  get view(): View<G> {
    return this.#core.view as View as View<G>;
  }

  /** The entity that the server has attached the session to, while that is in view. */
  get player(): Entity<G> | undefined {
    return this.#core.player as Entity<G> | undefined;
  }

  get status(): Status {
    return this.#core.dialer.status;
  }

  /** The carrier that is open. */
  get carrier(): CarrierKind | undefined {
    return this.#core.dialer.visit?.connection.link.kind;
  }

  /** The server's nominal ticks a second, or 0 while there is no session. */
  get tickRate(): number {
    return this.#core.session?.tickRate ?? 0;
  }

  get stats(): Stats {
    const { ping = 0, loss = 0 } = this.#core.dialer.visit?.connection.channel ?? {};
    return { ping, loss, ...this.#core.traffic, ...this.#core.counts };
  }

  /** Resolves once a session has begun. It rejects with a TickwireError if the server refuses the client, or does not answer. */
  connect(): Promise<void> {
    return this.#core.dialer.connect();
  }

  /** Says goodbye and stops the timer. The client may connect again. */
  close(): void {
    this.#core.dialer.close();
  }

  /** Reads the network, runs the callbacks and the predicted ticks that are due, and sends. Call it before drawing each frame. */
  update(): void {
    this.#core.dialer.update();
  }

  on<Name extends keyof ClientEvents>(name: Name, listener: (...args: ClientEvents<G>[Name]) => void): Unsubscribe {
    return this.#core.listeners.on(name, listener as (...args: unknown[]) => void);
  }

  /** Listens for the server's changes to a component, also as an entity enters. A value is undefined where the entity lacks it. */
  onChange<Name extends NameOf<G, "components">>(
    component: Name,
    listener: (entity: Entity<G>, now: G["components"][Name] | undefined, before: G["components"][Name] | undefined) => void,
  ): Unsubscribe {
    return this.#core.changeListeners.on(component as string, listener as (...args: unknown[]) => void);
  }

  onEvent<Name extends NameOf<G, "serverEvents">>(name: Name, listener: (event: G["serverEvents"][Name]) => void): Unsubscribe {
    return this.#core.eventListeners.on(name as string, listener as (event: unknown) => void);
  }

  /** Sends an event. It throws a TickwireError if there is no session, or the event breaks a limit of its type. */
  send<Name extends NameOf<G, "clientEvents">>(name: Name, event: Sent<G["clientEvents"][Name]>): void {
    this.#core.connected().network.send(name, event, this.#core.dialer.now());
  }

  /** Sends a request. It rejects with a TickwireError, whose code is "refused" if the server's handler gave an error. The timeout is in milliseconds. */
  async ask<Name extends NameOf<G, "clientRequests">>(
    name: Name,
    request: Sent<RequestOf<G["clientRequests"][Name]>>,
    { timeout = defaultAskTimeout }: { timeout?: number } = {},
  ): Promise<ReplyOf<G["clientRequests"][Name]>> {
    return (await this.#core.connected().network.ask(name, request, this.#core.dialer.now(), timeout)) as ReplyOf<G["clientRequests"][Name]>;
  }

  /** Sets the one handler of a server's request. If that throws, the server is sent the error's message as a refusal. */
  answer<Name extends NameOf<G, "serverRequests">>(
    name: Name,
    handler: (request: RequestOf<G["serverRequests"][Name]>) => Sent<ReplyOf<G["serverRequests"][Name]>> | Promise<Sent<ReplyOf<G["serverRequests"][Name]>>>,
  ): Unsubscribe {
    const { handlers } = this.#core;
    handlers.set(name, handler as Handler);
    return () => void (handlers.get(name) === handler && handlers.delete(name));
  }

  /** Sets an input, which stands until it is set again. It may be called at any time. */
  setInput<Name extends NameOf<G, "inputs">>(name: Name, input: Sent<G["inputs"][Name]>): void {
    this.#core.session?.predictor.inputs.set(name, input);
    this.#core.inputs.set(name, input);
  }

  /** Sets every input to zero, as when the page loses the focus. */
  clearInputs(): void {
    this.#core.session?.predictor.inputs.clear();
    this.#core.inputs.clear();
  }

  /** Issues a command, which is predicted on the next tick and acts exactly once. It throws as `send` does. */
  command<Name extends NameOf<G, "commands">>(name: Name, command: Sent<G["commands"][Name]>): void {
    this.#core.connected().predictor.commands.issue(name, command, this.#core.dialer.now());
  }

  /** Sets the function that predicts one tick, as the server's shared systems would run it. Undefined turns prediction off. */
  predict(step: ((step: Step<G>) => void) | undefined): void {
    this.#core.step = step as ((step: Step) => void) | undefined;
  }

  /** Sends one of the game's raw messages. */
  sendMessage(opcode: number, data: Uint8Array, { reliable = true }: { reliable?: boolean } = {}): void {
    if (!Number.isInteger(opcode) || opcode < Opcode.firstRaw || opcode > 255) invalid(`a raw message's opcode must be from ${Opcode.firstRaw} to 255`);
    this.#core.connected().transmit(opcode, data, reliable);
  }

  /** Sends a line to the server's console. Its output comes to the "print" listeners. */
  console(line: string): void {
    if (line.includes("\0")) invalid("a console line can't hold a zero byte");
    this.#core.connected().transmit(Engine.command, utf8(line), true);
  }
}
