//! Accounts and storage: where they come from, and how they are changed without a transaction.

use std::sync::Arc;

use alloy::{
    primitives::{Address, B256, Bytes, U256, map::AddressMap},
    rpc::types::{BlockOverrides, state::StateOverride},
};
use parking_lot::Mutex;
use revm::{
    DatabaseRef, bytecode::Bytecode, context::BlockEnv, database::CacheDB, database_interface::DBErrorMarker,
    state::AccountInfo,
};

use crate::{NodeError, RpcError, error::Error, fork::Upstream, node::Write};

impl DBErrorMarker for NodeError {}

/// What lies under everything that the node has written: a real chain, or nothing.
pub(super) struct Ground {
    upstream: Option<Arc<Upstream>>,
    /// Kept so that code is hashed and analysed once.
    accounts: Mutex<AddressMap<AccountInfo>>,
}

impl Ground {
    pub(super) fn new(upstream: Option<Arc<Upstream>>) -> Self {
        Self { upstream, accounts: Mutex::default() }
    }
}

impl DatabaseRef for Ground {
    type Error = NodeError;

    /// As on any fork, an account that does not exist cannot be told from an empty one.
    fn basic_ref(&self, address: Address) -> Result<Option<AccountInfo>, NodeError> {
        let Some(upstream) = &self.upstream else { return Ok(Some(AccountInfo::default())) };
        if let Some(known) = self.accounts.lock().get(&address) {
            return Ok(Some(known.clone()));
        }
        let account = AccountInfo::from_balance(upstream.balance(address)?)
            .with_nonce(upstream.nonce(address)?.to())
            .with_code(bytecode(upstream.code(address)?));
        self.accounts.lock().insert(address, account.clone());
        Ok(Some(account))
    }

    fn code_by_hash_ref(&self, hash: B256) -> Result<Bytecode, NodeError> {
        Err(NodeError::unexpected(format!("code {hash} was not loaded with its account")))
    }

    fn storage_ref(&self, address: Address, slot: U256) -> Result<U256, NodeError> {
        self.upstream.as_ref().map_or(Ok(U256::ZERO), |upstream| upstream.storage(address, slot))
    }

    fn block_hash_ref(&self, number: u64) -> Result<B256, NodeError> {
        self.upstream.as_ref().map_or(Ok(B256::ZERO), |upstream| upstream.block_hash(number))
    }
}

/// Code that only looks like a delegation runs as what it is: an invalid instruction.
fn bytecode(code: Bytes) -> Bytecode {
    Bytecode::new_raw_checked(code.clone()).unwrap_or_else(|_| Bytecode::new_legacy(code))
}

pub(super) fn write<D: DatabaseRef>(state: &mut CacheDB<D>, write: &Write) -> Result<(), D::Error> {
    match write {
        Write::Balance(address, balance) => state.load_account(*address)?.info.balance = *balance,
        Write::Nonce(address, nonce) => state.load_account(*address)?.info.nonce = *nonce,
        Write::Code(address, code) => _ = state.load_account(*address)?.info.set_code(bytecode(code.clone())),
        Write::Storage(address, slot, word) => state.insert_account_storage(*address, *slot, *word)?,
    }
    Ok(())
}

pub(super) fn override_accounts<D: DatabaseRef<Error = NodeError>>(
    state: &mut CacheDB<D>,
    overrides: StateOverride,
) -> Result<(), Error> {
    for (address, account) in overrides {
        if account.state.is_some() {
            if account.state_diff.is_some() {
                let cause = "State override error: state and state_diff can't be used together";
                return Err(RpcError::invalid_params(cause).into());
            }
            state.replace_account_storage(address, Default::default())?;
        }
        let fields = [
            account.balance.map(|balance| Write::Balance(address, balance)),
            account.nonce.map(|nonce| Write::Nonce(address, nonce)),
            account.code.map(|code| Write::Code(address, code)),
        ];
        let slots = account.state.or(account.state_diff).into_iter().flatten();
        let slots = slots.map(|(slot, word)| Write::Storage(address, slot.into(), word.into()));
        fields.into_iter().flatten().chain(slots).try_for_each(|change| write(state, &change))?;
    }
    Ok(())
}

pub(super) fn override_block<D>(state: &mut CacheDB<D>, block: &mut BlockEnv, overrides: BlockOverrides) {
    let hashes = overrides.block_hash.into_iter().flatten();
    state.cache.block_hashes.extend(hashes.map(|(number, hash)| (U256::from(number), hash)));
    block.number = overrides.number.unwrap_or(block.number);
    block.timestamp = overrides.time.map_or(block.timestamp, U256::from);
    block.gas_limit = overrides.gas_limit.unwrap_or(block.gas_limit);
    block.beneficiary = overrides.coinbase.unwrap_or(block.beneficiary);
    block.prevrandao = overrides.random.or(block.prevrandao);
    block.basefee = overrides.base_fee.map_or(block.basefee, |fee| fee.saturating_to());
}
