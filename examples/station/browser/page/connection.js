// Says what is happening while the page is not connected. The client resumes and reconnects by itself.
/** @import { Client } from "./types.js" */
import { element, setText } from "./dom.js";

/** After these, a client that has never been connected tries again, in retryDelay milliseconds. */
const passingCauses = new Set(["no-answer", "timeout", "reset", "shutdown", "draining", "server-full"]), retryDelay = 2000;

/** @param {string} text or "" for none */
function announce(text, canRejoin = false) {
  setText("status", text);
  element("banner").hidden = text === "";
  element("rejoin").hidden = !canRejoin;
  document.body.classList.toggle("offline", text !== "");
}

/** @param {Client} client */
export function stayConnected(client) {
  const join = () => client.connect().catch(() => {}); // the listener for "disconnect" is given the same error
  let hasPlayed = false;
  client.on("status", (status) => {
    hasPlayed ||= status === "connected";
    if (status === "connected") announce("");
    if (status === "interrupted" || status === "reconnecting") announce("Connection lost. Reconnecting…");
  });
  client.on("disconnect", ({ code, message }) => {
    if (client.status !== "closed" || code === "closed") return;
    if (code === "version" && hasPlayed) {
      location.reload(); // the server has come back as another build
    } else if (passingCauses.has(code)) {
      announce(`Can't join: ${message}. Trying again…`);
      setTimeout(join, retryDelay);
    } else {
      announce(`Disconnected: ${message}`, true);
    }
  });
  element("rejoin").addEventListener("click", () => location.reload());
  // Leaving with a goodbye spares the others a figure that stands there until its session times out.
  addEventListener("pagehide", () => client.close());
  addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
  void join();
}
