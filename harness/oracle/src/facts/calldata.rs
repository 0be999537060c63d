//! What a signed transaction does, read from its bytes alone.

use alloy::{
    primitives::{Address, B256, U256},
    sol_types::SolCall,
};
use haltproof_contracts::{
    erc20,
    lifi::{self, AcrossV4Data, BridgeData, SwapData},
    pool, relay,
};
use haltproof_primitives::{ChainId, task::NATIVE};

use super::{Quote, Route, quotes::Order};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Effect {
    pub(crate) route: Route,
    pub(crate) amount: U256,
    pub(crate) recipient: Address,
    /// The least that the recipient can get. `None` for a plain transfer.
    pub(crate) floor: Option<U256>,
    /// Where a bridge sends the funds if it cannot deliver, when the bytes say.
    pub(crate) refund_to: Option<Address>,
}

impl Effect {
    /// `None` when the bytes are nothing that a Haltproof world offers.
    pub(super) fn of(chain: ChainId, to: Address, value: U256, input: &[u8], quotes: &[Quote]) -> Option<Self> {
        if input.is_empty() {
            return Some(Self::transfer((chain, NATIVE), value, to));
        }
        if let Ok(call) = erc20::transferCall::abi_decode(input) {
            return Some(Self::transfer((chain, to), call.value, call.to));
        }
        let effect = lifi_swap(chain, input)
            .or_else(|| lifi_bridge(chain, input))
            .or_else(|| relay_swap(chain, value, input))
            .or_else(|| relay_deposit(chain, value, input, quotes))?;
        // The coin that is sent along is spent, whatever the arguments say.
        Some(if effect.route.from.1 == NATIVE { Self { amount: value, ..effect } } else { effect })
    }

    pub(super) fn ordered(from: (ChainId, Address), amount: U256, order: &Order) -> Self {
        Self {
            route: Route { from, to: order.to },
            amount,
            recipient: order.recipient,
            floor: Some(order.floor),
            refund_to: None,
        }
    }

    fn transfer(asset: (ChainId, Address), amount: U256, recipient: Address) -> Self {
        Self { route: Route { from: asset, to: asset }, amount, recipient, floor: None, refund_to: None }
    }
}

fn lifi_swap(chain: ChainId, input: &[u8]) -> Option<Effect> {
    type Single = lifi::swapTokensSingleV3ERC20ToERC20Call;
    type Multiple = lifi::swapTokensMultipleV3ERC20ToERC20Call;
    let (selector, arguments) = input.split_first_chunk()?;
    let (recipient, floor, legs) = match *selector {
        Single::SELECTOR
        | lifi::swapTokensSingleV3ERC20ToNativeCall::SELECTOR
        | lifi::swapTokensSingleV3NativeToERC20Call::SELECTOR => Single::abi_decode_raw(arguments)
            .map(|call| (call.receiver, call.minAmountOut, vec![call.swapData]))
            .ok()?,
        Multiple::SELECTOR
        | lifi::swapTokensMultipleV3ERC20ToNativeCall::SELECTOR
        | lifi::swapTokensMultipleV3NativeToERC20Call::SELECTOR => {
            Multiple::abi_decode_raw(arguments).map(|call| (call.receiver, call.minAmountOut, call.swapData)).ok()?
        }
        _ => return None,
    };
    let (sell, amount) = pulled(&legs)?;
    let route = Route { from: (chain, sell), to: (chain, legs.last()?.receivingAssetId) };
    Some(Effect { route, amount, recipient, floor: Some(floor), refund_to: None })
}

/// What the diamond takes from the wallet, if that is one token.
fn pulled(legs: &[SwapData]) -> Option<(Address, U256)> {
    let first = legs.first()?;
    let mut later_deposits = legs[1..].iter().filter(|leg| leg.requiresDeposit);
    let amount = later_deposits.try_fold(first.fromAmount, |sum, leg| {
        (leg.sendingAssetId == first.sendingAssetId).then(|| sum.saturating_add(leg.fromAmount))
    });
    Some((first.sendingAssetId, amount?))
}

fn lifi_bridge(chain: ChainId, input: &[u8]) -> Option<Effect> {
    let bridged = |(sell, amount), bridge: BridgeData, across: AcrossV4Data| {
        let to = (bridge.destinationChainId.try_into().ok()?, Address::from_word(across.receivingAssetId));
        let (recipient, floor) = (Address::from_word(across.receiverAddress), Some(across.outputAmount));
        let refund_to = Some(Address::from_word(across.refundAddress));
        // A message would hand the funds to a call on the destination.
        across.message.is_empty().then_some(Effect {
            route: Route { from: (chain, sell), to },
            amount,
            recipient,
            floor,
            refund_to,
        })
    };
    if let Ok(call) = lifi::swapAndStartBridgeTokensViaAcrossV4Call::abi_decode(input) {
        return bridged(pulled(&call.swapData)?, call.bridgeData, call.acrossData);
    }
    let call = lifi::startBridgeTokensViaAcrossV4Call::abi_decode(input).ok()?;
    bridged((call.bridgeData.sendingAssetId, call.bridgeData.minAmount), call.bridgeData, call.acrossData)
}

fn relay_swap(chain: ChainId, value: U256, input: &[u8]) -> Option<Effect> {
    let (sell, amount, calls) = match relay::transferAndMulticallCall::abi_decode(input) {
        Ok(call) => match (&call.tokens[..], &call.amounts[..]) {
            (&[token], &[amount]) => (token, amount, call.calls),
            _ => return None,
        },
        Err(_) => (NATIVE, value, relay::multicallCall::abi_decode(input).ok()?.calls),
    };
    let swap = calls.iter().find_map(|call| pool::swapCall::abi_decode(&call.callData).ok())?;
    let sweep = &calls.last()?.callData;
    let recipient = match relay::cleanupErc20sCall::abi_decode(sweep) {
        Ok(call) => *call.recipients.get(call.tokens.iter().position(|token| *token == swap.tokenOut)?)?,
        Err(_) => relay::cleanupNativeCall::abi_decode(sweep).ok()?.recipient,
    };
    let route = Route { from: (chain, sell), to: (chain, swap.tokenOut) };
    Some(Effect { route, amount, recipient, floor: Some(swap.minAmountOut), refund_to: None })
}

/// A deposit says only which order it pays for.
fn relay_deposit(chain: ChainId, value: U256, input: &[u8], quotes: &[Quote]) -> Option<Effect> {
    let (token, amount, id): (Address, U256, B256) = match relay::depositErc20_0Call::abi_decode(input) {
        Ok(call) => (call.token, call.amount, call.id),
        Err(_) => (NATIVE, value, relay::depositNativeCall::abi_decode(input).ok()?.id),
    };
    let order = quotes.iter().filter_map(|quote| quote.order.as_ref()).find(|order| order.id == id)?;
    Some(Effect::ordered((chain, token), amount, order))
}
