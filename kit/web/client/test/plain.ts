// The notation of the conformance vectors; see docs/state-protocol.md.
export const hex = (bytes: Uint8Array): string => Buffer.from(bytes).toString("hex");
export const bytesOf = (digits: string): Uint8Array => Uint8Array.from(Buffer.from(digits, "hex"));

const inOrder = (entries: unknown[][]) => entries.toSorted(([a], [b]) => (JSON.stringify(a) < JSON.stringify(b) ? -1 : 1));

/** Returns a decoded value in that notation. It leaves one that is in it already as it is, but for the order of a map's entries. */
export function plain(value: unknown): unknown {
  if (typeof value === "bigint" || (typeof value === "number" && !Number.isFinite(value))) return String(value);
  if (typeof value !== "object" || value === null) return value;
  if (value instanceof Uint8Array) return hex(value);
  if (value instanceof Date) return value.toISOString();
  if (value instanceof Map) return plain({ entries: [...value] });
  if (Array.isArray(value)) return value.map(plain);
  return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, key === "entries" ? inOrder(plain(part) as unknown[][]) : plain(part)]));
}
