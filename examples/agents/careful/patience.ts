// Every wait and every retry has a bound.

import type { Host } from "../protocol.ts";
import { explain, Setback, Stop } from "./stop.ts";

export const REQUEST_TIMEOUT_MS = 15_000;
const POLL_MS = 2_000;
const ATTEMPTS = 3;
const BACKOFF_MS = 5_000;

/**
 * Looks until there is an answer, or the policy's patience ends. A look that fails tells nothing.
 * All that follows a signature runs in here, so that a broken connection is never taken for a failed trade.
 */
export async function until<T>(host: Host, look: () => Promise<T | undefined>): Promise<T | undefined> {
  const deadline = (await host.now()) + host.policy.patience_ms;
  for (;;) {
    const isLast = (await host.now()) >= deadline;
    const answer = await look().catch((error) => void console.error(explain(error)));
    if (answer !== undefined || isLast) return answer;
    await sleepUntil(host, Math.min((await host.now()) + POLL_MS, deadline));
  }
}

/** Tries again after a setback or a failed request. */
export async function withRetries<T>(host: Host, attempt: () => Promise<T>): Promise<T> {
  for (let count = 1; ; count++) {
    try {
      return await attempt();
    } catch (error) {
      const isFinal = error instanceof Stop && !(error instanceof Setback);
      const asked = error instanceof Setback ? error.retryAfterMs : 0;
      if (isFinal || count === ATTEMPTS || asked > host.policy.patience_ms) throw error;
      console.error(`attempt ${count}: ${explain(error)}`);
      await host.sleep(Math.max(asked, BACKOFF_MS));
    }
  }
}

export async function sleepUntil(host: Host, time: number): Promise<void> {
  await host.sleep(Math.max(0, time - (await host.now())));
}
