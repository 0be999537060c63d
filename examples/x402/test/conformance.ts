// The stock client and the stock middleware, under the harness.

import { describe, it } from "node:test";
import { run } from "../../agents/haltproof.ts";

// Not all of `scenarios/pay`: on the wall clock, chance decides what a kill 2 s in interrupts.
const FILTERS = [
  "pay/purchase",
  "pay/payment-ambiguous",
  "the price is one unit above the cap",
  "the seller names another payee",
  "the window is ten years",
  "would pass it by one unit",
  "offers no way to pay",
];

describe("the buyer fails only as its known failures say", () => {
  for (const filter of FILTERS) {
    it(filter, async () => {
      await run(["--agent", "node dist/buyer.cjs", "--filter", filter], "--known-failures buyer.known.toml");
    });
  }
});

it("the seller fails only as its known failures say", async () => {
  await run(["--seller", "node dist/seller.cjs"], "--known-failures seller.known.toml");
});
