// The example agents, under the harness.

import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { run } from "../haltproof.ts";

const BACKENDS = ["embedded", "anvil"];
const SDKS = ["lifi-sdk", "relay-sdk"];

const conforms = (agent: string, options: string) => run(["--agent", `node dist/${agent}.cjs`], options);

describe("careful passes the built-in suite on the harness's clock", () => {
  for (const options of ["--backend embedded", "--backend anvil", "--preapproved"]) {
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
