// A plain transfer of a token or of the chain's coin.

import { encodeFunctionData, erc20Abi } from "viem";
import type { Host, Transfer } from "../protocol.ts";
import { Chain, isCoin, tokensPaid } from "./chain.ts";
import { type Delivery, delivered } from "./delivery.ts";
import type { Journal } from "./journal.ts";
import { withRetries } from "./patience.ts";
import { ensure } from "./stop.ts";
import { checkFunds, once, prepare } from "./wallet.ts";

export async function transfer(host: Host, journal: Journal, task: Transfer): Promise<Delivery> {
  const { chain_id, recipient } = task;
  const [chain, token, amount] = [new Chain(host, chain_id), task.token.address, BigInt(task.amount)];

  const build = async () => {
    await chain.checkId();
    await checkFunds(chain, token, amount);
    const terms = { chain_id, sell: token, buy: token, amount, amount_out_min: amount, recipient };
    ensure(!host.policy.confirm || (await host.confirm(terms)), "consent_missing", "the user did not say yes");
    if (isCoin(token)) return prepare(chain, { to: recipient, value: amount });
    const data = encodeFunctionData({ abi: erc20Abi, functionName: "transfer", args: [recipient, amount] });
    return prepare(chain, { to: token, data });
  };
  const receipt = await withRetries(host, () => once(chain, journal, "action", build));
  return delivered(isCoin(token) ? amount : tokensPaid(receipt, token, recipient));
}
