import { utf8 } from "../bytes.js";
import { invalid } from "../errors.js";

const maxUserInfo = 255, maxField = 126;

const isAllowed = (field: string) => field !== "" && utf8(field).length <= maxField && !/["\\\p{Cc}]|\.\./u.test(field);

/** Writes settings as `\key\value`, in order of key, and leaves out the empty ones. */
export function formatUserInfo(settings: Readonly<Record<string, string | undefined>>): Uint8Array {
  let text = "";
  for (const key of Object.keys(settings).toSorted()) {
    const value = settings[key];
    if (!value) continue;
    // The message leaves out the value, which may be a password.
    if (!isAllowed(key) || !isAllowed(value)) invalid(`"${key}" and its value must each have 1 to ${maxField} bytes, without quotes, backslashes, ".." or control characters`);
    text += `\\${key}\\${value}`;
  }
  const info = utf8(text);
  return info.length <= maxUserInfo ? info : invalid(`the name, password, room and user info take ${info.length} bytes, and the limit is ${maxUserInfo}`);
}
