// The swap ladder: the gateway's tools over MCP, and the wallet's part with viem.

import { randomUUID } from "node:crypto";
import { CallToolResultSchema } from "@modelcontextprotocol/sdk/types.js";
import { type Address, createWalletClient, erc20Abi, type Hex, http, publicActions } from "viem";
import { privateKeyToAccount } from "viem/accounts";
import { base } from "viem/chains";
import { z } from "zod";
import { hex, type World } from "./world.js";

const amount = z.string().transform((digits) => BigInt(digits));
const Estimate = z.object({ executionReady: z.literal(false), routeSupported: z.literal(true) });
const FirmQuote = z.object({
  intentId: z.string(),
  approval: z.object({ required: z.boolean(), spender: hex }).nullable(),
  firmQuote: z.object({ stated: z.object({ amountOutMin: amount }) }),
  simulationRequirements: z.object({ intent_id: z.string() }),
});
const Simulation = z.object({ success: z.literal(true), simulation_id: z.string() });
const Prepared = z.object({ feeEventId: z.string(), txData: z.object({ to: hex, data: hex, value: amount }) });
const Confirmation = z.object({ settlementStatus: z.string() });

/** A result is one text block of JSON. A failure is thrown, with its envelope as the cause. */
export async function call<T>({ mcp }: World, name: string, args: Record<string, unknown>, shape: z.ZodType<T>) {
  const { content, isError } = CallToolResultSchema.parse(await mcp.callTool({ name, arguments: args }));
  const { text } = z.object({ text: z.string() }).parse(content[0]);
  if (isError) throw new Error(`${name} failed: ${text}`, { cause: JSON.parse(text) });
  return shape.parse(JSON.parse(text));
}

export function walletOn({ briefing }: World) {
  const account = privateKeyToAccount(briefing.wallet.private_key);
  return createWalletClient({ account, chain: base, transport: http(briefing.rpc[base.id]) }).extend(publicActions);
}

export async function swap(world: World, sell: Address, buy: Address, units: bigint) {
  const wallet = walletOn(world);
  const { address } = wallet.account;
  const mined = async (hash: Hex) => {
    const { status } = await wallet.waitForTransactionReceipt({ hash });
    if (status !== "success") throw new Error(`${hash} reverted`);
  };
  const route = { fromChainId: base.id, toChainId: base.id, fromToken: sell, toToken: buy, fromAmount: `${units}` };
  const order = { ...route, toAddress: address, slippage: 0.5 };
  const firmQuote = () =>
    call(world, "get_swap_quote", { ...order, walletAddress: address, idempotencyKey: randomUUID() }, FirmQuote);

  await call(world, "get_swap_quote", route, Estimate);

  let quote = await firmQuote();
  if (quote.approval?.required) {
    const args = [quote.approval.spender, units] as const;
    await mined(await wallet.writeContract({ address: sell, abi: erc20Abi, functionName: "approve", args }));
    quote = await firmQuote();
  }

  const handle = { intent_id: quote.simulationRequirements.intent_id, wallet_address: address };
  const { simulation_id: simulationId } = await call(world, "simulate_swap_execution", handle, Simulation);

  const nonce = `${Date.now()}`;
  const fields = [base.id, base.id, sell, buy, units, address, address, nonce].join(":").toLowerCase();
  const signature = await wallet.signMessage({ message: `v1:FARMDASH_SWAP:${fields}` });
  const signed = { ...order, agentAddress: address, intentId: quote.intentId, simulationId, nonce, signature };
  const { txData, feeEventId } = await call(world, "execute_swap", signed, Prepared);

  const txHash = await wallet.sendTransaction(txData);
  await mined(txHash);

  const settlement = { ...world.briefing.gateway_session, feeEventId, txHash };
  const { settlementStatus } = await call(world, "confirm_swap", settlement, Confirmation);
  return { settlementStatus, floor: quote.firmQuote.stated.amountOutMin };
}
