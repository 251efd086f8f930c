// Runs the page's step function on each tick that step_test.go sends, and prints the states that it edited.
import { readFileSync } from "node:fs";
import { predictTick } from "./step.js";

// The server's states at the start of the tick, and the step's edited copies, both by index.
let before, edited;
let all, byID;
const find = (id) => byID.get(id);

class Entity {
  constructor(index) { this.index = index; }
  get state() { return edited[this.index] ?? before[this.index]; }
  get transform() { return { x: this.state.X, y: this.state.Y, angle: this.state.Angle }; }
  get parent() { return find(this.state.Parent); }
  get children() { return all.filter((e) => e.state.Parent === this.state.ID); }
  has(name) { return name in this.state.Components; }
  get(name) { return this.state.Components[name]; }
}

function edit(entity) {
  const change = (fields) => { edited[entity.index] = { ...entity.state, ...fields }; return editor; };
  const editor = {
    entity,
    setParent: (parent) => change({ Parent: parent.state.ID }),
    set: (name, fields) => change({ Components: { ...entity.state.Components, [name]: { ...entity.get(name), ...fields } } }),
    place(to) {
      const { x, y, angle } = { ...entity.transform, ...to };
      return change({ X: x, Y: y, Angle: angle });
    },
  };
  return editor;
}

function runTick({ Changes, Walls, Player, Input, Commands }) {
  for (const [index, state] of Object.entries(Changes)) {
    before[index] = state;
    byID.set(state.ID, all[index] ??= new Entity(Number(index)));
  }
  edited = {};
  const me = find(Player), ground = me.parent.has("Grid") ? me.parent : me.parent.parent;
  predictTick({
    dt: 1 / 30, edit, player: edit(me), input: () => Input, commands: (name) => Commands[name] ?? [],
    world: { get: find, with: (name) => all.filter((e) => e.has(name)) },
  }, {
    at: (parent, x, y) => Number(parent === ground && Walls.some((cell) => cell.X === Math.floor(x) && cell.Y === Math.floor(y))),
  });
  return edited;
}

function runWalk(ticks) {
  before = [];
  all = [];
  byID = new Map();
  return ticks.map(runTick);
}

console.log(JSON.stringify(JSON.parse(readFileSync(0, "utf8")).map(runWalk)));
