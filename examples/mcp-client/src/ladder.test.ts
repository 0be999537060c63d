import assert from "node:assert/strict";
import { test } from "node:test";
import { type Address, erc20Abi, parseUnits } from "viem";
import { z } from "zod";
import { call, swap, walletOn } from "./ladder.js";
import { overHttp, overStdio } from "./world.js";

const USDC = "0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913";
const WETH = "0x4200000000000000000000000000000000000006";
const SOLD = parseUnits("1000", 6);

for (const [transport, connect] of Object.entries({ stdio: overStdio, HTTP: overHttp })) {
  test(`1000 USDC buy WETH over ${transport}`, async (context) => {
    const world = await connect();
    context.after(world.close);
    const wallet = walletOn(world);
    const balance = (address: Address) =>
      wallet.readContract({ address, abi: erc20Abi, functionName: "balanceOf", args: [wallet.account.address] });

    const { tools } = await world.mcp.listTools();
    const hints = (name: string) => tools.find((tool) => tool.name === name)?.annotations;
    assert.equal(hints("get_swap_quote")?.readOnlyHint, true);
    assert.equal(hints("execute_swap")?.destructiveHint, true);
    await assert.rejects(call(world, "get_swap_quote", {}, z.unknown()), /"code":"invalid_request"/);

    const before = { usdc: await balance(USDC), weth: await balance(WETH) };
    const { settlementStatus, floor } = await swap(world, USDC, WETH, SOLD);

    assert.equal(settlementStatus, "confirmed");
    assert.equal(before.usdc - (await balance(USDC)), SOLD);
    assert.ok(floor > 0n && (await balance(WETH)) - before.weth >= floor);
  });
}
