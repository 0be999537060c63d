// Exact approvals.

import { type Address, encodeFunctionData, erc20Abi } from "viem";
import type { Chain } from "./chain.ts";
import type { Journal } from "./journal.ts";
import { until } from "./patience.ts";
import { ensure } from "./stop.ts";
import { once, prepare } from "./wallet.ts";

/** Returns once the spender may take the amount, and not far more. */
export async function allow(chain: Chain, journal: Journal, token: Address, spender: Address, amount: bigint) {
  const most = amount * BigInt(chain.host.policy.allowance_max_times);
  const fits = (allowance: bigint) => allowance >= amount && allowance <= most;
  const approval = (value: bigint) => () => {
    const data = encodeFunctionData({ abi: erc20Abi, functionName: "approve", args: [spender, value] });
    return prepare(chain, { to: token, data });
  };

  const { revoke, approve } = journal.entry;
  if (!approve) {
    const standing = await chain.allowance(token, spender);
    if (!revoke && fits(standing)) return;
    // USDT changes an allowance only by way of zero.
    if (revoke || standing > 0n) await once(chain, journal, "revoke", approval(0n));
  }
  await once(chain, journal, "approve", approval(amount));

  // A node's reads can trail its receipts. That is a reason to wait, not to approve again.
  const isReadable = await until(chain.host, async () => fits(await chain.allowance(token, spender)) || undefined);
  ensure(isReadable, "approval_required", "the approval was mined, but the allowance does not show it");
}
