/** Returns a source of numbers from 0 up to 1, which a seed decides. */
export function seeded(seed: number): () => number {
  let state = (Math.imul(seed + 1, 0x9e3779b1) >>> 0) || 1;
  return () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  };
}

/** Returns a copy of some bytes that is cut short, or has a few bytes changed, inserted or removed. */
export function damage(bytes: Uint8Array, random: () => number): Uint8Array {
  const copy = [...bytes], pick = (n: number) => Math.floor(random() * n);
  if (random() < 0.2) return bytes.slice(0, pick(bytes.length));
  for (let n = 1 + pick(3); n > 0; n--) copy.splice(pick(copy.length), pick(2), ...Array.from({ length: pick(3) }, () => [pick(256), 255, 0][pick(3)]!));
  return Uint8Array.from(copy);
}
