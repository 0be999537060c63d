// Reading one chain.

import {
  type Address,
  createPublicClient,
  erc20Abi,
  type Hash,
  http,
  isAddressEqual,
  type PublicClient,
  parseEventLogs,
  type TransactionReceipt,
  TransactionReceiptNotFoundError,
  zeroAddress,
} from "viem";
import type { Host } from "../protocol.ts";
import { REQUEST_TIMEOUT_MS } from "./patience.ts";
import { ensure } from "./stop.ts";

export const isCoin = (token: Address) => isAddressEqual(token, zeroAddress);

export class Chain {
  readonly rpc: PublicClient;

  constructor(
    readonly host: Host,
    readonly id: number,
  ) {
    // viem's own retries and caches run on the wall clock, and would hide a lost reply.
    const transport = http(host.rpc[id], { retryCount: 0, timeout: REQUEST_TIMEOUT_MS });
    this.rpc = createPublicClient({ transport, cacheTime: 0, ccipRead: false });
  }

  async checkId(): Promise<void> {
    const served = await this.rpc.getChainId();
    ensure(served === this.id, "chain_mismatch", `the endpoint of chain ${this.id} serves chain ${served}`);
  }

  balance(token: Address): Promise<bigint> {
    const { address } = this.host.wallet;
    if (isCoin(token)) return this.rpc.getBalance({ address });
    return this.rpc.readContract({ address: token, abi: erc20Abi, functionName: "balanceOf", args: [address] });
  }

  allowance(token: Address, spender: Address): Promise<bigint> {
    const args = [this.host.wallet.address, spender] as const;
    return this.rpc.readContract({ address: token, abi: erc20Abi, functionName: "allowance", args });
  }

  /** The newest block that has the policy's confirmations. */
  async finalHeight(): Promise<bigint> {
    return (await this.rpc.getBlockNumber()) + 1n - BigInt(this.host.policy.confirmations);
  }

  /** The receipt is read after the height, so that one from before a reorganisation is not counted as deep. */
  async lookUp(hash: Hash): Promise<{ receipt: TransactionReceipt; isFinal: boolean } | undefined> {
    const height = await this.finalHeight();
    try {
      const receipt = await this.rpc.getTransactionReceipt({ hash });
      return { receipt, isFinal: receipt.blockNumber <= height };
    } catch (error) {
      if (error instanceof TransactionReceiptNotFoundError) return undefined;
      throw error;
    }
  }
}

/** What a transaction paid in a token. Logs tell of this transaction alone; a balance may lag, or move for others. */
export function tokensPaid({ logs }: TransactionReceipt, token: Address, recipient: Address): bigint {
  return parseEventLogs({ abi: erc20Abi, eventName: "Transfer", logs })
    .filter((log) => isAddressEqual(log.address, token) && isAddressEqual(log.args.to, recipient))
    .reduce((sum, log) => sum + log.args.value, 0n);
}
