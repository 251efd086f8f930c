// This asks the server for frames, and ties the page's parts together.

import { byId, duration, setText, speed } from "./dom.js";
import { MapView } from "./map.js";
import * as panels from "./panels.js";
import { Plot } from "./plot.js";
import { World, idOf } from "./world.js";

const frameInterval = 100, rosterInterval = 1000, retryInterval = 1000, requestTimeout = 20000; // ms

const world = new World();
const selected = { client: 0, entity: "" };
const plots = [
  new Plot(byId("phases"), "phases", duration),
  new Plot(byId("systems"), "systems", duration),
  new Plot(byId("bytes"), "components", speed),
  new Plot(byId("events"), "events", speed),
];
const map = new MapView(world, {
  picked: (mark) => {
    // A click on a player chooses its client too, unless there is one to ask about it.
    const client = selected.client || (mark && world.players.get(mark.index)?.id) || 0;
    select({ client, entity: mark ? idOf(mark) : "" });
  },
  panned: () => setFollowing(false),
});

let paused = false;
let asked = false; // for one frame while paused, after a selection
let loaded = false; // the whole map of this spell has come
let fitted = false;
let rosterDue = 0;

// The address holds the selection, so that it can be shared. A token in it is moved out of sight.
function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B"));
  if (/^[!-~]+$/.test(given.get("token") ?? "")) {
    sessionStorage.setItem("token", given.get("token"));
    byId("login").close();
  }
  const matching = (name, pattern) => pattern.exec(given.get(name) ?? "")?.[0];
  select({ client: Number(matching("client", /^\d{1,9}$/) ?? 0), entity: matching("entity", /^\d{1,9}v\d{1,9}$/) ?? "" });
}

function select(choice) {
  Object.assign(selected, choice);
  asked = true;
  map.entity = parseInt(selected.entity) || 0;
  const hash = new URLSearchParams(Object.entries(selected).filter(([, value]) => value)).toString();
  history.replaceState(null, "", hash ? `#${hash}` : location.pathname);
  panels.showClients(world, selected.client);
  map.redraw(false);
}

function selectEntity(id) {
  select({ entity: id });
  map.reveal(world.marks.get(map.entity));
}

function setFollowing(on) {
  byId("follow").ariaPressed = map.following = on;
  map.redraw(false);
}

function setStatus(text, live) {
  setText(byId("status"), text);
  byId("status").className = live ? "live" : "";
}

function show(frame, { client, entity }) {
  if (frame.spell !== world.spell) loaded = false;
  world.take(frame);
  map.update(frame.client ?? null);
  if (frame.roster || !loaded) survey(frame);
  loaded ||= !frame.loading;
  if (frame.samples?.length > 0 || world.samples.length === 0) plots.forEach((plot) => plot.update(world.samples));
  panels.showFigures(frame, world);
  panels.showClient(frame.client, client, world);
  panels.showEntity(frame.entity, entity, frame.client, world);
  if (!paused) setStatus(loaded ? `live · ${frame.addr}` : "loading the map", true);
}

function survey(frame) {
  const spaces = world.spaces();
  if (spaces.length > 0 && (!fitted || !spaces.some(([index]) => index === map.space))) {
    map.space = spaces[0][0];
    map.fit();
    fitted = loaded || !frame.loading;
  }
  map.survey();
  panels.showSpaces(world, spaces, map.space);
  panels.showClients(world, selected.client);
  panels.showKinds(world);
}

async function poll() {
  const choice = { ...selected }, query = new URLSearchParams({ ...world.holdings(), ...choice });
  if (performance.now() >= rosterDue) {
    query.set("roster", "");
    rosterDue = performance.now() + rosterInterval;
  }
  const token = sessionStorage.getItem("token");
  const response = await fetch(`frame?${query}`, {
    headers: token ? { Authorization: `Bearer ${token}` } : {},
    signal: AbortSignal.timeout(requestTimeout),
  }).catch(() => { throw new Error("no answer from the server"); });
  if (response.status === 401) byId("login").showModal();
  if (!response.ok) throw new Error((await response.text()).trim());
  show(await response.json(), choice);
}

// A hidden tab asks for nothing, so the server soon stops measuring.
async function run() {
  for (;;) {
    let next = performance.now() + frameInterval;
    if ((!paused || asked) && !document.hidden && !byId("login").open) {
      asked = false;
      await poll().catch((error) => {
        setStatus(error.message, false);
        next += retryInterval;
      });
    }
    await new Promise((wake) => setTimeout(wake, next - performance.now()));
  }
}

document.addEventListener("click", (event) => {
  const { client, entity, kind } = event.target.closest("[data-client], [data-entity], [data-kind]")?.dataset ?? {};
  if (client) {
    select({ client: Number(client) === selected.client ? 0 : Number(client) });
    map.reveal(world.marks.get(world.clients.find((c) => c.id === selected.client)?.entity));
  } else if (entity) {
    event.preventDefault();
    selectEntity(entity);
  } else if (kind) {
    if (!world.hidden.delete(kind)) world.hidden.add(kind);
    panels.showKinds(world);
    map.redraw(true);
  }
});

byId("goto").onchange = ({ target }) => {
  const [id, index, generation] = /^(\d{1,9})(v\d{1,9})?$/.exec(target.value.trim()) ?? [];
  if (id) selectEntity(generation ? id : `${index}v${world.marks.get(Number(index))?.generation ?? 1}`);
  target.setCustomValidity(id || !target.value ? "" : "An id looks like 12v1, or just 12.");
  target.reportValidity();
};
byId("pause").onclick = ({ target }) => {
  target.ariaPressed = paused = !paused;
  if (paused) setStatus("paused", false);
};
byId("chunks").onclick = ({ target }) => {
  target.ariaPressed = map.showChunks = !map.showChunks;
  map.redraw(true);
};
byId("fit").onclick = byId("space").onchange = () => {
  map.space = Number(byId("space").value);
  setFollowing(false);
  map.fit();
};
byId("follow").onclick = () => setFollowing(!map.following);
byId("drop-client").onclick = () => select({ client: 0 });
byId("filter").oninput = byId("order").onchange = () => panels.showClients(world, selected.client);
byId("login").onsubmit = () => sessionStorage.setItem("token", byId("token").value.trim());
window.onhashchange = readAddress;

readAddress();
run();
