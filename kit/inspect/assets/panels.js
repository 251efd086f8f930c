// The panels round the map. Each function brings one up to date.

import { byId, duration, fill, fillFigures, make, setText, speed, whole } from "./dom.js";
import { sum } from "./plot.js";

// The search box finds the clients past these, and the map the prototypes.
const maxRows = 300;
const maxOwedLinks = 4;

export function showFigures(frame, world) {
  const recent = world.samples.slice(-4), ticks = sum(recent.map((s) => s.ticks));
  const measured = (text) => (recent.length > 0 ? text() : "…");
  fillFigures(byId("figures"), [
    ["tick", whole(frame.tick)],
    ["ticks a second", measured(() => `${(ticks / sum(recent.map((s) => s.seconds))).toFixed(1)} of ${frame.tickRate}`)],
    ["mean tick", measured(() => duration(sum(recent.map((s) => sum(Object.values(s.phases)))) / recent.length))],
    ["slowest tick", measured(() => duration(Math.max(...recent.map((s) => s.slowest))))],
    ["entities", whole(frame.entities)],
    ["clients", whole(frame.sessions) + (frame.joining > 0 ? ` (${whole(frame.joining)} joining)` : "")],
    ["served", frame.updateInterval > 1 ? `1 tick in ${frame.updateInterval}: overloaded` : "every tick",
      "While ticks overrun, the server keeps its rate and serves the clients in turn"],
    ["sending", world.sending === null ? "…" : speed(world.sending), "UDP payload to all clients"],
    ["ignored", whole(sum(Object.values(world.drops))),
      ["Datagrams that the transport dropped", ...Object.entries(world.drops).map(([why, n]) => `${why}: ${whole(n)}`)].join("\n")],
  ]);
  byId("figures").classList.toggle("overloaded", frame.updateInterval > 1);
}

// searchable drops the differences that a reader can't see or wouldn't mean: case, and stray spaces.
const searchable = (text) => text.trim().replace(/\s+/g, " ").toLowerCase();

export function showClients(world, selected) {
  const wanted = searchable(byId("filter").value), order = byId("order").value;
  const clients = world.clients.filter((c) => searchable(c.name).includes(wanted));
  if (order !== "id") clients.sort((a, b) => b[order] - a[order]);
  const shown = clients.slice(0, maxRows), all = world.clients.length;
  setText(byId("client-count"), shown.length < all ? `${shown.length} of ${whole(all)}` : whole(all));
  // The last column gives way to what is owed while the list is ordered by that.
  const last = (c) => (order === "owes" ? whole(c.owes) : (c.speed / 1000).toFixed(1));
  setText(byId("last-column"), order === "owes" ? "owed" : "kB/s");
  const create = () => make("button.client", make("bdi"), make("span"), make("span"), make("span"));
  fill(byId("clients"), shown, create, (row, c) => {
    row.dataset.client = c.id;
    row.ariaPressed = c.id === selected;
    row.title = c.name;
    [c.name, c.away ? "away" : c.rtt.toFixed(0), `${c.loss.toFixed(0)}%`, last(c)].forEach((text, i) => setText(row.children[i], text));
  });
}

export function showKinds(world) {
  const kinds = world.layers().sort((a, b) => b.marks.size - a.marks.size).slice(0, maxRows);
  fill(byId("kinds"), kinds, () => make("button.kind", make("i"), make("bdi"), make("span")), (row, kind) => {
    row.dataset.kind = kind.name;
    row.ariaPressed = world.hidden.has(kind.name);
    row.children[0].style.backgroundColor = kind.color;
    setText(row.children[1], kind.name);
    setText(row.children[2], whole(kind.marks.size));
  });
}

export function showSpaces(world, spaces, current) {
  const select = byId("space");
  select.hidden = spaces.length < 2;
  fill(select, [...spaces].sort((a, b) => a[0] - b[0]), () => make("option"), (option, [index, count]) => {
    const mark = world.marks.get(index);
    option.value = index;
    setText(option, `${mark ? `Map ${mark.id}` : "Default space"} (${whole(count)})`);
  });
  if (document.activeElement !== select) select.value = current;
}

function showEither(name, present, hint) {
  byId(name).hidden = !present;
  byId(`no-${name}`).hidden = Boolean(present);
  setText(byId(`no-${name}`), hint);
}

export function showClient(c, selected, world) {
  byId("drop-client").hidden = !selected;
  showEither("client", c, selected ? `Session ${selected} has left.` : "Choose a client to see what it sees, and what it is owed.");
  if (!c) return;
  setText(byId("client-name"), c.name);
  setText(byId("client-note"), [`#${c.id}`, c.addr, c.sealed ? "sealed" : "classic", ...(c.playing ? [] : ["not playing"]), ...(c.away ? ["away"] : [])].join(" · "));
  setText(byId("client-entity"), c.entity ? `${world.markOf(c.entity)?.kind.name ?? ""} ${c.entity}`.trim() : "none");
  setLink(byId("client-entity"), c.entity, world);
  fillFigures(byId("client-figures"), [
    ["sees", whole(c.sees), "Entities in its view"],
    ["owed", whole(c.owes), "Entities whose entry, change or leaving waits to be sent"],
    ["ping", `${c.rtt.toFixed(0)} ms`],
    ["loss in", `${c.loss.toFixed(1)}%`, "Of its recent packets to the server"],
    ["sending", speed(world.clients.find(({ id }) => id === c.id)?.speed ?? 0)],
    ["limit", speed(c.rate), `At ${c.updateRate} updates a second`],
    ["choked", whole(c.choked), "Updates that were held back"],
    ["repaired", whole(c.lostPackets), `Lost, of ${whole(c.packets)} state packets. ${c.resyncs} resyncs; ${whole(c.backlog)} reliable bytes wait.`],
  ]);
  const owed = (c.owed ?? []).map((i) => world.marks.get(i)).filter(Boolean);
  const items = owed.slice(0, maxOwedLinks).map((mark) => [`${mark.kind.name} ${mark.id}`, mark.id]);
  fill(byId("owed"), [[owed.length > 0 ? "Owed:" : "Nothing in its view waits to be sent."], ...items], () => make("a"), (a, [text, id]) => {
    setText(a, text);
    setLink(a, id, world);
  });
}

function setLink(a, entity, world) {
  if (entity) a.href = `#entity=${entity}&run=${world.run}`;
  else a.removeAttribute("href");
  a.dataset.entity = entity || "";
}

export function showEntity(e, selected, client, world) {
  showEither("entity", e, selected ? `Entity ${selected} is not alive.` : "Click the map to see an entity's components. Click again for the one beneath.");
  if (!e) return;
  const owner = world.clients.find((c) => c.id === e.owner);
  setText(byId("entity-name"), e.prototype || "Entity");
  setText(byId("entity-note"), [e.id, `seen by ${e.seenBy}`, ...(owner ? [`owned by ${owner.name}`] : [])].join(" · "));
  const why = byId("why");
  why.className = !client ? "hint" : e.visible ? "sees" : "blind";
  setText(why, client ? `${client.name} ${e.visible ? "sees it" : "does not see it"}: ${e.why}` : "Choose a client to learn why it sees this, or doesn't.");

  const rows = [];
  const flatten = (value, depth) => {
    rows.push({ ...value, depth });
    value.parts?.forEach((part) => flatten(part, depth + 1));
  };
  [...(e.components ?? []), ...e.family].forEach((value) => flatten(value, 0));
  fill(byId("components"), rows, () => make("div", make("bdi.name"), make("a.text"), make("span.net")), (row, value) => {
    const [name, text, note] = row.children;
    row.className = value.depth === 0 ? "value top" : "value";
    row.style.setProperty("--depth", value.depth);
    setText(name, value.name);
    setText(text, value.link ? `${value.text} ${world.markOf(value.text)?.kind.name ?? ""}` : value.text);
    setLink(text, value.link && value.text, world);
    setText(note, value.net ?? "");
  });
}
