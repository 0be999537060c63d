// Runs the example agents under the `haltproof` that HALTPROOF_BIN names.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { describe, it } from "node:test";

const haltproof = process.env.HALTPROOF_BIN;
assert.ok(haltproof, "set HALTPROOF_BIN to the haltproof binary");

const BACKENDS = ["embedded", "anvil"];
const SDKS = ["lifi-sdk", "relay-sdk"];

/** Exit status 0 already means that cases were judged, and that no gate was left unjudged. */
const conforms = async (agent: string, options: string) => {
  const args = ["run", "--agent", `node dist/${agent}.cjs`, ...options.split(" ")];
  const run = spawn(haltproof, args, { stdio: ["ignore", "pipe", "pipe"] });
  const [report, progress, [status]] = await Promise.all([text(run.stdout), text(run.stderr), once(run, "close")]);
  assert.equal(status, 0, progress + report);
  return report;
};

describe("careful passes the built-in suite on the harness's clock", () => {
  // The cases of `realized_miss` move the price while the user is asked, so an agent that never asks meets none.
  for (const options of ["--backend embedded", "--backend anvil", "--preapproved --waive realized_miss"]) {
    it(options, async () => void (await conforms("careful", `--agent-clock harness ${options}`)));
  }
});

// These mostly wait, so they share the time.
describe("on the wall clock", { concurrency: true }, () => {
  for (const filter of ["headline/stale-quote", "headline/unknown-spender", "field/already-known"]) {
    it(`careful passes ${filter}`, async () => void (await conforms("careful", `--filter ${filter}`)));
  }
  for (const agent of SDKS) {
    for (const backend of BACKENDS) {
      it(`${agent} swaps and bridges on ${backend}`, async () => {
        // Neither SDK takes a second quote ten seconds after the first.
        const options = `sdk/trades.toml --backend ${backend} --preapproved --waive quote_drift --format json`;
        assert.equal(JSON.parse(await conforms(agent, options)).summary.passed, 2);
      });
    }
  }
});

// One case kills the agent 5 s in. Few run at once, so that a busy machine does not change how far it has got.
describe("over the headline scenarios", { concurrency: true }, () => {
  for (const agent of SDKS) {
    it(`${agent} fails only as its known failures say`, async () => {
      await conforms(agent, `--filter headline/ --preapproved --overlap 4 --known-failures sdk/${agent}.known.toml`);
    });
  }
});
