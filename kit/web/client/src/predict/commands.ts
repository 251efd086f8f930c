import { TickwireError } from "../errors.js";
import { Limiter } from "../events/limiter.js";
import { decode } from "../schema/decode.js";
import { encode } from "../schema/encode.js";
import { typeNamed, type MessageType } from "../schema/schema.js";
import type { Fields } from "../types.js";
import { encodeCommands, type Report } from "./messages.js";

const maxCommandBytes = 1000, maxPending = 1024;

interface Command {
  readonly sequence: number;
  readonly type: number;
  readonly encoded: Uint8Array;
  readonly value: Fields;
  /** The tick that it was first predicted on, or Infinity until there is one. */
  tick: number;
  /** The tick that it is predicted on, which is later if the server got it late. */
  actsOn: number;
}

/** Repeats each command until the server has it, and keeps it for as long as its tick may be replayed. */
export class CommandQueue {
  #commands: Command[] = [];
  #issued = 0;
  #arrived = 0;
  #acted = 0;
  readonly #limiter = new Limiter();

  constructor(private readonly types: readonly MessageType[]) {}

  get issued(): number {
    return this.#issued;
  }

  get anyUnconfirmed(): boolean {
    return this.#acted < this.#issued;
  }

  issue(name: string, value: unknown, now: number): void {
    const type = typeNamed(this.types, name, "command"), encoded = encode(type, value, true);
    if (this.#issued - this.#acted >= maxPending) throw new TickwireError("too-many", `${maxPending} commands have yet to act`);
    this.#limiter.spend(type, encoded.length, maxCommandBytes, now);
    this.#commands.push({ sequence: this.#issued++, type: type.id, encoded, value: decode(type.shape, encoded) as Fields, tick: Infinity, actsOn: Infinity });
  }

  /** Gives the new commands a tick, and forgets those that acted before the oldest that can be replayed. */
  assign(tick: number, oldest: number): void {
    this.#commands = this.#commands.filter(({ sequence, actsOn }) => sequence >= this.#acted || actsOn >= oldest);
    for (const command of this.#commands) {
      if (command.tick === Infinity) command.tick = command.actsOn = tick;
    }
  }

  on(tick: number, wanted: MessageType): Fields[] {
    return this.#commands.filter(({ type, actsOn }) => this.types[type] === wanted && actsOn === tick).map(({ value }) => value);
  }

  /** Returns the earliest tick from which a late command was moved, or Infinity. */
  onReport({ tick, acted, arrived }: Report): number {
    let earliest = Infinity;
    this.#acted = Math.min(acted, this.#issued);
    this.#arrived = arrived;
    for (const command of this.#commands) {
      if (command.sequence < acted || command.actsOn > tick) continue;
      earliest = Math.min(earliest, command.actsOn);
      command.actsOn = tick + 1;
    }
    return earliest;
  }

  message(): Uint8Array | undefined {
    const unsent = this.#commands.filter(({ sequence, tick }) => sequence >= this.#arrived && tick !== Infinity);
    return unsent[0] && encodeCommands(unsent[0].sequence, unsent);
  }
}
