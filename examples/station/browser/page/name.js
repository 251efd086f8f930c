// The name of a player on a server without accounts. One that they choose goes in the address, so that a reload keeps it.
import { pick } from "./art/paint.js";
import { byId, element } from "./dom.js";

const maxCharacters = 24;

/** The handshake can't carry quotes, backslashes, control characters or two dots in a row. @param {string} name */
const allowedPartOf = (name) => [...name.replaceAll(/["\\\p{C}]/gu, "").replaceAll(/\.+/g, ".").trim()].slice(0, maxCharacters).join("");

/** Returns the name in the address, or makes one up. Entering another joins again under that. */
export function chooseName() {
  const field = byId("name", HTMLInputElement), address = new URL(location.href);
  const job = pick(["Pilot", "Cadet", "Medic", "Botanist", "Engineer", "Cook"], Math.floor(Math.random() * 60));
  const name = allowedPartOf(address.searchParams.get("name") ?? "") || `${job} ${10 + Math.floor(Math.random() * 90)}`;
  field.value = name;
  field.addEventListener("keydown", ({ key }) => key === "Escape" && field.blur());
  field.addEventListener("blur", () => (field.value = name));
  element("rename").addEventListener("submit", (event) => {
    event.preventDefault();
    address.searchParams.set("name", field.value);
    location.replace(address);
  });
  return name;
}
