// Shows the questions of a server with accounts. A server without them asks none.
/** @import { Client } from "./types.js" */
import { attempt } from "./actions.js";
import { byId, element, setText } from "./dom.js";

/** @param {Client} client @param {{prompted: () => void, notice: (text: string) => void}} hooks */
export function answerLogin(client, { prompted, notice }) {
  const form = element("login"), field = byId("answer", HTMLInputElement);
  let serial = 0;
  client.on("connect", () => attempt(() => client.send("login.Request", { Action: "join" })));
  client.on("disconnect", () => {
    form.hidden = true;
    field.value = "";
  });
  client.onEvent("login.Refusal", ({ Reason }) => notice(Reason));
  client.onEvent("login.Prompt", (prompt) => {
    prompted();
    serial = prompt.Serial;
    form.hidden = prompt.State === "playing";
    if (form.hidden) {
      field.blur();
      if (prompt.Notice) notice(prompt.Notice);
      return;
    }
    setText("notice", prompt.Notice);
    setText("question", prompt.Text);
    field.type = prompt.Secret ? "password" : "text";
    field.value = "";
    field.readOnly = false;
    field.focus();
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (field.readOnly) return;
    const failure = attempt(() => client.send("login.Reply", { Serial: serial, Text: field.value }));
    if (failure) setText("notice", failure.message);
    else field.readOnly = true; // until the next question
  });
}
