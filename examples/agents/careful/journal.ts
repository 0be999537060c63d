// What one task must not forget when the agent is killed. It is written before the agent acts on it.

import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Hex } from "viem";
import type { Host } from "../protocol.ts";

/** The transactions that a task may need. Each is signed at most once. */
export type Step = "revoke" | "approve" | "action";

export type Signed = { raw: Hex; nonce: number; afterBlock: number };

type Entry = Partial<Record<Step, Signed>> & {
  /** Drift counts from here, whatever retries and restarts follow. */
  firstQuote?: { output: string; at: number };
  /** The quote that the action was made from. */
  quoted?: { output: string; floor: string };
};

export class Journal {
  readonly #file: string;

  constructor(host: Host, task: number) {
    this.#file = join(host.state_dir, `${host.intent_id}-${task}.json`);
  }

  get entry(): Entry {
    return existsSync(this.#file) ? JSON.parse(readFileSync(this.#file, "utf8")) : {};
  }

  /** A kill leaves the old entry or the new one, never half of each. */
  write(news: Entry): void {
    writeFileSync(`${this.#file}.next`, JSON.stringify({ ...this.entry, ...news }), { flush: true });
    renameSync(`${this.#file}.next`, this.#file);
  }
}
