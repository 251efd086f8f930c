// A prediction that starts from rounded values drifts, so the server says what rounding lost; see "Exact values" in docs/state-protocol.md.
import { signed } from "../bytes.js";
import { clamp, is3D, roundEven, unit, type AnyTransform, type Quat } from "../geometry.js";
import { decode } from "../schema/decode.js";
import { encode } from "../schema/encode.js";
import type { Schema } from "../schema/schema.js";
import type { Shape } from "../schema/shape.js";
import type { State } from "../state/ghosts.js";
import { angleStep, quatOf, rotationOf, transformOf } from "../state/pose.js";
import { encodedField } from "../state/values.js";
import type { Fields } from "../types.js";
import type { Snapshot } from "../world/entity.js";
import type { Answer } from "./messages.js";

const finePerStep = 256;
/** Stands for a ratio of 1 in a fine rotation. */
const ratioOne = 524_287;

/** Returns the transform of a state, with the fine parts that the owner of an entity with Predicted is sent. */
export function exactTransform(state: State, step: number): AnyTransform | undefined {
  const { components } = state.values, xy = components.get("Predicted")?.["Fine"], rest = components.get("~Fine");
  if (typeof xy !== "number") return transformOf(state.dimensions, state.pose, step);
  const residuals = [xy, xy >> 8, Number(rest?.["Z"] ?? 0)].map((byte) => signed(byte, 8) / finePerStep), rotation = rest?.["Rotation"];
  return withResiduals(state, residuals, typeof rotation === "bigint" || Number.isInteger(rotation) ? BigInt(rotation as number) : 0n, step);
}

function withResiduals({ dimensions, pose }: State, [dx = 0, dy = 0, third = 0]: readonly number[], rotation: bigint, step: number): AnyTransform | undefined {
  const x = (pose.x + dx) * step, y = (pose.y + dy) * step;
  if (dimensions === 3) return { x, y, z: (pose.z + third) * step, rotation: rotation ? fineRotationOf(rotation) : rotationOf(pose.turn) };
  return dimensions === 2 ? { x, y, angle: signed(pose.turn, 16) * angleStep + third * angleStep } : undefined;
}

export function fineRotationOf(code: bigint): Quat {
  const ratios = [2n, 22n, 42n].map((shift) => Number(BigInt.asIntN(20, code >> shift)));
  return fromRatios(quatOf(ratios, Number(code & 3n), ratioOne), (code >> 62n) & 1n ? -1 : 1);
}

function fromRatios({ x, y, z, w }: Quat, sign: number): Quat {
  const length = sign * Math.sqrt(x * x + y * y + z * z + w * w);
  return { x: x / length + 0, y: y / length + 0, z: z / length + 0, w: w / length + 0 };
}

/** Returns the server's snapshot of a state, with the residuals of a report. */
export function withAnswer(schema: Schema, server: Snapshot, state: State, answer: Answer): Snapshot {
  if (state.isPrivate && answer.isRounded) return server; // its own components have them
  const components = answer.fieldResiduals.size > 0 ? new Map(server.components) : undefined;
  for (const [id, residuals] of answer.fieldResiduals) {
    const type = schema.componentOf(id), { name, shape } = schema.memberOf(id), fields = components?.get(type.name);
    const encoded = encodedField(state.values, id) ?? encode(schema.memberOf(id), undefined);
    if (fields) components?.set(type.name, { ...fields, [name]: decode(shape, encoded, residuals) });
  }
  return { ...server, local: withResiduals(state, answer.residuals, answer.fineRotation, schema.positionStep), components: components ?? server.components };
}

/** Rounds a snapshot as the server rounds an entity with Predicted at the end of each tick. Only the components that differ from a base are looked at. */
export function roundSnapshot(schema: Schema, snapshot: Snapshot, base: Snapshot): Snapshot {
  const components = new Map(snapshot.components);
  for (const type of schema.components) {
    const fields = components.get(type.name);
    if (fields && fields !== base.components.get(type.name) && isFixed(type.shape)) components.set(type.name, decode(type.shape, encode(type, fields)) as Fields);
  }
  return { ...snapshot, local: snapshot.local && roundTransform(snapshot.local, schema.positionStep), components };
}

/** The server does not round a component that sends a slice, a map, a pointer or a time. */
function isFixed(shape: Shape): boolean {
  if (shape.kind === "struct") return shape.members.every((member) => isFixed(member.shape));
  if (shape.kind === "list" || shape.kind === "bytes") return shape.length !== undefined && (shape.kind === "bytes" || isFixed(shape.element));
  return shape.kind !== "map" && shape.kind !== "pointer" && shape.kind !== "time" && shape.kind !== "any";
}

function roundTransform(t: AnyTransform, step: number): AnyTransform {
  const round = (coordinate: number) => {
    const exact = coordinate * (1 / step), steps = roundEven(exact);
    return (steps + clamp(roundEven((exact - steps) * finePerStep), -127, 127) / finePerStep) * step;
  };
  const x = round(t.x), y = round(t.y);
  if (is3D(t)) return { x, y, z: round(t.z), rotation: roundRotation(t.rotation) };
  return { x, y, angle: signed(roundEven(t.angle * (65536 / (2 * Math.PI))), 16) * angleStep };
}

function roundRotation(rotation: Quat): Quat {
  const { x, y, z, w } = unit(rotation), most = Math.max(...[w, x, y, z].map(Math.abs));
  const ratios = [w, x, y, z].map((part) => roundEven((part / most) * ratioOne)), largest = ratios.find((ratio) => Math.abs(ratio) === ratioOne) ?? 1;
  return fromRatios(quatOf(ratios.slice(1), 0, ratios[0]!), Math.sign(largest));
}
