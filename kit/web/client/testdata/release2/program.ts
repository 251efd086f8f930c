// This folder stands for a page of the second release: its generated game.d.ts and schema.json, and a program that uses them.
// TestPackage type-checks it against each later client. Never edit or regenerate it.
import { Client, TickwireError, type EntityId } from "@tickwire/client";
import WebSocket from "ws";
import type { Game } from "./game.js";
import schema from "./schema.json" with { type: "json" };

const client = new Client<Game>({ url: process.argv[2]!, name: "node", schema, WebSocket });
client.predict((step) => step.player.place({ x: step.player.transform.x + step.input("Move").X * 0.13 }));
const said = new Promise<{ Who: EntityId | null; Text: string }>((resolve) => client.onEvent("Said", resolve));
await client.connect();

client.setInput("Move", { X: 1 });
await new Promise<void>((resolve) => client.on("move", (entity) => entity.transform.x > 1 && resolve()));
client.send("Say", { Text: "hello" });
const { Who, Text } = await said;
const reply = await client.ask("Echo", { Value: { Tree: { Branches: [{}] }, Set: new Map([[{ X: 1 }, {}]]) } });
const refusal = await client.ask("Echo", { Refuse: "no" }).catch((error: unknown) => error instanceof TickwireError && error.code);
console.log(client.world.get(Who)?.get("Player")?.Name, Text, reply.Map.size, refusal, client.carrier, client.stats.predictedTicks > 0);
client.close();

export function mistakes(): void {
  // @ts-expect-error: that event goes the other way
  client.send("Said", {});
  // @ts-expect-error: the text is a string
  client.send("Say", { Text: 1 });
  // @ts-expect-error: a tree has no such field
  void client.ask("Echo", { Value: { Tree: { Branches: [{ Leaves: 1 }] } } });
  // @ts-expect-error: there is no such component
  client.player?.get("Dor");
  // @ts-expect-error: a door has no such field
  client.onChange("Door", (_, door) => door?.Locked);
  // @ts-expect-error: it may be a bigint
  Math.abs(reply.Int64);
}
