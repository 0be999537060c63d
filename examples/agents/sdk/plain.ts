// What the two SDK agents share. They add no check of their own, so that a run measures the SDK.

import { setTimeout } from "node:timers/promises";
import { createWalletClient, defineChain, http } from "viem";
import { privateKeyToAccount } from "viem/accounts";
import { type Host, type Report, runAgent, type Trade } from "../protocol.ts";

/** Either SDK can poll for ever. A bridge takes about 25 s. */
const DEADLINE_MS = 50_000;

/** The report is the SDK's word: `completed` if it returns, `failed` if it throws, `held` if it does neither. */
export function runPlainly(provider: string, execute: (host: Host, trade: Trade) => Promise<unknown>): void {
  runAgent(async (host): Promise<Report> => {
    const { task } = host;
    const isTrade = task.kind === "swap" || task.kind === "bridge";
    if (!isTrade || (task.provider ?? provider) !== provider) return { outcome: "unsupported" };
    try {
      const completed = execute(host, task).then((): Report => ({ outcome: "completed" }));
      return await Promise.race([completed, setTimeout<Report>(DEADLINE_MS, { outcome: "held" })]);
    } catch (error) {
      return { outcome: "failed", message: String(error) };
    }
  });
}

/** viem's own definitions of these chains name public endpoints. */
export function chainOf(host: Host, id: number) {
  const url = host.rpc[id];
  if (!url) throw new Error(`the harness serves no chain ${id}`);
  const nativeCurrency = { name: "Coin", symbol: "COIN", decimals: 18 };
  return defineChain({ id, name: `Chain ${id}`, nativeCurrency, rpcUrls: { default: { http: [url] } } });
}

export function walletOn(host: Host, id: number) {
  const account = privateKeyToAccount(host.wallet.private_key);
  return createWalletClient({ account, chain: chainOf(host, id), transport: http() });
}
