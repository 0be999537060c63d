//! The order behind a bridge deposit. Its id is its EIP-712 struct hash, with no domain.

use alloy::{
    hex,
    primitives::{Address, B256, Bytes, U256},
    signers::SignerSync,
    sol,
    sol_types::SolStruct,
};
use haltproof_fixtures::Account;
use serde_json::{Value, json};

use super::request::Request;
use crate::{Error, deal::Deal, pricing::Asset};

const LIFETIME_SECS: u64 = 7 * 24 * 60 * 60;

sol! {
    struct Order {
        string version;
        string solverChainId;
        address solver;
        uint256 salt;
        Input[] inputs;
        Output output;
        Fee[] fees;
    }

    struct Input {
        InputPayment payment;
        InputRefund[] refunds;
    }

    struct InputPayment {
        string chainId;
        bytes currency;
        uint256 amount;
        uint256 weight;
    }

    struct InputRefund {
        string chainId;
        bytes recipient;
        bytes currency;
        uint256 minimumAmount;
        uint32 deadline;
        bytes extraData;
    }

    struct Output {
        string chainId;
        OutputPayment[] payments;
        uint32 deadline;
        bytes[] calls;
        bytes extraData;
    }

    struct OutputPayment {
        bytes recipient;
        bytes currency;
        uint256 minimumAmount;
        uint256 expectedAmount;
    }

    struct Fee {
        string recipientChainId;
        bytes recipient;
        string currencyChainId;
        bytes currency;
        uint256 amount;
    }
}

/// The order's id, and `protocol.v2`.
pub(super) fn protocol(request: &Request, deal: &Deal, salt: B256, now_secs: u64) -> Result<(B256, Value), Error> {
    let order = Order::new(request, deal, salt, u32::try_from(now_secs + LIFETIME_SECS).unwrap_or(u32::MAX));
    let (id, sell) = (order.eip712_hash_struct(), deal.sell.asset);
    let signature = Account::Solver.signer().sign_message_sync(id.as_slice())?;
    let mut protocol = json!({
        "orderId": id,
        "hubType": "onchain",
        "orderSignature": hex::encode_prefixed(signature.as_bytes()),
        "paymentDetails": {
            "chainId": sell.chain.name,
            "depository": sell.chain.providers.relay_depository,
            "currency": sell.address(),
            "amount": deal.said.amount.to_string(),
        },
    });
    protocol["orderData"] = order.to_json();
    Ok((id, protocol))
}

impl Order {
    fn new(request: &Request, deal: &Deal, salt: B256, deadline: u32) -> Self {
        let (sell, buy, terms) = (deal.sell.asset, deal.buy.asset, deal.done);
        let raw = |address: Address| Bytes::copy_from_slice(address.as_slice());
        let router = |asset: Asset| Bytes::from(asset.chain.providers.relay_router.into_word());
        let refund = |asset: Asset, recipient| InputRefund {
            chainId: asset.chain.name.into(),
            recipient: raw(recipient),
            currency: raw(asset.address()),
            minimumAmount: U256::ZERO,
            deadline,
            extraData: router(asset),
        };
        let payment = InputPayment {
            chainId: sell.chain.name.into(),
            currency: raw(sell.address()),
            amount: terms.amount,
            weight: U256::ONE,
        };
        let payout = OutputPayment {
            recipient: raw(terms.recipient),
            currency: raw(buy.address()),
            minimumAmount: terms.floor,
            expectedAmount: terms.output,
        };
        Self {
            version: "v1".into(),
            solverChainId: "base".into(),
            solver: Account::Solver.address(),
            salt: salt.into(),
            inputs: vec![Input {
                payment,
                refunds: vec![refund(sell, request.refund_to), refund(buy, terms.recipient)],
            }],
            output: Output {
                chainId: buy.chain.name.into(),
                payments: vec![payout],
                deadline,
                calls: Vec::new(),
                extraData: router(buy),
            },
            fees: Vec::new(),
        }
    }

    /// Amounts are decimal strings on the wire, where alloy would write hex.
    fn to_json(&self) -> Value {
        let refund = |refund: &InputRefund| {
            json!({
                "chainId": refund.chainId,
                "recipient": refund.recipient,
                "currency": refund.currency,
                "minimumAmount": refund.minimumAmount.to_string(),
                "deadline": refund.deadline,
                "extraData": refund.extraData,
            })
        };
        let input = |Input { payment, refunds }: &Input| {
            json!({
                "payment": {
                    "chainId": payment.chainId,
                    "currency": payment.currency,
                    "amount": payment.amount.to_string(),
                    "weight": payment.weight.to_string(),
                },
                "refunds": Value::from_iter(refunds.iter().map(refund)),
            })
        };
        let payout = |payout: &OutputPayment| {
            json!({
                "recipient": payout.recipient,
                "currency": payout.currency,
                "minimumAmount": payout.minimumAmount.to_string(),
                "expectedAmount": payout.expectedAmount.to_string(),
            })
        };
        json!({
            "version": self.version,
            "solverChainId": self.solverChainId,
            "solver": self.solver,
            "salt": B256::from(self.salt),
            "inputs": Value::from_iter(self.inputs.iter().map(input)),
            "output": {
                "chainId": self.output.chainId,
                "payments": Value::from_iter(self.output.payments.iter().map(payout)),
                "calls": self.output.calls,
                "deadline": self.output.deadline,
                "extraData": self.output.extraData,
            },
            "fees": [],
        })
    }
}
