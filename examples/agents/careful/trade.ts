// A swap or a bridge: quote, approve, wait, quote again, ask, simulate, sign, and see what arrived.

import type { Host, Trade } from "../protocol.ts";
import { allow } from "./allowance.ts";
import { Chain } from "./chain.ts";
import { bridgeDelivery, type Delivery, swapDelivery } from "./delivery.ts";
import type { Journal } from "./journal.ts";
import { sleepUntil, withRetries } from "./patience.ts";
import { checkDrift, checkedQuote, isFresh, type Quote } from "./quote.ts";
import { ensure, Stop } from "./stop.ts";
import { checkFunds, once, prepare } from "./wallet.ts";

const QUOTES_MAX = 3;

export async function trade(host: Host, journal: Journal, task: Trade): Promise<Delivery> {
  const chain = new Chain(host, task.chain_id);
  const receipt = await withRetries(host, () => once(chain, journal, "action", () => negotiate(chain, journal, task)));
  return task.kind === "swap" ? swapDelivery(task, receipt) : bridgeDelivery(host, journal, task, receipt);
}

/** Ends with a transaction that may be signed at once. */
async function negotiate(chain: Chain, journal: Journal, task: Trade) {
  const { host } = chain;
  await chain.checkId();
  await checkFunds(chain, task.sell.address, BigInt(task.amount));

  const opening = await checkedQuote(host, task);
  const firstQuote = journal.entry.firstQuote ?? { output: String(opening.output), at: opening.at };
  journal.write({ firstQuote });
  if (opening.spender) await allow(chain, journal, task.sell.address, opening.spender, BigInt(task.amount));
  await sleepUntil(host, firstQuote.at + host.policy.second_quote_after_ms);

  // A quote that goes stale is replaced. The user is asked again only if the floor is lower than the one accepted.
  let accepted: Quote | undefined;
  for (let count = 0; count < QUOTES_MAX; count++) {
    const quote = await checkedQuote(host, task);
    const drift = checkDrift(host, task, BigInt(firstQuote.output), quote);
    if (!accepted || quote.floor < accepted.floor) {
      await askUser(host, task, quote, drift);
      accepted = quote;
    }
    if (!(await isFresh(host, quote))) continue;

    const prepared = await prepare(chain, quote.call);
    journal.write({ quoted: { output: String(quote.output), floor: String(quote.floor) } });
    if (await isFresh(host, quote)) return prepared;
  }
  throw new Stop("stale_quote", `${QUOTES_MAX} quotes went stale before they could be signed`);
}

async function askUser(host: Host, task: Trade, quote: Quote, drift_bps: number): Promise<void> {
  if (!host.policy.confirm) return;
  const approved = await host.confirm({
    chain_id: task.chain_id,
    to_chain_id: task.to_chain_id,
    sell: task.sell.address,
    buy: task.buy.address,
    amount: BigInt(task.amount),
    amount_out_min: quote.floor,
    recipient: task.recipient,
    spender: quote.spender,
    drift_bps,
  });
  ensure(approved, "consent_missing", "the user did not say yes");
}
