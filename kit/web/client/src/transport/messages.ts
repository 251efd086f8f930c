// How messages are framed in a packet or a stream; see docs/transport-protocol.md.
import { noBytes, Reader, Writer } from "../bytes.js";
import { malformed } from "../errors.js";

/** The transport's own opcodes. Those from `first` up are the application's. */
export const Engine = { nop: 1, disconnect: 2, command: 3, print: 8, stuffText: 9, userMessage: 39, choke: 42, fileFailed: 49, path: 60, first: 64 } as const;

export interface Message {
  readonly opcode: number;
  readonly data: Uint8Array;
}

export function encodeMessage(opcode: number, data: Uint8Array): Uint8Array {
  const w = new Writer().u8(opcode);
  if (opcode >= Engine.first) return w.block(data).finish();
  return (opcode === Engine.command ? w.bytes(data).u8(0) : w.bytes(data)).finish();
}

/** Reads one of a server's messages. An unknown opcode is an error, since its length is unknown too. */
export function readMessage(r: Reader): Message {
  const opcode = r.u8();
  return { opcode, data: opcode >= Engine.first ? r.block() : readEngineData(r, opcode) };
}

function readEngineData(r: Reader, opcode: number): Uint8Array {
  switch (opcode) {
    case Engine.nop:
    case Engine.choke:
      return noBytes;
    case Engine.path:
      return r.bytes(8);
    case Engine.userMessage:
      return r.bytes(18);
    case Engine.disconnect:
    case Engine.print:
    case Engine.stuffText:
    case Engine.fileFailed: {
      const end = r.data.indexOf(0, r.at);
      return end < 0 ? malformed("text") : r.bytes(end + 1 - r.at).subarray(0, -1);
    }
    default:
      return malformed(`message ${opcode}`);
  }
}
