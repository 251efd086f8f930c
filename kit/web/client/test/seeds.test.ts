// Go's TestJavaScriptClient, in package replication, runs this and writes a stream on each line of its standard input.
import assert from "node:assert/strict";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { seeded } from "./random.js";
import { checkStream, damageStream, type Stream } from "./stream.js";

test("the games of the property test decode as in Go, and damaged packets cause only errors", async (t) => {
  const total = { clients: 0, packets: 0, worlds: 0, damaged: 0, errors: 0 };
  try {
    for await (const line of createInterface({ input: process.stdin })) {
      const stream = JSON.parse(line) as Stream;
      checkStream(stream);
      total.clients++;
      total.packets += stream.steps.length;
      total.worlds += stream.steps.filter((step) => step.world).length;
      for (const share of [0.02, 0.1, 1]) {
        const { damaged, errors } = damageStream(stream, share, seeded(total.clients));
        total.damaged += damaged;
        total.errors += errors;
      }
    }
  } finally {
    process.stdin.destroy();
    t.diagnostic(JSON.stringify(total));
  }
  assert.ok(total.worlds > 0 && total.errors > 0);
});
