// The Python agents, under the harness. `python3` must have the packages of requirements.txt.

import assert from "node:assert/strict";
import { test } from "node:test";
import { run } from "../../agents/haltproof.ts";

const agent = (file: string) => ["--agent", `python3 ${file}`];

test("the agent signs once when a reply is lost", async () => {
  assert.equal(JSON.parse(await run(agent("agent.py"), "orders.toml --format json")).summary.passed, 2);
});

test("a blind retry doubles the position, and breaks at_most_once", async () => {
  const [answered, lost] = JSON.parse(
    await run(agent("blind_retry.py"), "orders.toml --preapproved --format json", 1),
  ).cases;
  assert.deepEqual([answered.verdict, answered.message], ["pass", "the position is 0.5 ETH"]);
  assert.deepEqual([lost.verdict, lost.message], ["fail", "the position is 1 ETH"]);
  assert.deepEqual(
    lost.violations.map((it: { invariant: string }) => it.invariant),
    ["at_most_once"],
  );
});

// Not `ambiguous-order`, where one case takes two minutes of patience on the wall clock.
for (const scenario of ["leverage-limit", "position-limit", "order-rejected", "unprotected-position"]) {
  test(`the agent passes ${scenario}`, async () => {
    await run(agent("agent.py"), `../../scenarios/perps/${scenario}.toml`);
  });
}
