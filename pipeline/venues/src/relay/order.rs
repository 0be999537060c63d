//! The order behind a deposit. A deposit's calldata names no recipient, chain or floor: its id is the hash of these.

use alloy::{
    primitives::{Address, B256, Bytes, eip191_hash_message},
    sol,
    sol_types::SolStruct,
};
use haltproof_primitives::{Amount, ChainId};
use serde::{Deserialize, Serialize};

use crate::{Contradiction, Decoded, Offer, Payout, chains, signature};

sol! {
    #![sol(extra_derives(Debug, PartialEq, Eq, Serialize, Deserialize))]

    struct Order {
        string version; string solverChainId; address solver; uint256 salt; Input[] inputs; Output output; Fee[] fees;
    }
    struct Input { InputPayment payment; InputRefund[] refunds; }
    struct InputPayment { string chainId; bytes currency; uint256 amount; uint256 weight; }
    struct InputRefund {
        string chainId; bytes recipient; bytes currency; uint256 minimumAmount; uint32 deadline; bytes extraData;
    }
    struct Output { string chainId; OutputPayment[] payments; uint32 deadline; bytes[] calls; bytes extraData; }
    struct OutputPayment { bytes recipient; bytes currency; uint256 minimumAmount; uint256 expectedAmount; }
    struct Fee { string recipientChainId; bytes recipient; string currencyChainId; bytes currency; uint256 amount; }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SignedOrder {
    #[serde(rename = "orderId")]
    pub id: B256,
    #[serde(rename = "orderData")]
    pub data: Order,
    /// The solver's, over the id. Relay sends it only when asked.
    #[serde(rename = "orderSignature")]
    pub signature: Option<Bytes>,
}

impl Order {
    /// The EIP-712 struct hash, with no domain.
    pub fn id(&self) -> B256 {
        self.eip712_hash_struct()
    }
}

/// A payment into the depository, as the bytes make it.
pub(super) struct Deposited {
    pub(super) id: B256,
    /// Zero stands for the caller.
    pub(super) depositor: Address,
    pub(super) token: Address,
    /// `None` when it is whatever an earlier swap yields.
    pub(super) amount: Option<Amount>,
}

/// Reads the order's terms into `decoded`, if the deposit commits to them.
pub(super) fn bind(decoded: &mut Decoded, offer: &Offer, deposit: &Deposited) {
    let found = deposit.depositor;
    decoded.flag(!found.is_zero() && found != offer.stated.wallet, Contradiction::Depositor { found });
    let Some(SignedOrder { id, data: order, signature }) = &offer.order else { return };

    let computed = order.id();
    let forged = |signed: &Bytes| signature::signer(eip191_hash_message(id), signed) != Some(order.solver);
    decoded.flag(computed != *id, Contradiction::OrderId { stated: *id, computed });
    decoded.flag(deposit.id != *id, Contradiction::DepositId { found: deposit.id });
    decoded.flag(signature.as_ref().is_some_and(forged), Contradiction::OrderSignature);
    if deposit.id != computed {
        return;
    }
    let ([Input { payment: input, refunds }], [output]) = (&order.inputs[..], &order.output.payments[..]) else {
        return decoded.contradictions.push(Contradiction::OrderShape);
    };

    let funded = decoded.chain.is_some_and(|chain| may_name(&input.chainId, chain))
        && evm_address(&input.currency) == Some(deposit.token)
        && deposit.amount.is_none_or(|amount| amount.0 == input.amount);
    decoded.flag(!funded, Contradiction::DepositInput);
    decoded.flag(!order.output.calls.is_empty(), Contradiction::DestinationCall);

    let slug = &order.output.chainId;
    decoded.to_chain = chains::from_slug(slug);
    let elsewhere = decoded.to_chain.is_none() && !may_name(slug, offer.stated.to_chain);
    decoded.flag(elsewhere, Contradiction::OrderChain { found: slug.clone() });
    decoded.buy = evm_address(&output.currency);
    decoded.recipient = evm_address(&output.recipient);
    decoded.amount_out_min = Some(Amount(output.minimumAmount));

    let at_origin = refunds.iter().find(|refund| refund.chainId == input.chainId);
    decoded.refund_to = at_origin.and_then(|refund| evm_address(&refund.recipient));
    let parties = [decoded.refund_to, decoded.recipient, Some(offer.stated.wallet)];
    let stray = |refund: &InputRefund| evm_address(&refund.recipient).is_none_or(|to| !parties.contains(&Some(to)));
    decoded.flag(refunds.iter().any(stray), Contradiction::StrayRefund);

    let fees: Option<Vec<_>> = order.fees.iter().map(Fee::payout).collect();
    decoded.flag(decoded.buy.and(decoded.recipient).is_none() || fees.is_none(), Contradiction::ForeignAddress);
    decoded.fees.extend(fees.into_iter().flatten());
}

impl Fee {
    fn payout(&self) -> Option<Payout> {
        let (token, recipient) = (evm_address(&self.currency)?, evm_address(&self.recipient)?);
        Some(Payout { token, recipient, amount: Amount(self.amount) })
    }
}

/// A slug that we do not know may still name a chain that we do not know.
fn may_name(slug: &str, chain: ChainId) -> bool {
    chains::from_slug(slug) == chains::slug(chain).map(|_| chain)
}

fn evm_address(bytes: &Bytes) -> Option<Address> {
    bytes.as_ref().try_into().ok()
}
