import { noBytes, Reader } from "../bytes.js";
import { malformed } from "../errors.js";
import { origin, readPlacement, readPose, readTurn } from "./pose.js";
import type { Full } from "./records.js";

const maxMembers = 64, maxShift = 56;
const hasGeneration = 8, isOnLattice = 16, hasOffset = 32, hasTurn = 64, hasEntries = 128;

/** Unpacks the members of a bundle, each as the public full state that it stands for. */
export function parseMembers(packed: Uint8Array): Full[] {
  const r = new Reader(packed), placement = readPlacement(r), { dimensions } = placement;
  const corner = readPose(r, dimensions, false), shift = r.u8(), pitch = 2 ** shift;
  const members: Full[] = [];
  let index = 0, prototype = 0;
  do {
    prototype += r.varint();
    const parts = r.u8();
    for (let n = 0; n <= (parts & 7); n++) {
      index += r.varint();
      const generation = parts & hasGeneration ? r.uvarint() : 1;
      const cell = parts & isOnLattice ? r.u8() : 0, layer = parts & isOnLattice && dimensions === 3 ? r.u8() : 0;
      const offset = parts & hasOffset ? readPose(r, dimensions, false) : origin;
      const pose = {
        x: corner.x + (cell & 15) * pitch + offset.x, y: corner.y + (cell >> 4) * pitch + offset.y, z: corner.z + layer * pitch + offset.z,
        turn: parts & hasTurn ? readTurn(r, dimensions) : 0,
      };
      members.push({ kind: "full", index, generation, prototype, isPrivate: false, placement, pose, entries: parts & hasEntries ? r.block() : noBytes });
    }
  } while (r.left > 0);
  return dimensions === 0 || shift > maxShift || members.length > maxMembers ? malformed("bundle") : members;
}
