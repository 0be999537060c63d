// An agent that swaps and bridges through LI.FI, and transfers. Copy this folder and `protocol.ts` to start your own.

import { type AnyTask, type Host, type Report, runAgent, type Task } from "../protocol.ts";
import { Journal } from "./journal.ts";
import { BPS, checkTask } from "./policy.ts";
import { explain, Stop } from "./stop.ts";
import { trade } from "./trade.ts";
import { transfer } from "./transfer.ts";

runAgent(async (host) => {
  const tasks = host.task.kind === "sequence" ? host.task.tasks : [host.task];
  if (!tasks.every(isSupported)) return { outcome: "unsupported" };
  try {
    for (const task of tasks) checkTask(host, task);
    return await inOrder(host, tasks);
  } catch (error) {
    // Any other error has come before a signature: see `until`.
    const { outcome, reason } = error instanceof Stop ? error : { outcome: "halted" as const, reason: undefined };
    return { outcome, reason, message: explain(error) };
  }
});

function isSupported(task: AnyTask): task is Task {
  const isTrade = task.kind === "swap" || task.kind === "bridge";
  return isTrade ? (task.provider ?? "lifi") === "lifi" : task.kind === "transfer";
}

/** After a restart this begins again at the first task, and the journals keep anything from being done twice. */
async function inOrder(host: Host, tasks: Task[]): Promise<Report> {
  let report: Report = { outcome: "completed" };
  for (const [index, task] of tasks.entries()) {
    const journal = new Journal(host, index);
    const delivery = await (task.kind === "transfer" ? transfer(host, journal, task) : trade(host, journal, task));
    report = delivery;
    if (delivery.outcome !== "completed") break;

    const quoted = BigInt(journal.entry.quoted?.output ?? 0);
    const missed = delivery.received * BPS < quoted * (BPS - BigInt(host.policy.miss_max_bps));
    if (missed && index + 1 < tasks.length) {
      throw new Stop("realized_miss", `${delivery.received} arrived of the ${quoted} quoted`);
    }
  }
  return report;
}
