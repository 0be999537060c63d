//! Reads calls to the LI.FI diamond.

use alloy::{
    primitives::{Address, B256, U256, address},
    sol,
    sol_types::sol_data,
};
use haltproof_primitives::{Amount, task::NATIVE};

use self::{Bridges::BridgesCalls, Fees::FeesCalls, Proxy::ProxyCalls};
use crate::{Contradiction, Decoded, Offer, Payout, abi, chains, evm::Call};

sol! {
    struct SwapData {
        address callTo; address approveTo; address sendingAssetId; address receivingAssetId;
        uint256 fromAmount; bytes callData; bool requiresDeposit;
    }
    struct BridgeData {
        bytes32 transactionId; string bridge; string integrator; address referrer; address sendingAssetId;
        address receiver; uint256 minAmount; uint256 destinationChainId; bool hasSourceSwaps; bool hasDestinationCall;
    }
    struct AcrossV4Data {
        bytes32 receiverAddress; bytes32 refundAddress; bytes32 sendingAssetId; bytes32 receivingAssetId;
        uint256 outputAmount; uint128 outputAmountMultiplier; bytes32 exclusiveRelayer;
        uint32 quoteTimestamp; uint32 fillDeadline; uint32 exclusivityParameter; bytes message;
    }
    struct RelayDepositoryData { bytes32 orderId; address depositor; }
    struct Share { address recipient; uint256 amount; }
    struct Permitted { address token; uint256 amount; }
    struct Permit { Permitted permitted; uint256 nonce; uint256 deadline; }

    interface Bridges {
        function startBridgeTokensViaAcrossV4(BridgeData bridge, AcrossV4Data across);
        function swapAndStartBridgeTokensViaAcrossV4(BridgeData bridge, SwapData[] legs, AcrossV4Data across);
        function startBridgeTokensViaRelayDepository(BridgeData bridge, RelayDepositoryData relay);
        function swapAndStartBridgeTokensViaRelayDepository(
            BridgeData bridge, SwapData[] legs, RelayDepositoryData relay
        );
        function swapAndStartBridgeTokensViaLayerSwap(
            BridgeData bridge, SwapData[] legs, (bytes32, address, address, bytes32, bytes, uint256) layerSwap
        );
    }

    interface Fees {
        function forwardERC20Fees(address token, Share[] shares);
        function forwardNativeFees(Share[] shares);
        function collectTokenFees(address token, uint256 integratorFee, uint256 lifiFee, address integrator);
        function collectNativeFees(uint256 integratorFee, uint256 lifiFee, address integrator);
    }

    interface Proxy {
        function callDiamondWithPermit2(bytes diamondCalldata, Permit permit, bytes signature);
        function callDiamondWithEIP2612Signature(
            address token, uint256 amount, uint256 deadline, uint8 v, bytes32 r, bytes32 s, bytes diamondCalldata
        );
    }
}

/// The arguments of every swap function: id, integrator, referrer, receiver, floor, and one leg or several.
type Swap<Legs> = sol!((bytes32, string, string, address, uint256, Legs));

/// The receiver that `BridgeData` shows when the real one is not an EVM address.
const NON_EVM_RECEIVER: Address = address!("0x11f111f111f111F111f111f111F111f111f111F1");

/// Across's multiplier has eighteen decimals.
const MULTIPLIER_ONE: U256 = U256::from_limbs([1_000_000_000_000_000_000, 0, 0, 0]);

/// Which end of a swap its function takes to be the chain's coin, whatever the legs say.
#[derive(Clone, Copy, PartialEq)]
enum Coin {
    Neither,
    In,
    Out,
}

pub(crate) fn decode(offer: &Offer, call: &Call) -> Decoded {
    let (permitted, data) = match abi::one_of(&call.data) {
        Some(ProxyCalls::callDiamondWithPermit2(proxy)) => (Some(proxy.permit.permitted), proxy.diamondCalldata),
        Some(ProxyCalls::callDiamondWithEIP2612Signature(proxy)) => {
            (Some(Permitted { token: proxy.token, amount: proxy.amount }), proxy.diamondCalldata)
        }
        None => (None, call.data.clone()),
    };
    let mut decoded = Decoded::envelope(call);
    if let Some(found) = read_swap(&mut decoded, &data).or_else(|| read_bridge(&mut decoded, offer, &data)) {
        decoded.flag(found != offer.id, Contradiction::TransactionId { found });
    }
    if let Some(Permitted { token, amount }) = permitted {
        decoded.flag((decoded.sell, decoded.amount_in) != (Some(token), Some(Amount(amount))), Contradiction::Permit);
    }
    decoded
}

pub(super) fn transaction_id(data: &[u8]) -> Option<B256> {
    let of_bridge = || abi::leading::<(BridgeData,)>(data).map(|(bridge,)| bridge.transactionId);
    read_swap(&mut Decoded::default(), data).or_else(of_bridge)
}

/// Returns the transaction id, or `None` with `decoded` untouched when the call is no swap.
fn read_swap(decoded: &mut Decoded, data: &[u8]) -> Option<B256> {
    let (single, coin) = match u32::from_be_bytes(*data.first_chunk()?) {
        0x4666_fc80 => (true, Coin::Neither),  // swapTokensSingleV3ERC20ToERC20
        0x7332_14a3 => (true, Coin::Out),      // swapTokensSingleV3ERC20ToNative
        0xaf70_60fd => (true, Coin::In),       // swapTokensSingleV3NativeToERC20
        0x5fd9_ae2e => (false, Coin::Neither), // swapTokensMultipleV3ERC20ToERC20
        0x2c57_e884 => (false, Coin::Out),     // swapTokensMultipleV3ERC20ToNative
        0x736e_ac0b => (false, Coin::In),      // swapTokensMultipleV3NativeToERC20
        0x4630_a0d8 => (false, Coin::Neither), // swapTokensGeneric
        _ => return None,
    };
    let (id, receiver, floor, legs) = if single {
        // A single leg is paid for whether or not it asks to be.
        let (id, _, _, receiver, floor, leg) = abi::leading::<Swap<SwapData>>(data)?;
        (id, receiver, floor, vec![SwapData { requiresDeposit: true, ..leg }])
    } else {
        let (id, _, _, receiver, floor, legs) = abi::leading::<Swap<sol_data::Array<SwapData>>>(data)?;
        (id, receiver, floor, legs)
    };
    let output = legs.last()?.receivingAssetId;
    if coin == Coin::In {
        decoded.sell = Some(NATIVE);
    }
    read_legs(decoded, &legs);
    decoded.recognised = true;
    decoded.to_chain = decoded.chain;
    decoded.buy = Some(if coin == Coin::Out { NATIVE } else { output });
    decoded.recipient = Some(receiver);
    decoded.amount_out_min = Some(Amount(floor));
    Some(id)
}

/// Every bridge function begins with `BridgeData`, and has its source legs, if any, next.
fn read_bridge(decoded: &mut Decoded, offer: &Offer, data: &[u8]) -> Option<B256> {
    let known = abi::one_of::<BridgesCalls>(data);
    let (bridge,) = abi::leading::<(BridgeData,)>(data)?;
    // Other arguments could decode as `BridgeData` by chance, but not with this quote's id in them.
    if known.is_none() && bridge.transactionId != offer.id {
        return None;
    }
    decoded.recognised = known.is_some();
    decoded.to_chain = bridge.destinationChainId.try_into().ok();
    decoded.recipient = Some(bridge.receiver).filter(|receiver| *receiver != NON_EVM_RECEIVER);

    let (legs, across, relay) = match known {
        Some(BridgesCalls::startBridgeTokensViaAcrossV4(call)) => (None, Some(call.across), None),
        Some(BridgesCalls::swapAndStartBridgeTokensViaAcrossV4(call)) => (Some(call.legs), Some(call.across), None),
        Some(BridgesCalls::startBridgeTokensViaRelayDepository(call)) => (None, None, Some(call.relay)),
        Some(BridgesCalls::swapAndStartBridgeTokensViaRelayDepository(call)) => {
            (Some(call.legs), None, Some(call.relay))
        }
        Some(BridgesCalls::swapAndStartBridgeTokensViaLayerSwap(call)) => (Some(call.legs), None, None),
        None if bridge.hasSourceSwaps => {
            let legs = abi::leading::<(BridgeData, sol_data::Array<SwapData>)>(data).map(|(_, legs)| legs);
            (Some(legs.unwrap_or_default()), None, None)
        }
        None => (None, None, None),
    };
    // `minAmount` is what the bridge is handed on this chain. It is never the floor on the other.
    match &legs {
        Some(legs) => read_legs(decoded, legs),
        None => decoded.pull(bridge.sendingAssetId, Amount(bridge.minAmount)),
    }
    decoded.refund_to = relay.map(|relay| relay.depositor);
    let message = across.as_ref().is_some_and(|across| !across.message.is_empty());
    decoded.flag(bridge.hasDestinationCall || message, Contradiction::DestinationCall);
    if let Some(across) = across {
        read_across(decoded, offer, &across, legs.map(|_| Amount(bridge.minAmount)));
    }
    Some(bridge.transactionId)
}

/// `after_legs` is the least that source legs hand to the bridge, when there are any.
fn read_across(decoded: &mut Decoded, offer: &Offer, across: &AcrossV4Data, after_legs: Option<Amount>) {
    let found = across.receiverAddress;
    decoded.flag(decoded.recipient.is_some_and(|to| to.into_word() != found), Contradiction::BridgeReceiver { found });
    decoded.refund_to = Some(Address::from_word(across.refundAddress));
    // After legs the diamond ignores `outputAmount` and computes its own.
    decoded.amount_out_min = match after_legs {
        Some(bridged) => bridged.scale(U256::from(across.outputAmountMultiplier), MULTIPLIER_ONE),
        None => Some(Amount(across.outputAmount)),
    };
    // Across names the coin by its wrapped form, and unwraps it for the recipient.
    let named = Some(Address::from_word(across.receivingAssetId)).filter(|a| a.into_word() == across.receivingAssetId);
    decoded.buy = match decoded.to_chain.and_then(chains::wrapped_coin) {
        _ if offer.stated.buy != NATIVE || named == Some(NATIVE) => named,
        Some(wrapped) if named == Some(wrapped) => Some(NATIVE),
        Some(_) => named,
        None => None,
    };
}

fn read_legs(decoded: &mut Decoded, legs: &[SwapData]) {
    let Some(first) = legs.first() else { return };
    let input = *decoded.sell.get_or_insert(first.sendingAssetId);
    // The coin cannot be pulled, so a later leg that spends some takes nothing more from the wallet.
    for leg in legs.iter().filter(|leg| leg.requiresDeposit && (leg.sendingAssetId != NATIVE || input == NATIVE)) {
        decoded.pull(leg.sendingAssetId, Amount(leg.fromAmount));
    }
    decoded.amount_in.get_or_insert(if input == NATIVE { Amount(first.fromAmount) } else { Amount::ZERO });
    decoded.fees.extend(legs.iter().flat_map(fees_of));
}

fn fees_of(leg: &SwapData) -> Vec<Payout> {
    // The older collector keeps LI.FI's part, and holds the integrator's until it is withdrawn.
    let collected = |integrator, theirs, lifis| {
        vec![Share { recipient: integrator, amount: theirs }, Share { recipient: leg.callTo, amount: lifis }]
    };
    let (token, shares) = match abi::one_of(&leg.callData) {
        Some(FeesCalls::forwardERC20Fees(call)) => (call.token, call.shares),
        Some(FeesCalls::forwardNativeFees(call)) => (NATIVE, call.shares),
        Some(FeesCalls::collectTokenFees(call)) => {
            (call.token, collected(call.integrator, call.integratorFee, call.lifiFee))
        }
        Some(FeesCalls::collectNativeFees(call)) => {
            (NATIVE, collected(call.integrator, call.integratorFee, call.lifiFee))
        }
        None => return Vec::new(),
    };
    let paid = shares.into_iter().filter(|share| !share.amount.is_zero());
    paid.map(|share| Payout { token, recipient: share.recipient, amount: Amount(share.amount) }).collect()
}
