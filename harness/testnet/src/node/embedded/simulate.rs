//! `eth_simulateV1`, as Anvil reads it: the first block is the head itself, and each further one is 12 seconds later.

use alloy::{
    consensus::{self, SignableTransaction, TxEnvelope, transaction::Recovered},
    eips::eip1559::BaseFeeParams,
    primitives::{Address, Log, Signature, U256},
    rpc::types::{
        self, Block, BlockTransactions, Header, Transaction, TransactionRequest,
        simulate::{SimCallResult, SimulateError, SimulatePayload, SimulatedBlock},
    },
    sol_types::SolEvent,
};
use haltproof_contracts::erc20;
use revm::{
    DatabaseCommit, Inspector,
    context::{BlockEnv, ContextTr, JournalTr, result::ExecutionResult},
    database::CacheDB,
    inspector::NoOpInspector,
    interpreter::{CallInputs, CallOutcome, CreateInputs, CreateOutcome},
};

use super::{
    evm::{EvmContext, Machine},
    state::{override_accounts, override_block},
};
use crate::{RpcError, error::Error};

/// The emitter of the logs that stand for movements of the chain's coin (ERC-7528).
const COIN: Address = Address::repeat_byte(0xee);

pub(super) fn run(machine: Machine, payload: SimulatePayload) -> Result<Vec<SimulatedBlock>, Error> {
    let Machine { chain, state, mut block } = machine;
    let mut state = CacheDB::new(state);
    let mut blocks = Vec::new();
    for asked in payload.block_state_calls {
        override_accounts(&mut state, asked.state_overrides.unwrap_or_default())?;
        override_block(&mut state, &mut block, asked.block_overrides.unwrap_or_default());
        let basefee = if payload.validation { block.basefee } else { 0 };

        let mut calls = Vec::new();
        for request in asked.calls {
            let machine = Machine { chain, state: &state, block: BlockEnv { basefee, ..block.clone() } };
            let call = machine.call_env(request.clone())?;
            let executed = match payload.trace_transfers {
                true => machine.inspect(call, &mut CoinLogger)?,
                false => machine.inspect(call, &mut NoOpInspector)?,
            };
            state.commit(executed.state);
            calls.push((unsigned(request, block.basefee)?, executed.result));
        }

        let simulated = report(&block, calls, payload.return_full_transactions);
        block.number += U256::ONE;
        block.timestamp += U256::from(12);
        block.basefee = simulated.inner.header.next_block_base_fee(BaseFeeParams::ethereum()).unwrap_or(0);
        blocks.push(simulated);
    }
    Ok(blocks)
}

/// A stand-in transaction for a call, with zero for all that the call leaves out.
fn unsigned(mut request: TransactionRequest, base_fee: u64) -> Result<Transaction, RpcError> {
    let from = request.from.unwrap_or_default();
    for field in [&mut request.nonce, &mut request.gas] {
        field.get_or_insert(0);
    }
    request.trim_conflicting_keys();
    if request.gas_price.is_none() {
        request.max_fee_per_gas.get_or_insert(0);
        request.max_priority_fee_per_gas.get_or_insert(0);
    }
    let built = request.build_typed_tx().map_err(|_| RpcError::invalid_params("a simulated call lacks a field"))?;
    let envelope = TxEnvelope::from(built.into_signed(Signature::new(U256::ZERO, U256::ZERO, false)));
    let place = types::TransactionInfo { base_fee: Some(base_fee), ..Default::default() };
    Ok(Transaction::from_transaction(Recovered::new_unchecked(envelope, from), place))
}

fn report(block: &BlockEnv, calls: Vec<(Transaction, ExecutionResult)>, full: bool) -> SimulatedBlock {
    let header = Header::new(consensus::Header {
        number: block.number.saturating_to(),
        timestamp: block.timestamp.saturating_to(),
        beneficiary: block.beneficiary,
        gas_limit: block.gas_limit,
        gas_used: calls.iter().map(|(_, result)| result.tx_gas_used()).sum(),
        base_fee_per_gas: Some(block.basefee),
        ..Default::default()
    });
    let mut log_indices = 0..;
    let results = calls.iter().zip(0..).map(|((transaction, result), index)| SimCallResult {
        status: result.is_success(),
        return_data: result.output().cloned().unwrap_or_default(),
        gas_used: result.tx_gas_used(),
        max_used_gas: None,
        error: (!result.is_success()).then(|| SimulateError {
            code: -3200,
            message: "execution failed".into(),
            data: None,
        }),
        logs: (result.logs().iter())
            .map(|log| types::Log {
                inner: log.clone(),
                block_hash: Some(header.hash),
                block_number: Some(header.number),
                block_timestamp: Some(header.timestamp),
                transaction_hash: Some(*transaction.inner.tx_hash()),
                transaction_index: Some(index),
                log_index: log_indices.next(),
                removed: false,
            })
            .collect(),
    });
    let results = results.collect();
    let mut transactions = BlockTransactions::Full(calls.into_iter().map(|(transaction, _)| transaction).collect());
    transactions.convert_to_hashes_if(!full);
    SimulatedBlock { inner: Block::new(header, transactions), calls: results }
}

/// Logs each movement of the coin as a token transfer. The logs go into the journal, so a revert takes them back.
struct CoinLogger;

impl CoinLogger {
    fn record(context: &mut EvmContext, from: Address, to: Address, value: U256) {
        if !value.is_zero() {
            context
                .journal_mut()
                .log(Log { address: COIN, data: erc20::Transfer { from, to, value }.encode_log_data() });
        }
    }
}

impl<'a> Inspector<EvmContext<'a>> for CoinLogger {
    fn call(&mut self, context: &mut EvmContext<'a>, call: &mut CallInputs) -> Option<CallOutcome> {
        Self::record(context, call.transfer_from(), call.transfer_to(), call.transfer_value()?);
        None
    }

    fn create(&mut self, context: &mut EvmContext<'a>, create: &mut CreateInputs) -> Option<CreateOutcome> {
        let nonce = context.journal_mut().load_account(create.caller()).ok()?.info.nonce;
        Self::record(context, create.caller(), create.created_address(nonce), create.value());
        None
    }
}
