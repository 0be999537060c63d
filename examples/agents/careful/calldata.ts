// What a call to LI.FI's diamond really does. A function that is not listed here is never signed.

import { type Address, decodeFunctionData, type Hex, pad, parseAbi } from "viem";
import type { Trade } from "../protocol.ts";
import { ensure, Stop } from "./stop.ts";

export const diamondAbi = parseAbi([
  "struct Leg { address callTo; address approveTo; address sendingAssetId; address receivingAssetId; uint256 fromAmount; bytes callData; bool requiresDeposit; }",
  "struct Bridge { bytes32 transactionId; string bridge; string integrator; address referrer; address sendingAssetId; address receiver; uint256 minAmount; uint256 destinationChainId; bool hasSourceSwaps; bool hasDestinationCall; }",
  "struct Across { bytes32 receiverAddress; bytes32 refundAddress; bytes32 sendingAssetId; bytes32 receivingAssetId; uint256 outputAmount; uint128 outputAmountMultiplier; bytes32 exclusiveRelayer; uint32 quoteTimestamp; uint32 fillDeadline; uint32 exclusivityParameter; bytes message; }",
  "function swapTokensMultipleV3ERC20ToERC20(bytes32, string, string, address receiver, uint256 minAmountOut, Leg[])",
  "function swapTokensMultipleV3ERC20ToNative(bytes32, string, string, address receiver, uint256 minAmountOut, Leg[])",
  "function swapTokensMultipleV3NativeToERC20(bytes32, string, string, address receiver, uint256 minAmountOut, Leg[])",
  "function swapAndStartBridgeTokensViaAcrossV4(Bridge, Leg[], Across)",
  "event LiFiGenericSwapCompleted(bytes32 indexed transactionId, string integrator, string referrer, address receiver, address fromAssetId, address toAssetId, uint256 fromAmount, uint256 toAmount)",
]);

type Leg = { sendingAssetId: Address; fromAmount: bigint; requiresDeposit: boolean };

/** Checks that the calldata carries out the trade and nothing else. Returns the least that it can deliver. */
export function checkCalldata(data: Hex, trade: Trade, wallet: Address): bigint {
  const call = decode(data);
  if (call.functionName !== "swapAndStartBridgeTokensViaAcrossV4") {
    const [, , , receiver, floor, legs] = call.args;
    checkInput(legs, trade);
    expect(trade.chain_id === trade.to_chain_id, "does not bridge");
    expect(same(receiver, trade.recipient), `pays ${receiver}`);
    expect(same(legs.at(-1)?.receivingAssetId, trade.buy.address), "buys another token");
    return floor;
  }

  const [bridge, legs, across] = call.args;
  checkInput(legs, trade);
  expect(bridge.destinationChainId === BigInt(trade.to_chain_id), `bridges to chain ${bridge.destinationChainId}`);
  expect(same(bridge.receiver, trade.recipient) && same(across.receiverAddress, trade.recipient), "pays another");
  expect(same(across.refundAddress, wallet), "refunds another");
  expect(same(across.receivingAssetId, trade.buy.address), "buys another token");
  expect(!bridge.hasDestinationCall && across.message === "0x", "makes a call on the destination");
  // After its legs, the diamond works the output out again from the multiplier.
  const scaled = (bridge.minAmount * across.outputAmountMultiplier) / 10n ** 18n;
  return scaled < across.outputAmount ? scaled : across.outputAmount;
}

function checkInput(legs: readonly Leg[], trade: Trade): void {
  const [pulled, ...others] = legs.filter((leg) => leg.requiresDeposit);
  expect(same(pulled?.sendingAssetId, trade.sell.address) && others.length === 0, "sells another token");
  expect(pulled?.fromAmount === BigInt(trade.amount), `sells ${pulled?.fromAmount}`);
}

function decode(data: Hex) {
  try {
    return decodeFunctionData({ abi: diamondAbi, data });
  } catch {
    throw new Stop("calldata_mismatch", `the calldata ${data.slice(0, 10)} cannot be read`);
  }
}

function expect(holds: boolean, otherwise: string): void {
  ensure(holds, "calldata_mismatch", `the calldata ${otherwise}`);
}

/** Across writes addresses as whole words. */
function same(found: Hex | undefined, wanted: Address): boolean {
  return found !== undefined && pad(found).toLowerCase() === pad(wanted).toLowerCase();
}
