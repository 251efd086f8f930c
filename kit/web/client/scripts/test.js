// Compiles test/NAME.test.ts and runs it in this process. With no name it runs the tests that need no Go server.
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

const names = process.argv[2] ? [process.argv[2]] : ["vectors", "units"];
const outfile = `node_modules/.cache/tests/${names.join("-")}.mjs`;
await build({
  stdin: { contents: names.map((name) => `import "./test/${name}.test.ts";`).join("\n"), resolveDir: process.cwd() },
  bundle: true, packages: "external", platform: "node", format: "esm", target: "es2022", sourcemap: "inline", ignoreAnnotations: true, absWorkingDir: process.cwd(), outfile,
});
process.setSourceMapsEnabled(true);
await import(`../${outfile}`);
