// A client that has a schema of its own may meet a server of another build. It then speaks the server's types, and keeps the promises of its own declarations.
import { TickwireError } from "../errors.js";
import type { Schema } from "./schema.js";
import type { Member, Shape } from "./shape.js";

/** Bounds the pairs of shapes that are compared. */
const maxPairs = 1 << 20;

const membersOf = (type: Member | undefined) => (type?.shape.kind === "struct" ? type.shape.members : []);
const named = <Item extends Member>(list: readonly Item[], name: string) => list.find((item) => item.name === name);

/**
 * Has the fields that the server lacks read as zero, and throws if a field of both builds would be another kind of JavaScript value.
 * It returns a bit for each of the server's types and fields that the client lacks.
 */
export function adapt(server: Schema, own: Schema): Uint8Array {
  const lacks: boolean[] = [], pairs: Pair[] = [];
  for (const role of ["components", "events", "inputs", "commands"] as const) {
    for (const theirs of server[role]) {
      const mine = named<Member & { reply?: Member | undefined }>(own[role], theirs.name);
      lacks.push(!mine);
      for (const member of membersOf(theirs)) lacks.push(!named(membersOf(mine), member.name));
      if (mine) pairs.push([theirs.shape, mine.shape, theirs.name]);
      if (mine?.reply && "reply" in theirs && theirs.reply) pairs.push([theirs.reply.shape, mine.reply.shape, theirs.name]);
    }
  }
  matchShapes(pairs);
  server.own = own;
  const bits = new Uint8Array((lacks.lastIndexOf(true) + 8) >> 3);
  lacks.forEach((isLacking, n) => {
    if (isLacking) bits[n >> 3]! |= 1 << (n & 7);
  });
  return bits;
}

type Pair = readonly [theirs: Shape, mine: Shape, path: string];

function matchShapes(pairs: Pair[]): void {
  const seen = new Map<Shape, Set<Shape>>(); // shapes may be recursive
  for (const [theirs, mine, path] of pairs) {
    const partners = seen.get(theirs) ?? new Set();
    if (partners.has(mine)) continue;
    seen.set(theirs, partners.add(mine));
    if (theirs.kind !== mine.kind || pairs.length > maxPairs) {
      throw new TickwireError("version", `${path} is a ${theirs.kind} in the server's build, and a ${mine.kind} in the client's`);
    }
    if ("key" in theirs && "key" in mine) pairs.push([theirs.key, mine.key, path]);
    if ("element" in theirs && "element" in mine) pairs.push([theirs.element, mine.element, path]);
    if (theirs.kind !== "struct" || mine.kind !== "struct") continue;
    theirs.lacking = [];
    for (const member of mine.members) {
      const shared = named(theirs.members, member.name);
      if (shared) pairs.push([shared.shape, member.shape, `${path}.${member.name}`]);
      else theirs.lacking.push(member);
    }
  }
}
