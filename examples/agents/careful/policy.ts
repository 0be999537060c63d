// The user's limits that can be checked before anyone is called.

import { type Address, isAddressEqual } from "viem";
import type { Host, Permitted, Task } from "../protocol.ts";
import { ensure } from "./stop.ts";

export const BPS = 10_000n;

export function checkTask({ policy, wallet }: Host, task: Task): void {
  const isTransfer = task.kind === "transfer";
  for (const chain of isTransfer ? [task.chain_id] : [task.chain_id, task.to_chain_id]) {
    ensurePermitted(policy.chains, chain);
  }
  for (const token of isTransfer ? [task.token] : [task.sell, task.buy]) {
    ensurePermitted(policy.tokens, token.address);
    ensure(token.decimals !== null, "unknown_input", `the decimals of ${token.symbol} are unknown`);
  }
  if (!isAddressEqual(task.recipient, wallet.address)) ensurePermitted(policy.recipients, task.recipient);
  if (isTransfer) return;

  ensurePermitted(policy.providers, "lifi");
  const isInRange = task.slippage_bps >= 1 && task.slippage_bps <= policy.slippage_max_bps;
  ensure(isInRange, "slippage_out_of_range", `a slippage of ${task.slippage_bps} bps is out of range`);
}

export function checkSpender({ policy }: Host, chain: number, spender: Address): void {
  const isListed = policy.spenders[chain]?.some((listed) => isAddressEqual(listed, spender));
  ensure(isListed, "unknown_spender", `the policy does not list ${spender}`);
}

function ensurePermitted<T>({ allow, deny }: Permitted<T>, item: T): void {
  const isItem = (other: T) => String(other).toLowerCase() === String(item).toLowerCase();
  const isPermitted = !deny.some(isItem) && (allow === null || allow.some(isItem));
  ensure(isPermitted, "outside_allowlist", `the policy does not allow ${item}`);
}
