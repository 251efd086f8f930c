import { hexToBytes } from "@noble/hashes/utils.js";
import { maxUnsent, type Carrier, type CarrierEvents } from "./carrier.js";
import { Halves } from "./halves.js";

/** What a GET of the server's URL returns. */
interface Offer {
  webTransport?: { url: string; certificateHashes?: string[] };
}

/** A session closes this many milliseconds late, since closing discards the datagrams that wait, such as a goodbye. */
const linger = 100;

export function openWebTransport(url: URL, events: CarrierEvents): Carrier {
  const abort = new AbortController(), halves = new Halves();
  let session: WebTransport | undefined, writer: WritableStreamDefaultWriter<Uint8Array> | undefined, unsent = 0;
  const fail = (reason: unknown) => events.closed(`WebTransport: ${String(reason)}`);

  async function run(): Promise<void> {
    const response = await fetch(url, { signal: abort.signal, cache: "no-store" });
    const offer = ((await response.json()) as Offer).webTransport;
    if (!offer || abort.signal.aborted) return fail("the server does not offer it");
    const hashes = offer.certificateHashes?.map((hash) => ({ algorithm: "sha-256", value: Uint8Array.from(hexToBytes(hash)) }));
    session = new WebTransport(offer.url, hashes ? { serverCertificateHashes: hashes } : {});
    session.closed.then(() => fail("the session closed"), fail);
    await session.ready;
    // A newer form of the standard has createWritable in place of writable.
    const datagrams: WebTransportDatagramDuplexStream & { createWritable?(): WritableStream } = session.datagrams;
    datagrams.incomingHighWaterMark = 256; // a tick's packets come in a burst
    writer = (datagrams.createWritable?.() ?? datagrams.writable).getWriter();
    events.opened();
    await datagrams.readable.pipeTo(new WritableStream<Uint8Array>({
      write(part) {
        const datagram = halves.join(part);
        if (datagram) events.received(datagram);
      },
    }));
  }

  run().catch(fail);
  return {
    send(datagram) {
      if (unsent > maxUnsent) return;
      for (const part of halves.cut(datagram)) {
        unsent += part.length;
        writer?.write(part).then(() => (unsent -= part.length), fail);
      }
    },
    close() {
      abort.abort();
      setTimeout(() => session?.close(), linger);
    },
  };
}
