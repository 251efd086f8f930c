// Short names for the client's types, as this game uses them.
import type * as tickwire from "@tickwire/client";
import type { Game } from "./game.js";

export type Client = tickwire.Client<Game>;
export type Entity = tickwire.Entity<Game>;
export type Step = tickwire.Step<Game>;
export type Edit = tickwire.Edit<Game>;
export type Shuttle = Game["components"]["Shuttle"];
export type Prompt = Game["serverEvents"]["login.Prompt"];

/** What things stand on: a grid or a map, or undefined for the default space. */
export type Ground = Entity | undefined;
export type Point = { readonly x: number; readonly y: number };
export type Pose = Point & { readonly angle: number };
export type Pen = CanvasRenderingContext2D;
