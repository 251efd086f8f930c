// This lists a host's rooms, each with a link to its own page. Text from the game only ever reaches textContent.

/**
 * @typedef {object} Room
 * @property {string} name
 * @property {Record<string, string>} [tags]
 * @property {string[]} [notes]
 * @property {number} seats
 * @property {number} sessions
 * @property {number} reserved
 * @property {number} entities
 * @property {number} ticks
 * @property {number} tick_ms
 */
/** @typedef {{addr: string, max_rooms: number, busy: number, draining: boolean, rooms: Room[]}} List */

const pollInterval = 1000, requestTimeout = 5000; // ms

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 */
function element(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page has no ${id}`);
  return found;
}

const table = element("rooms", HTMLTableSectionElement), statusLine = element("status", HTMLElement), none = element("none", HTMLElement);
const filter = element("filter", HTMLInputElement), order = element("order", HTMLSelectElement);
const login = element("login", HTMLDialogElement), tokenInput = element("token", HTMLInputElement);

/** @type {Room[]} */
let rooms = [];
/** @type {Map<string, number>} The ticks a second of each room, between the last two answers. */
let rates = new Map();
let answeredAt = 0;

/**
 * setText leaves equal text alone, so that it can be selected and copied while the page runs.
 * @param {Element} node
 * @param {string | number} text
 */
function setText(node, text) {
  if (node.textContent !== String(text)) node.textContent = String(text);
}

/** @param {Room} room */
const tagsOf = (room) => Object.entries(room.tags ?? {}).map(([key, value]) => `${key}=${value}`).join(", ");

/**
 * @param {HTMLTableRowElement} row
 * @param {Room} room
 */
function showRoom(row, room) {
  const link = row.querySelector("a") ?? row.insertCell().appendChild(document.createElement("a"));
  link.href = `room/${encodeURIComponent(room.name)}/`;
  setText(link, room.name);
  const figures = [room.sessions, room.reserved, room.seats, room.entities, room.tick_ms.toFixed(2), rates.get(room.name)?.toFixed(0) ?? ""];
  [...figures, room.notes?.join(", ") ?? "", tagsOf(room)].forEach((text, i) => setText(row.cells[i + 1] ?? row.insertCell(), text));
}

// showRooms reuses the rows, so that no update comes between a press and its click.
function showRooms() {
  const wanted = filter.value.trim().toLowerCase(), key = order.value;
  const shown = rooms.filter((room) => `${room.name} ${tagsOf(room)}`.toLowerCase().includes(wanted));
  if (key === "sessions" || key === "entities" || key === "tick_ms") shown.sort((a, b) => b[key] - a[key]);
  while (table.rows.length > shown.length) table.deleteRow(-1);
  shown.forEach((room, i) => showRoom(table.rows[i] ?? table.insertRow(), room));
  none.hidden = shown.length > 0;
  setText(none, rooms.length > 0 ? "No room matches." : "No room is open.");
}

/** @param {List} list */
function show(list) {
  const now = performance.now(), before = new Map(rooms.map((room) => [room.name, room.ticks]));
  rates = new Map();
  for (const room of list.rooms) {
    const ticks = room.ticks - (before.get(room.name) ?? Infinity);
    if (ticks >= 0) rates.set(room.name, (1000 * ticks) / (now - answeredAt));
  }
  [rooms, answeredAt] = [list.rooms, now];
  const clients = rooms.reduce((sum, room) => sum + room.sessions, 0);
  setText(element("totals", HTMLElement), `rooms ${rooms.length} of ${list.max_rooms} · clients ${clients} · pool ${Math.round(100 * list.busy)}% busy`);
  setText(statusLine, `${list.draining ? "draining" : "live"} · ${list.addr}`);
  statusLine.className = "live";
  showRooms();
}

async function poll() {
  const token = sessionStorage.getItem("token");
  const response = await fetch("rooms", {
    headers: token ? { Authorization: `Bearer ${token}` } : {},
    signal: AbortSignal.timeout(requestTimeout),
  }).catch(() => { throw new Error("no answer from the host"); });
  if (response.status === 401 && !login.open) {
    setText(element("login-error", HTMLElement), token ? "That token is wrong." : "");
    login.showModal();
  }
  if (!response.ok) throw new Error((await response.text()).trim());
  show(await response.json());
}

async function pollForEver() {
  try {
    if (!document.hidden && !login.open) await poll();
  } catch (error) {
    setText(statusLine, error instanceof Error ? error.message : String(error));
    statusLine.className = "";
  }
  setTimeout(pollForEver, pollInterval);
}

// A token in the address is moved out of sight, to where the rooms' own pages look for it too.
function takeToken() {
  const given = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get("token") ?? "";
  if (!/^[!-~]+$/.test(given)) return;
  sessionStorage.setItem("token", given);
  history.replaceState(null, "", location.pathname + location.search);
  login.close();
}

login.addEventListener("submit", () => sessionStorage.setItem("token", tokenInput.value.trim()));
filter.addEventListener("input", showRooms);
order.addEventListener("change", showRooms);
addEventListener("hashchange", takeToken);
takeToken();
void pollForEver();
