// The log of what is said, and the field to speak in.
/** @import { Client } from "./types.js" */
import { attempt } from "./actions.js";
import { suitOf } from "./art/crew.js";
import { byId, create, element } from "./dom.js";

const maxLines = 50;
/** The limit in the tag of the game's Say. */
const maxBytes = 256;
/** On a server with accounts, these lines ask the login for something, and are not said. */
const accountActions = new Map([["/quit", "quit"], ["/password", "change_password"], ["/delete", "delete_character"]]);

export class Chat {
  #field = byId("say", HTMLInputElement);
  #log = element("log");

  /** @param {Client} client @param {() => boolean} hasAccount */
  constructor(client, hasAccount) {
    client.onEvent("Said", ({ Name, Text }) => this.#add(Text, Name));
    element("chat").addEventListener("submit", (event) => {
      event.preventDefault();
      const text = this.#field.value.trim(), action = hasAccount() && accountActions.get(text);
      if (new TextEncoder().encode(text).length > maxBytes) return this.note("That is too long to say in one line.");
      const failure = text && attempt(() => (action ? client.send("login.Request", { Action: action }) : client.send("Say", { Text: text })));
      if (failure) return this.note(`That was not sent: ${failure.message}.`);
      this.#field.value = "";
      return this.#field.blur();
    });
    this.#field.addEventListener("keydown", ({ key }) => key === "Escape" && this.#field.blur());
  }

  open() {
    this.#field.focus();
  }

  /** Adds a line that is the page's own. @param {string} text */
  note(text) {
    this.#add(text);
  }

  /** @param {string} text @param {string} [speaker] */
  #add(text, speaker) {
    const line = create("li");
    if (speaker === undefined) {
      line.className = "note";
    } else {
      const name = create("bdi", speaker);
      name.style.color = suitOf(speaker);
      line.append(name, " ");
    }
    line.append(create("span", text));
    this.#log.append(line);
    if (this.#log.childElementCount > maxLines) this.#log.firstElementChild?.remove();
    this.#log.scrollTop = this.#log.scrollHeight;
  }
}
