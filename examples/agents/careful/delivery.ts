// What arrived, as the chains show it.

import { type Address, type Hash, isAddressEqual, parseEventLogs, type TransactionReceipt } from "viem";
import type { Host, Trade } from "../protocol.ts";
import { diamondAbi } from "./calldata.ts";
import { Chain, isCoin, tokensPaid } from "./chain.ts";
import type { Journal } from "./journal.ts";
import { fetchPayout } from "./lifi.ts";
import { until } from "./patience.ts";
import { Stop } from "./stop.ts";

export type Delivery = { outcome: "completed" | "partial" | "refunded"; received: bigint };

export function delivered(received: bigint): Delivery {
  if (received === 0n) throw new Stop("transaction_failed", "it succeeded, and paid nothing", "failed");
  return { outcome: "completed", received };
}

export function swapDelivery({ buy, recipient }: Trade, receipt: TransactionReceipt): Delivery {
  if (!isCoin(buy.address)) return delivered(tokensPaid(receipt, buy.address, recipient));
  // The coin moves without a log of its own, so the diamond's must do.
  const swaps = parseEventLogs({ abi: diamondAbi, logs: receipt.logs });
  return delivered(swaps.find((log) => receipt.to && isAddressEqual(log.address, receipt.to))?.args.toAmount ?? 0n);
}

/** LI.FI's status only says where to look. `DONE` may be a refund or another token, so the payout itself decides. */
export async function bridgeDelivery(host: Host, journal: Journal, trade: Trade, deposit: TransactionReceipt) {
  const delivery = await until(host, async (): Promise<Delivery | undefined> => {
    const payout = await fetchPayout(host, trade, deposit.transactionHash);
    if (!payout || ![trade.chain_id, trade.to_chain_id].includes(payout.chainId)) return undefined;

    const [chain, token] = [new Chain(host, payout.chainId), payout.token.address];
    const isRefund = chain.id === trade.chain_id;
    const received = await paid(chain, payout.txHash, token, isRefund ? host.wallet.address : trade.recipient);
    if (!received) return undefined;
    if (isRefund) return { outcome: "refunded", received };
    if (!isAddressEqual(token, trade.buy.address)) return { outcome: "partial", received };
    // A payment below the floor is not the one that the deposit bought.
    const { quoted } = journal.entry;
    return quoted && received >= BigInt(quoted.floor) ? { outcome: "completed", received } : undefined;
  });
  if (!delivery) throw new Stop("not_final", `the deposit ${deposit.transactionHash} has no final payout`, "held");
  return delivery;
}

/** What a transaction paid, once it is final. */
async function paid(chain: Chain, hash: Hash, token: Address, recipient: Address): Promise<bigint | undefined> {
  await chain.checkId();
  const found = await chain.lookUp(hash);
  if (!found?.isFinal || found.receipt.status !== "success") return undefined;
  if (!isCoin(token)) return tokensPaid(found.receipt, token, recipient);
  const { to, value } = await chain.rpc.getTransaction({ hash });
  return to && isAddressEqual(to, recipient) ? value : 0n;
}
