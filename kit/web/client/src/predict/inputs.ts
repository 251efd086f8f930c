import { compare, concat } from "../bytes.js";
import { TickwireError } from "../errors.js";
import { decode } from "../schema/decode.js";
import { encode } from "../schema/encode.js";
import { typeNamed, type MessageType } from "../schema/schema.js";
import type { Fields } from "../types.js";

const maxInputBytes = 512;
/** Bounds the values of one type that wait for a tick, and so the delay. The oldest is dropped first. */
const maxWaiting = 4;

/** A value of one input type, as the server will decode it. */
interface Input {
  readonly value: Fields;
  readonly encoded: Uint8Array;
}

/** What a player does on one tick: a value of each input type, and their bytes end to end. */
export interface Inputs {
  readonly values: readonly Fields[];
  readonly encoded: Uint8Array;
}

/** Keeps each input's standing value, and gives a press or a release between two ticks a tick of its own. */
export class InputQueue {
  /** The inputs that the server applies when it has none. */
  readonly zeros: Inputs;
  /** For each type, the value of the last tick, and then those that wait. */
  readonly #queues: Input[][];

  constructor(private readonly types: readonly MessageType[]) {
    this.#queues = types.map((type) => [inputOf(type, undefined)]);
    this.zeros = this.take();
  }

  /** Is set if the next tick's inputs will differ from the last one's. */
  get hasChanged(): boolean {
    return this.#queues.some((queue) => queue.length > 1);
  }

  set(name: string, value: unknown): void {
    const type = typeNamed(this.types, name, "input"), input = inputOf(type, value), queue = this.#queues[type.id]!;
    const size = this.#queues.reduce((sum, other) => sum + (other === queue ? input.encoded.length : Math.max(...other.map(({ encoded }) => encoded.length))), 0);
    if (size > maxInputBytes) throw new TickwireError("too-large", `with that ${name} the inputs take ${size} bytes, and the limit is ${maxInputBytes}`);

    const before = queue.at(-2), newest = queue.at(-1)!;
    if (before && !hasPulse(before.value, newest.value, input.value)) queue.pop();
    if (compare(queue.at(-1)!.encoded, input.encoded) !== 0) queue.push(input);
    if (queue.length > 1 + maxWaiting) queue.splice(1, 1);
  }

  clear(): void {
    for (const { name } of this.types) this.set(name, undefined);
  }

  /** Returns the inputs of the next tick. */
  take(): Inputs {
    for (const queue of this.#queues) {
      if (queue.length > 1) queue.shift();
    }
    return { values: this.#queues.map((queue) => queue[0]!.value), encoded: concat(this.#queues.map((queue) => queue[0]!.encoded)) };
  }

  /** Forgets all but the newest values, so that nothing is replayed from before the first tick. */
  skipToNewest(): void {
    for (const queue of this.#queues) queue.splice(0, queue.length - 1);
  }
}

function inputOf(type: MessageType, value: unknown): Input {
  const encoded = encode(type, value, true);
  return { encoded, value: decode(type.shape, encoded) as Fields };
}

/** Reports whether some field is zero in the middle value alone, or in all but that one. */
function hasPulse(before: unknown, middle: unknown, after: unknown): boolean {
  if (!isObject(before) || !isObject(middle) || !isObject(after)) return !before !== !middle && !middle !== !after;
  return Object.keys(middle).some((key) => hasPulse(before[key], middle[key], after[key]));
}

const isObject = (value: unknown): value is Fields => typeof value === "object" && value !== null;
