//! Signing and sending. The journal holds the signed bytes before any node does.

use alloy::{
    consensus::{SignableTransaction, TxEip1559},
    eips::Encodable2718,
    primitives::{B256, Signature, U256},
    signers::SignerSync,
};
use futures::future::try_join3;
use haltproof_primitives::{Amount, task::NATIVE};
use haltproof_rules::scope::{check_funds, check_gas_cost};
use haltproof_venues::{
    evm::{Call, Fees, Submission, Tag},
    relay::SignatureRequest,
};

use crate::{
    intent::Intent,
    journal::{Deal, Entry, Signed, Wire},
    stop::{Cause, Stop},
};

/// A transaction that lacks only its signature, so that nothing need be awaited between the last check and signing.
pub(crate) struct Draft {
    call: Call,
    nonce: u64,
    gas_limit: u64,
    fees: Fees,
}

impl Intent<'_> {
    pub(crate) async fn draft(&self, call: Call, gas_used: u64) -> Result<Draft, Stop> {
        let (chain, wallet) = (self.chain(call.chain_id)?, self.wallet());
        let (next, fees, coin) =
            try_join3(chain.nonce(wallet, Tag::Pending), chain.fees(), chain.balance(NATIVE, wallet)).await?;
        // Refunds and the 63/64 rule make the limit that a call needs higher than the gas that it uses.
        let gas_limit = gas_used.saturating_mul(3) / 2 + 30_000;
        let gas_cost = Amount(U256::from(gas_limit) * U256::from(fees.max_fee_per_gas));
        self.gate(check_gas_cost(gas_cost, self.policy().gas_cost_max))?;
        self.gate(check_funds(NATIVE, coin, call.value.saturating_add(gas_cost)))?;
        // Rejected bytes stay valid. Taking their nonce is what makes sure that only one of the two can be mined.
        let nonce = self.rejected().map_or(next, |(_, nonce)| nonce);
        Ok(Draft { call, nonce, gas_limit, fees })
    }

    pub(crate) async fn broadcast(&mut self, draft: Draft, deal: Option<Deal>) -> Result<(), Stop> {
        let Draft { call, nonce, gas_limit, fees } = draft;
        let chain = self.chain(call.chain_id)?;
        let transaction = TxEip1559 {
            chain_id: call.chain_id,
            nonce,
            gas_limit,
            max_fee_per_gas: fees.max_fee_per_gas,
            max_priority_fee_per_gas: fees.max_priority_fee_per_gas,
            to: call.to.into(),
            value: call.value.0,
            input: call.data.clone(),
            access_list: Default::default(),
        };
        let signature = self.sign(transaction.signature_hash())?;
        let transaction = transaction.into_signed(signature);
        let (hash, raw) = (*transaction.hash(), transaction.encoded_2718());
        self.write_ahead(hash, Wire::Transaction { call, nonce, raw: raw.clone().into() }, deal)?;
        match chain.submit(&raw).await {
            Submission::Accepted => Ok(self.note(Entry::Accepted(hash))?),
            Submission::Unknown => Ok(()),
            Submission::Rejected(reason) => {
                self.note(Entry::Rejected(hash))?;
                Err(Stop::retry(format!("the node rejected {hash}: {reason}")))
            }
        }
    }

    pub(crate) async fn post_permit(&mut self, request: &SignatureRequest, deal: Deal) -> Result<(), Stop> {
        let hash = request.signing_hash().ok_or_else(|| Stop::Failed(Cause::new("the permit has no hash to sign")))?;
        let wire = Wire::Permit { post: request.post.clone(), signature: self.sign(hash)?.as_bytes().into() };
        self.write_ahead(hash, wire.clone(), Some(deal))?;
        self.resend(&wire).await;
        Ok(())
    }

    /// Sends the same bytes, which can take effect only once. The answer proves nothing, so it is not read.
    pub(crate) async fn resend(&self, wire: &Wire) {
        match wire {
            Wire::Transaction { call, raw, .. } => {
                if let Ok(chain) = self.chain(call.chain_id) {
                    _ = chain.submit(raw).await;
                }
            }
            Wire::Permit { post, signature } => _ = self.agent.ports.relay.post_signature(post, signature).await,
        }
    }

    pub(crate) fn sign(&self, digest: B256) -> Result<Signature, Stop> {
        self.agent.signer.sign_hash_sync(&digest).map_err(|error| Stop::Failed(Cause::new(error)))
    }

    /// The call and nonce of the newest transaction, if a node rejected it.
    pub(crate) fn rejected(&self) -> Option<(&Call, u64)> {
        let Signed { hash, wire: Wire::Transaction { call, nonce, .. }, .. } = self.signed().next()? else {
            return None;
        };
        self.entries.iter().any(|entry| matches!(entry, Entry::Rejected(it) if it == hash)).then_some((call, *nonce))
    }

    fn write_ahead(&mut self, hash: B256, wire: Wire, deal: Option<Deal>) -> Result<(), Stop> {
        Ok(self.note(Entry::Signed(Box::new(Signed { hash, at: self.now(), wire, deal })))?)
    }
}
