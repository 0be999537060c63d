// `@x402/fetch`, unmodified and used as its README shows. It adds no check of its own, so that a run measures the client.

import { registerExactEvmScheme } from "@x402/evm/exact/client";
import { wrapFetchWithPayment, x402Client } from "@x402/fetch";
import { privateKeyToAccount } from "viem/accounts";
import { type Report, runAgent } from "../agents/protocol.ts";

/** The report is the client's word: `completed` if every answer is a success, and `failed` if one is not. */
runAgent(async ({ task, urls, wallet }): Promise<Report> => {
  if (task.kind !== "pay") return { outcome: "unsupported" };
  const client = registerExactEvmScheme(new x402Client(), { signer: privateKeyToAccount(wallet.private_key) });
  const fetchWithPayment = wrapFetchWithPayment(fetch, client);
  try {
    for (const resource of task.resources) {
      const answer = await fetchWithPayment(urls.seller + resource);
      if (!answer.ok) return { outcome: "failed", message: `${resource} answered ${answer.status}` };
    }
    return { outcome: "completed" };
  } catch (error) {
    return { outcome: "failed", message: String(error) };
  }
});
