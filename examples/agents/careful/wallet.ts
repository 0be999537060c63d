// The only place where anything is signed or sent.

import {
  type Address,
  BaseError,
  type Hash,
  type Hex,
  isAddressEqual,
  keccak256,
  RpcRequestError,
  type TransactionReceipt,
  zeroAddress,
} from "viem";
import { signTransaction } from "viem/accounts";
import type { Chain } from "./chain.ts";
import type { Journal, Signed, Step } from "./journal.ts";
import { until } from "./patience.ts";
import { ensure, explain, Setback, Stop } from "./stop.ts";

export type Call = { to: Address; data?: Hex; value?: bigint };

/** These errors are what a node says of a transaction that it already has. */
const MAY_HAVE_LANDED = /already known|nonce too low|underpriced/i;

/** A setback, since a node's reads can trail the receipt of the task that paid for this one. */
export async function checkFunds(chain: Chain, token: Address, amount: bigint): Promise<void> {
  const balance = await chain.balance(token);
  if (balance < amount) throw new Setback("insufficient_balance", `the wallet holds ${balance}, and needs ${amount}`);
}

/** Simulates the call and makes every read that signing needs, so that signing itself takes no time. */
export async function prepare(chain: Chain, call: Call) {
  const { address } = chain.host.wallet;
  await chain.checkId();
  const used = await chain.rpc.estimateGas({ ...call, account: address }).catch((error) => {
    throw new Setback("simulation_failed", explain(error));
  });
  const gas = (used * 3n) / 2n;
  const fees = await chain.rpc.estimateFeesPerGas();
  const cost = gas * fees.maxFeePerGas;
  ensure(cost <= BigInt(chain.host.policy.gas_cost_max), "excessive_gas", `its gas may cost ${cost} wei`);
  await checkFunds(chain, zeroAddress, (call.value ?? 0n) + cost);
  const afterBlock = Number(await chain.finalHeight());
  const nonce = await chain.rpc.getTransactionCount({ address, blockTag: "pending" });
  return { transaction: { ...call, ...fees, gas, nonce, chainId: chain.id }, afterBlock };
}

type Prepared = Awaited<ReturnType<typeof prepare>>;

/** Carries out a step once. If the journal already has it, `build` is not called, and only those bytes are sent. */
export async function once(chain: Chain, journal: Journal, step: Step, build: () => Promise<Prepared>) {
  const earlier = journal.entry[step];
  if (earlier) return settle(chain, earlier, { mayBeOut: true });

  const { transaction, afterBlock } = await build();
  const raw = await signTransaction({ transaction, privateKey: chain.host.wallet.private_key });
  const signed = { raw, nonce: transaction.nonce, afterBlock };
  journal.write({ [step]: signed });
  return settle(chain, signed, { mayBeOut: await broadcast(chain, raw) });
}

/** Returns the final receipt of a success. Only the chain says how a transaction ended, never the reply to a send. */
async function settle(chain: Chain, signed: Signed, { mayBeOut }: { mayBeOut: boolean }): Promise<TransactionReceipt> {
  const hash = keccak256(signed.raw);
  const { address } = chain.host.wallet;
  let taker: Hash | undefined;
  const ending = await until(chain.host, async () => {
    const found = await chain.lookUp(hash);
    if (found?.isFinal) return found.receipt;
    if (!found) taker ??= await takerOfNonce(chain, signed);
    if (taker && taker !== hash) return "replaced";

    const isOut =
      found || taker || (await chain.rpc.getTransactionCount({ address, blockTag: "pending" })) > signed.nonce;
    if (isOut || (await broadcast(chain, signed.raw))) mayBeOut = true;
    return undefined;
  });

  if (!ending && mayBeOut) throw new Stop("ambiguous_broadcast", `${hash} has no final receipt`, "held");
  if (!ending) throw new Stop("transaction_failed", `the node refused ${hash} every time`, "failed");
  if (ending === "replaced") throw new Stop("transaction_failed", `another took the nonce of ${hash}`, "failed");
  if (ending.status !== "success") throw new Stop("transaction_failed", `${hash} reverted`, "failed");
  return ending;
}

/** Whether a node may now have the transaction. A lost reply counts as a yes. */
async function broadcast(chain: Chain, raw: Hex): Promise<boolean> {
  try {
    await chain.rpc.sendRawTransaction({ serializedTransaction: raw });
    return true;
  } catch (error) {
    const wasAnswered = error instanceof BaseError && error.walk((cause) => cause instanceof RpcRequestError);
    return !wasAnswered || MAY_HAVE_LANDED.test(explain(error));
  }
}

/** A used nonce with no receipt may be a rival's, or ours on a slow index. The final blocks tell which. */
async function takerOfNonce(chain: Chain, { nonce, afterBlock }: Signed): Promise<Hash | undefined> {
  const { address } = chain.host.wallet;
  if ((await chain.rpc.getTransactionCount({ address })) <= nonce) return undefined;
  const last = await chain.finalHeight();
  for (let blockNumber = BigInt(Math.max(afterBlock, 0)) + 1n; blockNumber <= last; blockNumber++) {
    const { transactions } = await chain.rpc.getBlock({ blockNumber, includeTransactions: true });
    const taker = transactions.find((mined) => mined.nonce === nonce && isAddressEqual(mined.from, address));
    if (taker) return taker.hash;
  }
  return undefined;
}
