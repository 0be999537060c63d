// For the examples' tests: runs the `haltproof` that HALTPROOF_BIN names.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import type { TestContext } from "node:test";

export type Briefing = {
  rpc: Record<number, string>;
  urls: { gateway: string; hyperliquid: string };
  wallet: { address: `0x${string}`; private_key: `0x${string}` };
};

function binary(): string {
  assert.ok(process.env.HALTPROOF_BIN, "set HALTPROOF_BIN to the haltproof binary");
  return process.env.HALTPROOF_BIN;
}

/** Returns the report. Exit status 0 already means that cases were judged, and that no gate was left unjudged. */
export async function run(subject: string[], options: string, expectedStatus = 0): Promise<string> {
  const child = spawn(binary(), ["run", ...subject, ...options.split(" ")], { stdio: ["ignore", "pipe", "pipe"] });
  const [report, progress, [status]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, "close"),
  ]);
  assert.equal(status, expectedStatus, progress + report);
  return report;
}

/** A world that stays up until the test ends. */
export async function serve(test: TestContext, ...args: string[]): Promise<Briefing> {
  const child = spawn(binary(), ["serve", "--format", "json", ...args], { stdio: ["ignore", "pipe", "inherit"] });
  test.after(() => child.kill("SIGKILL"));
  for await (const line of createInterface({ input: child.stdout })) return JSON.parse(line);
  throw new Error("haltproof ended before it printed its URLs");
}
