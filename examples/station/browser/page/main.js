// The station in a browser. This file joins the parts.
//
//   playing    connection, login, name; controls, actions
//   predicting step, rules, collision, vectors, tiles
//   drawing    frames, scene, camera, labels; scenery, chunkpainter, fittings; sprites, art/
//   the panels chat, inventory, meters; dom
/** @import { Game } from "./game.js" */
/** @import { Description } from "./tickwire.js" */
import { Actions } from "./actions.js";
import { Chat } from "./chat.js";
import { stayConnected } from "./connection.js";
import { Controls } from "./controls.js";
import { byId, element, setText } from "./dom.js";
import { Fittings } from "./fittings.js";
import { runFrames } from "./frames.js";
import { Inventory } from "./inventory.js";
import { answerLogin } from "./login.js";
import { Meters } from "./meters.js";
import { chooseName } from "./name.js";
import { Scene } from "./scene.js";
import { predictTick } from "./step.js";
import { Client } from "./tickwire.js";
import { Tiles } from "./tiles.js";

/** @type {{title: string, schema: Description}} */
const server = await (await fetch("station.json")).json();
document.title = server.title;
setText("title", server.title);

// The scheme ws asks for WebSocket alone. With http, the client tries WebTransport first.
const url = new URL("play", location.href);
if (new URLSearchParams(location.search).get("carrier") === "websocket") url.protocol = url.protocol.replace("http", "ws");

/** The tests reach it by importing this module, and so can you in the browser's console. @type {Client<Game>} */
export const client = new Client({ url: url.href, name: chooseName(), schema: server.schema, reconnect: true });

const layout = { floors: new Tiles(client, "Terrain"), walls: new Tiles(client, "Structure"), fittings: new Fittings(client) };
client.predict((step) => predictTick(step, layout.walls));

const scene = new Scene(byId("station", HTMLCanvasElement), client, layout);
const actions = new Actions(client, layout.walls);
const inventory = new Inventory((item) => actions.drop(item));
const chat = new Chat(client, () => actions.hasAccount);
const meters = new Meters(client);
const controls = new Controls({
  turn: () => actions.walk(controls.direction()),
  use: () => actions.use(),
  drop: () => actions.drop(inventory.newest()),
  chat: () => chat.open(),
});

client.onEvent("Said", ({ Speaker, Text }) => {
  const speaker = client.world.get(Speaker);
  if (speaker) scene.labels.say(speaker, Text);
});
client.on("error", reportError);
answerLogin(client, {
  prompted() {
    actions.hasAccount = true;
    element("rename").hidden = true;
  },
  notice: (text) => chat.note(text),
});

runFrames((now, density) => {
  actions.walk(controls.direction());
  client.update();
  const offer = actions.offer();
  scene.draw(now, density, offer);
  inventory.update(client.player);
  meters.update(now);
  element("use").classList.toggle("ready", offer !== undefined);
});
stayConnected(client);
