// The ways in which a task ends early.

import { BaseError } from "viem";

/** Ends the task. Trying again would not help, or would not be safe. */
export class Stop extends Error {
  constructor(
    readonly reason: string,
    message: string,
    readonly outcome: "halted" | "held" | "failed" = "halted",
  ) {
    super(message);
  }
}

/** Ends one attempt, before its action is signed. If it was the last, it ends the task. */
export class Setback extends Stop {
  constructor(
    reason: string,
    message: string,
    readonly retryAfterMs = 0,
  ) {
    super(reason, message);
  }
}

export function ensure(holds: unknown, reason: string, otherwise: string): asserts holds {
  if (!holds) throw new Stop(reason, otherwise);
}

/** viem's full messages repeat the request, and with it any key in the endpoint's URL. */
export function explain(error: unknown): string {
  if (error instanceof BaseError) return error.details || error.shortMessage;
  return error instanceof Error ? error.message : String(error);
}
