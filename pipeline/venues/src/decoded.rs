//! What the bytes that would be signed really do.

use alloy::primitives::{Address, B256};
use haltproof_primitives::{Amount, ChainId, Provider};
use serde::{Deserialize, Serialize};

use crate::{Offer, Step, evm::Call, lifi, relay};

/// A field is `None` when the bytes do not say. It is never filled in from the provider's JSON.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Decoded {
    /// Whether the function is one that we know. Of another LI.FI bridge, the arguments that all share are still read.
    pub recognised: bool,
    pub chain: Option<ChainId>,
    /// The contract that is called, or that a signature pays.
    pub target: Option<Address>,
    /// The router and depository that the target is told to use. The other fields hold only if these are the
    /// provider's own, so they belong on the allowlist as much as the target does.
    pub via: Vec<Address>,
    pub value: Option<Amount>,
    pub sell: Option<Address>,
    pub amount_in: Option<Amount>,
    pub to_chain: Option<ChainId>,
    pub buy: Option<Address>,
    pub recipient: Option<Address>,
    pub amount_out_min: Option<Amount>,
    pub refund_to: Option<Address>,
    pub fees: Vec<Payout>,
    pub contradictions: Vec<Contradiction>,
}

/// A fixed amount that the bytes pay to someone on the way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Payout {
    pub token: Address,
    pub recipient: Address,
    pub amount: Amount,
}

/// Parts of an offer that disagree, or something it does that the fields of [`Decoded`] cannot express.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
pub enum Contradiction {
    #[error("the recipe has {0} steps that can move funds, and only the last is decoded")]
    SeveralActions(usize),
    #[error("an approval on {token} is not a plain approval of the input for the offer's spender")]
    StrayApproval { token: Address },
    #[error("the calldata carries transaction id {found}, not the quote's")]
    TransactionId { found: B256 },
    #[error("the call also takes {amount} of {token} from the wallet")]
    ExtraPull { token: Address, amount: Amount },
    #[error("the permit is not for the token and amount that the call spends")]
    Permit,
    #[error("the bridge is told to pay {found}, not the receiver that LI.FI records")]
    BridgeReceiver { found: B256 },
    #[error("the funds go into a call on the destination chain")]
    DestinationCall,
    #[error("the order id is {stated}, but the order data hashes to {computed}")]
    OrderId { stated: B256, computed: B256 },
    #[error("the deposit is made for order {found}, not for the quote's")]
    DepositId { found: B256 },
    #[error("the deposit's chain, token or amount is not the order's input")]
    DepositInput,
    #[error("the deposit is made in the name of {found}, not of the wallet")]
    Depositor { found: Address },
    #[error("the router makes more than one deposit")]
    SeveralDeposits,
    #[error("the order is not signed by its solver")]
    OrderSignature,
    #[error("the order does not have exactly one input and one output")]
    OrderShape,
    #[error("the order delivers on {found:?}, not on the quote's chain")]
    OrderChain { found: String },
    #[error("the order names a token or a party that is not an EVM address")]
    ForeignAddress,
    #[error("the order lets a refund go to a third party")]
    StrayRefund,
    #[error("the router sends all it holds of {token} to {recipient}")]
    StraySweep { token: Address, recipient: Address },
}

impl Offer {
    pub fn decode(&self) -> Decoded {
        let mut decoded = match (self.action(), self.provider) {
            (Some(Step::Transaction(call)), Provider::Lifi) => lifi::decode(self, call),
            (Some(Step::Transaction(call)), Provider::Relay) => relay::decode(self, call),
            (Some(Step::Transaction(call)), Provider::Zerox) => Decoded::envelope(call),
            (Some(Step::Signature(request)), _) => relay::decode_signature(self, request),
            _ => Decoded::default(),
        };
        let actions = self.actions().count();
        decoded.flag(actions > 1, Contradiction::SeveralActions(actions));
        for step in &self.steps {
            if let Step::Approve { call, spender, .. } = step {
                let plain = *step == Step::from(call.clone()) && call.value.is_zero();
                let of_input = call.to == self.stated.sell && decoded.chain.is_none_or(|chain| chain == call.chain_id);
                let expected = plain && of_input && self.spender == Some(*spender);
                decoded.flag(!expected, Contradiction::StrayApproval { token: call.to });
            }
        }
        decoded
    }
}

impl Decoded {
    /// Every contract that the action trusts with funds.
    pub fn counterparties(&self) -> impl Iterator<Item = Address> {
        self.target.iter().chain(&self.via).copied()
    }

    /// What any transaction says, whatever its calldata.
    pub(crate) fn envelope(call: &Call) -> Self {
        Self { chain: Some(call.chain_id), target: Some(call.to), value: Some(call.value), ..Self::default() }
    }

    pub(crate) fn flag(&mut self, found: bool, contradiction: Contradiction) {
        if found {
            self.contradictions.push(contradiction);
        }
    }

    /// Books what the call takes from the wallet. The first token is the input; any other is a contradiction.
    pub(crate) fn pull(&mut self, token: Address, amount: Amount) {
        if *self.sell.get_or_insert(token) == token {
            self.amount_in = Some(self.amount_in.unwrap_or_default().saturating_add(amount));
        } else {
            self.contradictions.push(Contradiction::ExtraPull { token, amount });
        }
    }
}
