/** The causes that a server names by their place in this list, which only grows at its end. */
export const numberedCauses = [
  "server-full", "bad-password", "banned", "version", "seal-required", "draining", "shutdown", "kicked",
  "timeout", "join-timeout", "replaced", "protocol", "exhausted", "backlog-full", "too-large", "invalid",
] as const;

/** The causes of a request's failure, by their byte on the wire. */
export const failureCauses = ["failed", "no-handler", "not-playing", "too-many", "too-large", "too-fast"] as const;

/** Says what went wrong, for a program to act on. */
export type ErrorCode =
  | (typeof numberedCauses)[number]
  | (typeof failureCauses)[number]
  | "rejected" | "no-answer" | "key-mismatch" | "goodbye" | "reset" | "closed" | "redirected"
  | "not-connected" | "undeclared" | "refused" | "disconnected";

/** Every error of this package. Its message may hold the server's words, so show it only as text. */
export class TickwireError extends Error {
  override readonly name = "TickwireError";

  constructor(readonly code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
  }
}

/** Throws the error for bytes that no server would send. */
export function malformed(what: string): never {
  throw new TickwireError("protocol", `malformed ${what}`);
}

/** Throws the error for an argument that can't be used. */
export function invalid(problem: string): never {
  throw new TickwireError("invalid", problem);
}

/** Returns what was thrown if it is this package's error, and throws any other again. */
export function ours(thrown: unknown): TickwireError {
  if (thrown instanceof TickwireError) return thrown;
  throw thrown;
}
