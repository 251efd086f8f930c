// The text of a wire type, such as `[]{X float64(quant=0.5); Who entity}(max=8)`; see "Schema files" in docs/builds.md.
import { malformed } from "../errors.js";

const maxShapeDepth = 128;

export type Shape =
  | { kind: "bool" | "complex" | "string" | "entity" | "time" }
  /** A type that marshals itself to MessagePack, or one whose shape is unknown. */
  | { kind: "any"; isNillable: boolean }
  | { kind: "integer"; bits: number; isSigned: boolean }
  | { kind: "float"; bits: number; step: number }
  | { kind: "bytes"; length: number | undefined }
  | { kind: "list"; length: number | undefined; element: Shape }
  | { kind: "map"; key: Shape; element: Shape }
  | { kind: "pointer"; element: Shape }
  | Struct;

export interface Struct {
  kind: "struct";
  members: Member[];
  /** The members that the client's build has and the server's lacks. They read as zero. */
  lacking?: Member[];
}

export interface Member {
  readonly name: string;
  readonly shape: Shape;
  /** The greatest length of its value, or Infinity. */
  readonly max: number;
}

/** Reports whether an encoding can be nil. A pointer to such a value puts it in an array of one. */
export const isNillable = (shape: Shape): boolean => shape.kind === "pointer" || shape.kind === "entity" || (shape.kind === "any" && shape.isNillable);

/** Parses the shape of a field. One that was written by hand need not follow the grammar, and is then taken as any value. */
export function parseMember(name: string, text: string): Member {
  const parser = new Parser(text);
  try {
    const member = parser.member(name, 0);
    parser.expect(/$/y);
    return member;
  } catch {
    return { name, shape: { kind: "any", isNillable: true }, max: Infinity };
  }
}

class Parser {
  #at = 0;
  readonly #labels: Shape[] = [];

  constructor(private readonly text: string) {}

  expect(pattern: RegExp): RegExpExecArray {
    return this.#accept(pattern) ?? malformed("shape");
  }

  member(name: string, depth: number): Member {
    return { name, shape: this.#shape(depth), max: Number(this.#accept(/\(max=(\d+)\)/y)?.[1] ?? Infinity) };
  }

  #accept(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.#at;
    const match = pattern.exec(this.text);
    if (match) this.#at = pattern.lastIndex;
    return match;
  }

  #shape(depth: number): Shape {
    if (depth > maxShapeDepth) malformed("shape");
    const [, label, defines] = this.#accept(/#(\d+)(=?)/y) ?? [];
    if (!label) return this.#container(depth + 1) ?? this.#leaf();
    if (!defines) return this.#labels[Number(label)] ?? malformed("shape");
    // A recursive type refers to itself before it is complete, so it is filled in afterwards.
    const shape: Shape = { kind: "bool" };
    if (this.#labels.push(shape) !== Number(label) + 1) malformed("shape");
    return Object.assign(shape, this.#shape(depth + 1));
  }

  #container(depth: number): Shape | undefined {
    if (this.#accept(/\*/y)) return { kind: "pointer", element: this.#shape(depth) };
    const list = this.#accept(/\[(\d+)?]/y);
    if (list) return { kind: "list", length: lengthOf(list[1]), element: this.#shape(depth) };
    if (this.#accept(/map\[/y)) {
      const key = this.#shape(depth);
      this.expect(/]/y);
      return { kind: "map", key, element: this.#shape(depth) };
    }
    if (!this.#accept(/{/y)) return undefined;
    const members: Member[] = [];
    while (!this.#accept(/}/y)) {
      if (members.length > 0) this.expect(/; /y);
      members.push(this.member(this.expect(/([^ ]+) /y)[1]!, depth));
    }
    return { kind: "struct", members };
  }

  #leaf(): Shape {
    const [, name, bits] = this.expect(/([a-z-]+)(8|16|32|64|128)?/y);
    switch (name) {
      case "bool":
      case "complex":
      case "string":
      case "entity":
      case "time":
        return { kind: name };
      case "int":
      case "uint":
        return { kind: "integer", bits: Number(bits ?? malformed("shape")), isSigned: name === "int" };
      case "float":
        return { kind: "float", bits: Number(bits), step: Number(this.#accept(/\(quant=([\d.e+-]+)\)/y)?.[1] ?? 0) };
      case "bytes":
        return { kind: "bytes", length: lengthOf(this.#accept(/\[(\d+)]/y)?.[1]) };
    }
    // The name of a Go type follows, which may hold further pairs of parentheses.
    this.expect(/\(/y);
    for (let open = 1; open > 0; ) open += this.expect(/[^()]*([()])/y)[1] === "(" ? 1 : -1;
    if (name === "binary") return { kind: "bytes", length: undefined };
    return name === "text" ? { kind: "string" } : { kind: "any", isNillable: name === "msgpack" };
  }
}

const lengthOf = (digits: string | undefined) => (digits === undefined ? undefined : Number(digits));
