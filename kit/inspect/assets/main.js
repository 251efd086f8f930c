// This asks the server for frames, and ties the page's parts together.

import { byId, duration, setText, speed } from "./dom.js";
import { MapView } from "./map.js";
import * as panels from "./panels.js";
import { Plot } from "./plot.js";
import { World } from "./world.js";

const frameInterval = 100, rosterInterval = 1000, retryInterval = 1000, requestTimeout = 20000; // ms
const stallTime = 1500; // ms without an answer, after which the page stops calling itself live

const world = new World();
// The run is that of the server in which the ids were chosen. In any other, they would name strangers.
const selected = { client: 0, entity: "", run: "" };
const plots = [
  new Plot(byId("phases"), "phases", duration),
  new Plot(byId("systems"), "systems", duration),
  new Plot(byId("bytes"), "components", speed),
  new Plot(byId("events"), "events", speed),
];
const map = new MapView(world, {
  picked: (mark) => {
    // A click on a player chooses its client too, unless there is one to ask about it.
    const client = selected.client || (mark && world.players.get(mark.id)?.id) || 0;
    select({ client, entity: mark?.id ?? "" });
  },
  panned: () => setFollowing(false),
});

let paused = false;
let asked = false; // for a frame while paused: after a selection, or to complete the map
let failing = false; // the last request did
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
  setSelection({
    client: Number(matching("client", /^\d{1,9}$/) ?? 0),
    entity: matching("entity", /^\d{1,9}v\d{1,9}$/) ?? "",
    run: matching("run", /^\w{1,32}$/) ?? world.run,
  });
  map.reveal(world.markOf(map.entity));
}

function addressOf(selection) {
  const fields = selection.client || selection.entity ? Object.entries(selection).filter(([, value]) => value) : [];
  return location.pathname + location.search + (fields.length > 0 ? `#${new URLSearchParams(fields)}` : "");
}

// setSelection changes the selection within the browser's present entry of history.
function setSelection(choice) {
  Object.assign(selected, choice);
  asked = true;
  const ours = selected.run === world.run;
  map.entity = ours ? selected.entity : "";
  history.replaceState(null, "", addressOf(selected));
  panels.showClients(world, ours ? selected.client : 0);
  map.redraw(false);
}

// select is for the user's own choices, each of which Back undoes.
function select(choice) {
  const address = addressOf({ ...selected, ...choice });
  if (address !== addressOf(selected)) history.pushState(null, "", address);
  byId("notice").hidden = true;
  setSelection(choice);
}

function selectEntity(id) {
  select({ entity: id });
  map.reveal(world.markOf(id));
}

// adoptRun ties the selection to the server's present run, and drops one that was made in another.
function adoptRun() {
  const outdated = selected.run && (selected.client || selected.entity);
  if (outdated) {
    byId("notice").hidden = false;
    setFollowing(false);
  }
  setSelection(outdated ? { client: 0, entity: "", run: world.run } : { run: world.run });
}

function setFollowing(on) {
  byId("follow").ariaPressed = map.following = on;
  map.redraw(false);
}

function setStatus(text, live) {
  setText(byId("status"), text);
  byId("status").className = live ? "live" : "";
}

function show(frame, choice) {
  if (frame.spell !== world.spell) loaded = false;
  if (frame.run !== world.run) fitted = false;
  const due = world.take(frame), wasLoaded = loaded;
  if (selected.run !== world.run) adoptRun();
  asked ||= world.loading;
  loaded ||= due && !world.loading;
  if (paused) setStatus("paused", false);
  else setStatus(loaded ? `live · ${frame.addr}` : "loading the map", true);
  if (!due) return;

  const { client, entity } = !choice.run || choice.run === world.run ? choice : selected;
  map.update(frame.client ?? null);
  if (frame.roster || !wasLoaded) survey();
  if (frame.samples?.length > 0 || !wasLoaded) plots.forEach((plot) => plot.update(world.samples));
  panels.showFigures(frame, world);
  panels.showClient(frame.client, client, world);
  panels.showEntity(frame.entity, entity, frame.client, world);
}

function survey() {
  const spaces = world.spaces();
  if (spaces.length > 0 && (!fitted || !spaces.some(([index]) => index === map.space))) {
    map.space = spaces[0][0];
    map.fit();
    fitted = loaded;
  }
  map.survey();
  panels.showSpaces(world, spaces, map.space);
  panels.showClients(world, selected.client);
  panels.showKinds(world);
}

async function poll() {
  const choice = { ...selected }, query = new URLSearchParams({ ...world.received, ...choice });
  // A frame that is fetched during a pause stays on the screen, so it must be complete.
  if (paused || performance.now() >= rosterDue) {
    query.set("roster", "");
    rosterDue = performance.now() + rosterInterval;
  }
  const token = sessionStorage.getItem("token");
  const response = await fetch(`frame?${query}`, {
    headers: token ? { Authorization: `Bearer ${token}` } : {},
    signal: AbortSignal.timeout(requestTimeout),
  }).catch(() => { throw new Error("no answer from the server"); });
  if (response.status === 401) askForToken(Boolean(token));
  if (!response.ok) throw new Error((await response.text()).trim());
  show(await response.json(), choice);
}

function askForToken(wasWrong) {
  sessionStorage.removeItem("token");
  byId("token").value = "";
  setText(byId("login-error"), wasWrong ? "That token is wrong." : "");
  byId("login").showModal();
}

// A hidden tab asks for nothing, so the server soon stops measuring.
async function run() {
  for (;;) {
    let next = performance.now() + frameInterval;
    if ((!paused || asked) && !document.hidden && !byId("login").open) {
      asked = false;
      const stall = setTimeout(() => {
        if (!failing) setStatus("the server is not answering", false);
      }, stallTime);
      try {
        await poll();
        failing = false;
      } catch (error) {
        setStatus(error.message, false);
        failing = asked = true;
        next += retryInterval;
      }
      clearTimeout(stall);
    }
    await new Promise((wake) => setTimeout(wake, next - performance.now()));
  }
}

document.addEventListener("click", (event) => {
  const { client, entity, kind } = event.target.closest("[data-client], [data-entity], [data-kind]")?.dataset ?? {};
  if (client) {
    select({ client: Number(client) === selected.client ? 0 : Number(client) });
    map.reveal(world.markOf(world.clients.find((c) => c.id === selected.client)?.entity));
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
  if (!failing) setStatus(paused ? "paused" : "connecting", false);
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
byId("login").onsubmit = () => {
  sessionStorage.setItem("token", byId("token").value.trim());
  byId("token").value = "";
};
byId("notice").onclick = () => { byId("notice").hidden = true; };
window.onpopstate = readAddress;

readAddress();
run();
