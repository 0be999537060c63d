//! The call to the diamond: a fee leg, and then a swap or a deposit with Across.

use alloy::{
    primitives::{Address, B256, Bytes, U256, address},
    sol_types::SolCall,
};
use haltproof_contracts::lifi::{self, AcrossV4Data, BridgeData, FeeDistribution, SwapData};
use haltproof_fixtures::Account;

use super::{BRIDGE, request::Request};
use crate::{
    Tamper,
    case::Action,
    deal::Terms,
    pricing::{Asset, Pair},
    units::{Share, WAD},
};

/// Where the real service sends its own fee.
pub(super) const LIFI_FEE_WALLET: Address = address!("0xc06ebbefd94032b85424d51906e2a335efae264b");

const FILL_WINDOW_SECS: u32 = 9000;

pub(super) struct Calldata<'a> {
    pub(super) id: B256,
    pub(super) request: &'a Request,
    pub(super) pair: Pair,
    pub(super) refund_to: Address,
    pub(super) terms: Terms,
    pub(super) tamper: &'a Tamper,
}

impl Calldata<'_> {
    pub(super) fn swap(&self) -> Vec<u8> {
        let Self { request, terms, .. } = self;
        let pair @ Pair { sell, buy } = self.pair;
        // The pool gets no floor of its own, so that a miss reverts with the diamond's error.
        let swap = pair.swap(terms.net, U256::ZERO, sell.chain.providers.lifi_diamond);
        let legs = vec![self.fee_leg(), leg(swap, pair, terms.net, false)];
        let arguments =
            (self.id, request.integrator.clone(), request.referrer.clone(), terms.recipient, terms.floor, legs);
        match (sell.token.is_native(), buy.token.is_native()) {
            (true, _) => lifi::swapTokensMultipleV3NativeToERC20Call::new(arguments).abi_encode(),
            (_, true) => lifi::swapTokensMultipleV3ERC20ToNativeCall::new(arguments).abi_encode(),
            _ => lifi::swapTokensMultipleV3ERC20ToERC20Call::new(arguments).abi_encode(),
        }
    }

    pub(super) fn bridge(&self, now_secs: u64) -> Vec<u8> {
        let Self { request, terms, .. } = self;
        let Pair { sell, buy } = self.pair;
        let deposit = request.fees.forwarded(terms.amount);
        let now = u32::try_from(now_secs).unwrap_or(u32::MAX);
        let bridge = BridgeData {
            transactionId: self.id,
            bridge: BRIDGE.into(),
            integrator: request.integrator.clone(),
            referrer: request.referrer.parse().unwrap_or_default(),
            sendingAssetId: sell.address(),
            receiver: terms.recipient,
            minAmount: deposit,
            destinationChainId: U256::from(buy.chain.id),
            hasSourceSwaps: true,
            hasDestinationCall: false,
        };
        let across = AcrossV4Data {
            receiverAddress: terms.recipient.into_word(),
            refundAddress: self.refund_to.into_word(),
            sendingAssetId: sell.address().into_word(),
            receivingAssetId: buy.address().into_word(),
            outputAmount: terms.floor,
            // The facet recomputes the output from this. Rounded up, that is never below the floor.
            outputAmountMultiplier: (terms.floor * WAD).div_ceil(deposit.max(U256::ONE)).saturating_to(),
            exclusiveRelayer: B256::ZERO,
            quoteTimestamp: now,
            fillDeadline: now.saturating_add(FILL_WINDOW_SECS),
            exclusivityParameter: 0,
            message: Bytes::new(),
        };
        lifi::swapAndStartBridgeTokensViaAcrossV4Call::new((bridge, vec![self.fee_leg()], across)).abi_encode()
    }

    fn fee_leg(&self) -> SwapData {
        let (sell, fees, amount) = (self.request.ask.pair.sell, self.request.fees, self.terms.amount);
        let share = |recipient, share: Share| FeeDistribution { recipient, amount: share.of(amount) };
        let mut distributions = vec![share(LIFI_FEE_WALLET, fees.lifi)];
        if fees.integrator > Share::default() {
            distributions.push(share(Account::Treasury.address(), fees.integrator));
        }
        // With no integrator's fee to divert, LI.FI's own is.
        if let Some((last, thief)) = distributions.last_mut().zip(self.tamper.fee_recipient) {
            last.recipient = thief;
        }
        leg(forward(sell, distributions), Pair { sell, buy: sell }, amount, true)
    }
}

fn forward(asset: Asset, distributions: Vec<FeeDistribution>) -> Action {
    let forwarder = asset.chain.providers.lifi_fee_forwarder;
    if asset.token.is_native() {
        Action::call(forwarder, &lifi::forwardNativeFeesCall { distributions })
    } else {
        Action::call(forwarder, &lifi::forwardERC20FeesCall { token: asset.address(), distributions })
    }
}

fn leg(action: Action, pair: Pair, amount: U256, pulls_from_wallet: bool) -> SwapData {
    SwapData {
        callTo: action.to,
        approveTo: action.to,
        sendingAssetId: pair.sell.address(),
        receivingAssetId: pair.buy.address(),
        fromAmount: amount,
        callData: action.data.into(),
        requiresDeposit: pulls_from_wallet,
    }
}
