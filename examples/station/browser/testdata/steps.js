// Runs the page's step function on each state that step_test.go sends, and prints the states that result.
import { readFileSync } from "node:fs";
import { predictTick } from "./step.js";

function run({ Before, Walls, Player, Input, Commands }) {
  const all = Before.map((state) => ({
    state,
    get transform() { return { x: state.X, y: state.Y, angle: state.Angle }; },
    get parent() { return find(state.Parent); },
    get children() { return all.filter((e) => e.state.Parent === state.ID); },
    has: (name) => name in state.Components,
    get: (name) => state.Components[name],
  }));
  const find = (id) => all.find((e) => e.state.ID === id);
  const edit = (entity) => ({
    entity,
    setParent(parent) { entity.state.Parent = parent.state.ID; return this; },
    set(name, fields) { Object.assign(entity.get(name), fields); return this; },
    place(to) {
      const { x, y, angle } = { ...entity.transform, ...to };
      Object.assign(entity.state, { X: x, Y: y, Angle: angle });
      return this;
    },
  });
  const me = find(Player), ground = me.parent.has("Grid") ? me.parent : me.parent.parent;
  predictTick({
    dt: 1 / 30, edit, player: edit(me), input: () => Input, commands: (name) => Commands[name] ?? [],
    world: { get: find, with: (name) => all.filter((e) => e.has(name)) },
  }, {
    at: (parent, x, y) => Number(parent === ground && Walls.some((cell) => cell.X === Math.floor(x) && cell.Y === Math.floor(y))),
  });
  return Before;
}

console.log(JSON.stringify(JSON.parse(readFileSync(0, "utf8")).map(run)));
