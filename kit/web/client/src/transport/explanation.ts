import { numberedCauses, TickwireError, type ErrorCode } from "../errors.js";

/** Reads why a server refused or ended a connection: codes of 16 hex digits, a space and the reason. A goodbye with no codes is a kick. */
export function parseExplanation(text: string, isRefusal: boolean): TickwireError {
  const [, codes = "", reason = text] = /^((?:[0-9a-f]{16}){0,10}) (.*)$/s.exec(text) ?? [];
  const causes = (codes.match(/.{16}/g) ?? []).map((code) => numberedCauses[Number.parseInt(code, 16)]);
  const cause = causes.find(Boolean) ?? (isRefusal ? causeOfWords(reason) : codes ? "goodbye" : "kicked");
  return new TickwireError(cause, reason.trim() || cause);
}

/** Some refusals have no codes, and are known by their first words. */
const plainRefusals: readonly (readonly [string, ErrorCode])[] = [
  ["You have been banned", "banned"],
  ["BADPASSWORD", "bad-password"],
  ["Server is full", "server-full"],
  ["This server is draining", "draining"],
  ["This server is using", "version"],
];

const causeOfWords = (reason: string) => plainRefusals.find(([start]) => reason.startsWith(start))?.[1] ?? "rejected";
