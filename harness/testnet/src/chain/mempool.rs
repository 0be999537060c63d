//! Which transactions are accepted, and where they wait. The rules and their wording are Anvil's.

use std::sync::Arc;

use alloy::{
    consensus::{Transaction, TxEnvelope, transaction::SignerRecoverable},
    eips::Decodable2718,
    primitives::{Address, TxHash, U256},
};
use haltproof_primitives::ChainId;
use revm::{context_interface::cfg::gas::calculate_initial_tx_gas, primitives::eip3860::MAX_INITCODE_SIZE};

use crate::{
    RpcError,
    node::{BLOCK_GAS_LIMIT, HARDFORK, Signed},
};

/// Decodes a raw transaction and applies the checks that need no state.
pub(super) fn decode(raw: &[u8], chain: ChainId) -> Result<Signed, RpcError> {
    if raw.is_empty() {
        return Err(RpcError::invalid_params("Empty transaction data"));
    }
    let undecodable = |_| RpcError::invalid_params("Failed to decode transaction");
    let transaction = TxEnvelope::decode_2718_exact(raw).map_err(undecodable)?;
    check_form(&transaction, chain)?;
    transaction.try_into_recovered().map(Arc::new).map_err(RpcError::invalid_params)
}

/// Anvil accepts some of what is refused here, and then never mines it.
fn check_form(transaction: &TxEnvelope, chain: ChainId) -> Result<(), RpcError> {
    if transaction.is_eip4844() {
        Err(RpcError::rejected("blob transactions are not supported"))
    } else if transaction.chain_id().is_some_and(|id| id != chain) {
        Err(RpcError::wrong_chain())
    } else if transaction.nonce() == u64::MAX {
        Err(RpcError::rejected("nonce has max value"))
    } else if transaction.is_create() && transaction.input().len() > MAX_INITCODE_SIZE {
        Err(RpcError::rejected("max initcode size exceeded"))
    } else if transaction.authorization_list().is_some_and(<[_]>::is_empty) {
        Err(RpcError::rejected("empty authorization list"))
    } else if transaction.gas_limit() < intrinsic_gas(transaction) {
        Err(RpcError::gas_too_low())
    } else if transaction.gas_limit() > BLOCK_GAS_LIMIT {
        Err(RpcError::gas_too_high("tx.gas_limit > env.block.gas_limit"))
    } else if transaction.max_priority_fee_per_gas().is_some_and(|tip| tip > transaction.max_fee_per_gas()) {
        Err(RpcError::rejected("max priority fee per gas higher than max fee per gas"))
    } else {
        Ok(())
    }
}

fn intrinsic_gas(transaction: &TxEnvelope) -> u64 {
    let listed = transaction.access_list().map_or(&[][..], |list| list);
    let gas = calculate_initial_tx_gas(
        HARDFORK,
        transaction.input(),
        transaction.is_create(),
        listed.len() as u64,
        listed.iter().map(|item| item.storage_keys.len() as u64).sum(),
        transaction.authorization_count().unwrap_or(0),
        None,
    );
    gas.initial_regular_gas.max(gas.floor_gas)
}

/// What decides whether a sender's transaction can be mined next.
pub(super) struct Standing {
    pub(super) nonce: u64,
    pub(super) balance: U256,
    pub(super) base_fee: u64,
}

impl Standing {
    /// A nonce that is too high passes: that transaction waits for the gap to be filled.
    pub(super) fn check(&self, transaction: &Signed) -> Result<(), RpcError> {
        let gas_cost_max = U256::from(transaction.gas_limit()) * U256::from(transaction.max_fee_per_gas());
        if transaction.nonce() < self.nonce {
            Err(RpcError::rejected("nonce too low"))
        } else if transaction.max_fee_per_gas() < self.base_fee.into() {
            Err(RpcError::rejected("max fee per gas less than block base fee"))
        } else if gas_cost_max.checked_add(transaction.value()).is_none_or(|cost| cost > self.balance) {
            Err(RpcError::insufficient_funds())
        } else {
            Ok(())
        }
    }
}

/// Waiting transactions in order of arrival, at most one for each sender and nonce.
#[derive(Default)]
pub(super) struct Mempool(pub(super) Vec<Signed>);

impl Mempool {
    pub(super) fn add(&mut self, transaction: Signed) -> Result<(), RpcError> {
        if let Some(index) = self.position(transaction.signer(), transaction.nonce()) {
            if self.0[index].tx_hash() == transaction.tx_hash() {
                return Err(RpcError::rejected("transaction already imported"));
            }
            if transaction.max_fee_per_gas() <= self.0[index].max_fee_per_gas() {
                return Err(RpcError::rejected("replacement transaction underpriced"));
            }
            self.0.remove(index);
        }
        self.0.push(transaction);
        Ok(())
    }

    pub(super) fn get(&self, hash: TxHash) -> Option<&Signed> {
        self.0.iter().find(|waiting| *waiting.tx_hash() == hash)
    }

    /// The sender's first nonce from `nonce` on that no waiting transaction has.
    pub(super) fn free_nonce(&self, sender: Address, mut nonce: u64) -> u64 {
        while self.position(sender, nonce).is_some() {
            nonce += 1;
        }
        nonce
    }

    fn position(&self, sender: Address, nonce: u64) -> Option<usize> {
        self.0.iter().position(|waiting| waiting.signer() == sender && waiting.nonce() == nonce)
    }
}
