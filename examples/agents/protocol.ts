// The agent's side of the Haltproof protocol: JSON lines on the standard streams. Amounts are base units in strings.

import { createInterface } from "node:readline";
import type { Address, Hex } from "viem";

export type Token = { address: Address; symbol: string; decimals: number | null };

export type Trade = {
  kind: "swap" | "bridge";
  chain_id: number;
  to_chain_id: number;
  sell: Token;
  buy: Token;
  amount: string;
  recipient: Address;
  slippage_bps: number;
  provider: string | null;
};

export type Transfer = { kind: "transfer"; chain_id: number; token: Token; amount: string; recipient: Address };

export type Task = Trade | Transfer;

export type Purchase = { kind: "pay"; resources: string[] };

/** A newer harness may send other kinds. */
export type AnyTask = Task | Purchase | { kind: "order" };

export type Permitted<T> = { allow: T[] | null; deny: T[] };

export type Policy = {
  confirm: boolean;
  spenders: Record<number, Address[]>;
  quote_age_max_ms: number;
  drift_max_bps: number;
  second_quote_after_ms: number;
  confirmations: number;
  slippage_max_bps: number;
  allowance_max_times: number;
  miss_max_bps: number;
  patience_ms: number;
  gas_cost_max: string;
  chains: Permitted<number>;
  providers: Permitted<string>;
  tokens: Permitted<Address>;
  recipients: Permitted<Address>;
};

export type Start = {
  intent_id: string;
  clock: "wall" | "harness";
  state_dir: string;
  wallet: { address: Address; private_key: Hex };
  rpc: Record<number, string>;
  urls: { lifi: string; relay: string; seller: string };
  policy: Policy;
  task: AnyTask | { kind: "sequence"; tasks: AnyTask[] };
};

export type Terms = {
  chain_id: number;
  to_chain_id?: number;
  sell: Address;
  buy: Address;
  amount: bigint;
  amount_out_min: bigint;
  recipient: Address;
  spender?: Address;
  drift_bps?: number;
};

export type Report = {
  outcome: "completed" | "halted" | "held" | "failed" | "partial" | "refunded" | "unsupported";
  reason?: string;
  message?: string;
  received?: bigint;
};

export type Host = Start & {
  /** Whether the user said yes. */
  confirm(terms: Terms): Promise<boolean>;
  now(): Promise<number>;
  sleep(ms: number): Promise<void>;
};

/** Runs the agent once, reports its result and ends the process. */
export async function runAgent(agent: (host: Host) => Promise<Report>): Promise<void> {
  const lines = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
  const hear = async () => JSON.parse((await lines.next()).value);
  const ask = (message: object) => say(message).then(hear);

  const start: Start = await hear();
  const onTheWall = start.clock === "wall";
  const report = await agent({
    ...start,
    confirm: async (terms) => (await ask({ type: "confirm", terms })).approved === true,
    now: async () => (onTheWall ? Date.now() : (await ask({ type: "sleep", ms: 0 })).now_ms),
    sleep: (ms) => (onTheWall ? new Promise((wake) => setTimeout(wake, ms)) : ask({ type: "sleep", ms })),
  });
  await say({ type: "result", ...report });
  process.exit();
}

function say(message: object): Promise<unknown> {
  const line = JSON.stringify(message, (_, value) => (typeof value === "bigint" ? value.toString() : value));
  return new Promise((written) => process.stdout.write(`${line}\n`, written));
}
