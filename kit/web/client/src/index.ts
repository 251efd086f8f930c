export type { Carrier, CarrierEvents, CarrierKind, OpenCarrier } from "./carrier/carrier.js";
export { Client } from "./client.js";
export type { Unsubscribe } from "./emitter.js";
export { TickwireError, type ErrorCode } from "./errors.js";
export { apply, apply3, axisAngle, multiply, unapply, unapply3 } from "./geometry.js";
export type { Quat, Transform, Transform3, Vec2, Vec3 } from "./geometry.js";
export type { ClientEvents, ClientOptions, Redirect, Stats, Status } from "./options.js";
export type { Description } from "./schema/description.js";
export type { AnyGame, Edit, Entity, EntityId, GameTypes, Int64, Step, View, World } from "./types.js";
