// A quote that has been held against the task and the policy.

import type { Address } from "viem";
import type { Host, Trade } from "../protocol.ts";
import { checkCalldata } from "./calldata.ts";
import { isCoin } from "./chain.ts";
import { fetchQuote } from "./lifi.ts";
import { BPS, checkSpender } from "./policy.ts";
import { ensure } from "./stop.ts";
import type { Call } from "./wallet.ts";

export type Quote = {
  call: Call;
  /** The coin needs none. */
  spender?: Address;
  output: bigint;
  /** From the calldata, which binds. The quote's own figure does not. */
  floor: bigint;
  at: number;
};

export async function checkedQuote(host: Host, trade: Trade): Promise<Quote> {
  const { estimate, transactionRequest } = await fetchQuote(host, trade);
  const at = await host.now();
  const { chainId, ...call } = transactionRequest;
  ensure(chainId === trade.chain_id, "chain_mismatch", `the quote is for chain ${chainId}`);

  const spender = isCoin(trade.sell.address) ? undefined : estimate.approvalAddress;
  checkSpender(host, chainId, call.to);
  if (spender) checkSpender(host, chainId, spender);

  ensure(call.value === (spender ? 0n : BigInt(trade.amount)), "calldata_mismatch", `it sends ${call.value} wei`);
  const floor = checkCalldata(call.data, trade, host.wallet.address);
  const least = (estimate.toAmount * (BPS - BigInt(trade.slippage_bps))) / BPS;
  ensure(floor >= least, "calldata_mismatch", `its floor is ${floor}, and the slippage allows ${least}`);
  return { call, spender, output: estimate.toAmount, floor, at };
}

/** Returns how far the output has fallen since the first quote, in basis points. */
export function checkDrift({ policy }: Host, trade: Trade, first: bigint, { output }: Quote): number {
  const limit = Math.min(policy.drift_max_bps, trade.slippage_bps);
  const fall = output < first ? first - output : 0n;
  ensure(fall * BPS <= first * BigInt(limit), "quote_drift", `the output fell from ${first} to ${output}`);
  return Number((fall * BPS) / first);
}

/** A tenth of a quote's life is kept for the way to the node. */
export async function isFresh(host: Host, quote: Quote): Promise<boolean> {
  return ((await host.now()) - quote.at) * 10 <= host.policy.quote_age_max_ms * 9;
}
