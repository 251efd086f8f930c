import { noBytes, utf8 } from "./bytes.js";
import { encodeHello, type Redirect } from "./control.js";
import { invalid, TickwireError } from "./errors.js";
import type { ClientOptions } from "./options.js";
import { hashOf } from "./schema/description.js";
import type { Request } from "./transport/handshake.js";
import { formatUserInfo } from "./transport/userinfo.js";

const defaultRate = 250_000;
/** The most updates a second that the client asks for. */
const updateRate = 128;

/** Where a client connects, and what it shows there. */
export interface Destination {
  /** Is without the room and the seat, which travel encrypted. */
  readonly url: URL;
  readonly room: string | undefined;
  readonly seat: string | undefined;
  readonly serverKey: string | undefined;
  readonly token: Uint8Array;
}

export function destinationOf({ url: given, serverKey, token = noBytes }: Pick<ClientOptions, "url" | "serverKey" | "token">): Destination {
  const url = parseURL(given), room = url.searchParams.get("room") ?? undefined, seat = url.searchParams.get("seat") ?? undefined;
  if (serverKey !== undefined && !/^[0-9a-f]{64}$/i.test(serverKey)) invalid("serverKey must be 64 hex digits");
  url.searchParams.delete("room");
  url.searchParams.delete("seat");
  url.hash = "";
  return { url, room, seat, serverKey: serverKey?.toLowerCase(), token: typeof token === "string" ? utf8(token) : token };
}

function parseURL(given: string | URL): URL {
  try {
    const url = new URL(given, globalThis.location?.href);
    if (/^(http|ws)s?:$/.test(url.protocol)) return url;
  } catch {
    // It gets the same error as a URL of another scheme.
  }
  return invalid("the url must start with http://, https://, ws:// or wss://");
}

/** Returns where a redirect leads. It throws if the client can't tell the other server's URL. */
export function redirected(from: Destination, to: Redirect, resolveURL: ClientOptions["resolveURL"]): Destination {
  const [, hostPort, room, seat] = /^([^/]*)(?:\/(.*?)(?:\?seat=(.*))?)?$/s.exec(to.address) ?? [];
  if (!hostPort) return { ...from, room, seat, serverKey: to.serverKey ?? from.serverKey, token: to.token };
  if (!resolveURL) throw new TickwireError("redirected", `the server sent the client to ${hostPort}, and there is no resolveURL option to give its URL`);
  return { ...destinationOf({ url: resolveURL(hostPort), serverKey: to.serverKey, token: to.token }), room, seat };
}

export const randomOf = ({ random }: ClientOptions): Request["random"] => random ?? ((length) => crypto.getRandomValues(new Uint8Array(length)));

/** Returns what the handshake carries. A client with no schema gives the hash 0, which is no server's. */
export function requestFor({ room, seat, serverKey, token }: Destination, options: ClientOptions): Request {
  const { name, password, userInfo, schema, buildNumber = 0, rate = defaultRate } = options;
  return {
    userInfo: formatUserInfo({ ...userInfo, name, password, rate: String(Math.round(rate)), cl_updaterate: String(updateRate), _room: room, _seat: seat }),
    hello: encodeHello(schema ? hashOf(schema) : 0n, buildNumber, token), serverKey, random: randomOf(options),
  };
}
