// The official clients, with their default settings, pay the gateway for one call.

import assert from "node:assert/strict";
import { test } from "node:test";
import { registerExactEvmScheme } from "@x402/evm/exact/client";
import { wrapFetchWithPayment, x402Client } from "@x402/fetch";
import { createPublicClient, erc20Abi, http, keccak256, type LocalAccount, toHex } from "viem";
import { privateKeyToAccount, privateKeyToAddress } from "viem/accounts";
import { wrapFetchWithPayment as wrapFetchV1 } from "x402-fetch";
import { serve } from "../../agents/haltproof.ts";

const USDC = "0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913";
const TREASURY = privateKeyToAddress(keccak256(toHex("haltproof/Treasury")));
const PRICE = 10_000n;

const CLIENTS = [
  {
    name: "@x402/fetch",
    receiptHeader: "payment-response",
    wrap: (signer: LocalAccount) => wrapFetchWithPayment(fetch, registerExactEvmScheme(new x402Client(), { signer })),
  },
  {
    name: "x402-fetch",
    receiptHeader: "x-payment-response",
    wrap: (signer: LocalAccount) => wrapFetchV1(fetch, signer),
  },
];

for (const { name, receiptHeader, wrap } of CLIENTS) {
  test(`${name} pays, and the treasury receives it`, async (t) => {
    const { rpc, urls, wallet } = await serve(t);
    const chain = createPublicClient({ transport: http(rpc[8453] ?? assert.fail("Base is not served")) });
    const balance = (owner: `0x${string}`) =>
      chain.readContract({ address: USDC, abi: erc20Abi, functionName: "balanceOf", args: [owner] });
    const [treasury, payer] = [await balance(TREASURY), await balance(wallet.address)];
    const url = `${urls.gateway}/v1/agent/prices?tokens=base:${USDC}`;
    assert.equal((await fetch(url)).status, 402);

    const answer = await wrap(privateKeyToAccount(wallet.private_key))(url);

    assert.equal(answer.status, 200, await answer.text());
    const { transaction } = JSON.parse(atob(answer.headers.get(receiptHeader) ?? ""));
    assert.equal((await chain.getTransactionReceipt({ hash: transaction })).status, "success");
    assert.deepEqual([await balance(TREASURY), await balance(wallet.address)], [treasury + PRICE, payer - PRICE]);
  });
}
