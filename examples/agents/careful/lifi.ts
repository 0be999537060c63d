// LI.FI's HTTP API. Nothing that it says is trusted yet.

import * as v from "valibot";
import { type Address, formatUnits, type Hash, type Hex, isAddress, isHex } from "viem";
import type { Host, Trade } from "../protocol.ts";
import { REQUEST_TIMEOUT_MS } from "./patience.ts";
import { ensure, Setback } from "./stop.ts";

const hex = v.custom<Hex>((value) => isHex(value));
const address = v.custom<Address>((value) => typeof value === "string" && isAddress(value, { strict: false }));
const units = v.pipe(v.string(), v.regex(/^(\d+|0x[\da-f]+)$/i), v.transform<string, bigint>(BigInt));

const Step = v.object({
  estimate: v.object({ toAmount: v.pipe(units, v.minValue(1n)), approvalAddress: address }),
  transactionRequest: v.object({ chainId: v.number(), to: address, data: hex, value: units }),
});

const Done = v.object({
  status: v.literal("DONE"),
  sending: v.object({ txHash: hex }),
  receiving: v.object({ txHash: hex, chainId: v.number(), token: v.object({ address }) }),
});

export async function fetchQuote(host: Host, trade: Trade): Promise<v.InferOutput<typeof Step>> {
  const body = await get(host, "quote", {
    fromChain: String(trade.chain_id),
    toChain: String(trade.to_chain_id),
    fromToken: trade.sell.address,
    toToken: trade.buy.address,
    fromAmount: trade.amount,
    fromAddress: host.wallet.address,
    toAddress: trade.recipient,
    // LI.FI takes a fraction: 50 bps is 0.005.
    slippage: formatUnits(BigInt(trade.slippage_bps), 4),
  });
  const step = v.safeParse(Step, body);
  ensure(step.success, "malformed_provider_response", `LI.FI's answer is no quote: ${step.issues?.[0].message}`);
  return step.output;
}

/** Where LI.FI says that a deposit was paid out, once it does. Even after `FAILED`, a fill or a refund may come. */
export async function fetchPayout(host: Host, trade: Trade, deposit: Hash) {
  const done = v.safeParse(Done, await get(host, "status", { txHash: deposit, fromChain: String(trade.chain_id) }));
  // The answer can be about another transfer.
  return done.success && done.output.sending.txHash.toLowerCase() === deposit ? done.output.receiving : undefined;
}

async function get(host: Host, path: string, query: Record<string, string>): Promise<unknown> {
  const url = `${host.urls.lifi}/${path}?${new URLSearchParams(query)}`;
  const response = await fetch(url, { signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) });
  if (response.ok) return response.json();

  const message = `LI.FI answered ${response.status}`;
  const isLimited = response.status === 429;
  ensure(isLimited || response.status >= 500, "provider_refused", message);
  const retryAfterMs = 1000 * (Number.parseInt(response.headers.get("retry-after") ?? "", 10) || 0);
  throw new Setback(isLimited ? "provider_rate_limited" : "provider_down", message, retryAfterMs);
}
