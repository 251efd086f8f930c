/** Tickwire's messages; see docs/state-protocol.md. */
export const Opcode = {
  state: 64, ack: 65, event: 67, lossyEvent: 68, attach: 69, inputs: 70, receipt: 71, commands: 72, query: 73, report: 74,
  laterEvent: 75, mentions: 76, describe: 77, description: 78, adapted: 79, unmappable: 80, redirect: 90, redirectDue: 91, trip: 92, arrived: 93, firstRaw: 96,
} as const;
