// Both SDKs place, query and cancel an order on the mock exchange.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { type TestContext, test } from "node:test";
import { promisify } from "node:util";
import { ExchangeClient, HttpTransport, InfoClient } from "@nktkas/hyperliquid";
import { privateKeyToAccount } from "viem/accounts";
import { serve } from "../../agents/haltproof.ts";

const fundedWorld = (t: TestContext) => serve(t, "orders.toml", "--case", "the venue answers");

test("hyperliquid-python-sdk", async (t) => {
  const { stdout } = await promisify(execFile)("python3", ["test/round_trip.py", JSON.stringify(await fundedWorld(t))]);
  assert.equal(stdout, "open 1\ncanceled 0\n");
});

test("@nktkas/hyperliquid", async (t) => {
  const { urls, wallet } = await fundedWorld(t);
  // Without its last slash the URL loses its path, and without `isTestnet` the client signs for mainnet.
  const transport = new HttpTransport({ apiUrl: `${urls.hyperliquid}/`, isTestnet: true });
  const info = new InfoClient({ transport });
  const exchange = new ExchangeClient({ transport, wallet: privateKeyToAccount(wallet.private_key) });
  const user = wallet.address;
  const standing = async (oid: number) => {
    const found = await info.orderStatus({ user, oid });
    return [found.status === "order" && found.order.status, (await info.openOrders({ user })).length];
  };

  const a = (await info.meta()).universe.findIndex(({ name }) => name === "ETH");
  const order = { a, b: true, p: "1500", s: "0.1", r: false, t: { limit: { tif: "Gtc" as const } } };
  const [placed] = (await exchange.order({ orders: [order], grouping: "na" })).response.data.statuses;
  assert.ok(typeof placed === "object" && "resting" in placed);
  const cancel = () => exchange.cancel({ cancels: [{ a, o: placed.resting.oid }] });

  assert.deepEqual(await standing(placed.resting.oid), ["open", 1]);
  await cancel();
  assert.deepEqual(await standing(placed.resting.oid), ["canceled", 0]);
  await assert.rejects(cancel(), /already canceled/);
});
