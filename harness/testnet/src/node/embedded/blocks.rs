//! Blocks of at most one transaction, and how they and their parts are served.

use alloy::{
    consensus::{
        self, Receipt, ReceiptEnvelope, Sealable, Transaction as _, TxEnvelope,
        constants::EMPTY_WITHDRAWALS,
        proofs::{calculate_receipt_root, calculate_transaction_root},
    },
    eips::{eip1559::INITIAL_BASE_FEE, eip7685::EMPTY_REQUESTS_HASH},
    primitives::{Address, B256, Sealed as Hashed, TxHash, U256, keccak256},
    rlp::Encodable,
    rpc::types::{self, BlockTransactions, Log, Transaction, TransactionInfo, TransactionReceipt},
};
use haltproof_fixtures::GENESIS_TIME;
use revm::context::{BlockEnv, result::ExecutionResult};
use serde::{Deserialize, Serialize};

use crate::{
    node::{BLOCK_GAS_LIMIT, Draft, Sealed, Signed},
    rpc::{Json, encode},
};

pub(super) struct Block {
    pub(super) header: Hashed<consensus::Header>,
    pub(super) env: BlockEnv,
    body: Option<(Signed, ReceiptEnvelope)>,
}

/// What execution needs of a block that was not mined here. Real chains differ in the other fields.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Summary {
    pub(super) number: U256,
    pub(super) hash: B256,
    timestamp: U256,
    mix_hash: Option<B256>,
}

impl Summary {
    pub(super) fn env(&self) -> BlockEnv {
        let prevrandao = Some(self.mix_hash.unwrap_or_default());
        let (number, timestamp) = (self.number, self.timestamp);
        BlockEnv { number, timestamp, prevrandao, gas_limit: BLOCK_GAS_LIMIT, ..BlockEnv::default() }
    }
}

pub(super) fn env(draft: &Draft, parent: B256) -> BlockEnv {
    BlockEnv {
        number: U256::from(draft.number),
        timestamp: U256::from(draft.timestamp),
        beneficiary: draft.miner,
        basefee: draft.base_fee,
        gas_limit: BLOCK_GAS_LIMIT,
        prevrandao: Some(keccak256([parent.as_slice(), &draft.number.to_le_bytes()].concat())),
        ..BlockEnv::default()
    }
}

/// Block 0 of a chain that is no fork of a real one.
pub(crate) fn genesis_block() -> Json {
    let header = consensus::Header { timestamp: GENESIS_TIME, base_fee_per_gas: Some(INITIAL_BASE_FEE), ..blank() };
    encode(Block { header: header.seal_slow(), env: BlockEnv::default(), body: None }.served(false))
}

fn blank() -> consensus::Header {
    consensus::Header {
        gas_limit: BLOCK_GAS_LIMIT,
        withdrawals_root: Some(EMPTY_WITHDRAWALS),
        blob_gas_used: Some(0),
        excess_blob_gas: Some(0),
        parent_beacon_block_root: Some(B256::ZERO),
        requests_hash: Some(EMPTY_REQUESTS_HASH),
        ..Default::default()
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ServedReceipt {
    #[serde(flatten)]
    receipt: TransactionReceipt,
    block_timestamp: u64,
}

impl Block {
    pub(super) fn seal(draft: &Draft, parent_hash: B256, env: BlockEnv, result: Option<ExecutionResult>) -> Self {
        let mut header = consensus::Header {
            parent_hash,
            number: draft.number,
            timestamp: draft.timestamp,
            beneficiary: draft.miner,
            base_fee_per_gas: Some(draft.base_fee),
            mix_hash: env.prevrandao.unwrap_or_default(),
            // A fork does not hold the whole state, so it has no root.
            state_root: B256::ZERO,
            ..blank()
        };
        let body = draft.transaction.clone().zip(result).map(|(transaction, result)| {
            let (status, cumulative_gas_used) = (result.is_success().into(), result.tx_gas_used());
            let receipt = Receipt { status, cumulative_gas_used, logs: result.into_logs() };
            let receipt = ReceiptEnvelope::from_typed(transaction.tx_type(), receipt);
            header.gas_used = cumulative_gas_used;
            header.logs_bloom = *receipt.logs_bloom();
            header.transactions_root = calculate_transaction_root(std::slice::from_ref(transaction.inner()));
            header.receipts_root = calculate_receipt_root(std::slice::from_ref(&receipt));
            (transaction, receipt)
        });
        Self { header: header.seal_slow(), env, body }
    }

    pub(super) fn sealed(&self) -> Sealed {
        let receipt = self.body.as_ref().map(|(_, receipt)| receipt);
        Sealed {
            hash: self.header.hash(),
            gas_used: self.header.gas_used,
            success: receipt.is_some_and(ReceiptEnvelope::status),
            logs: receipt.map_or(Vec::new(), |receipt| receipt.logs().to_vec()),
        }
    }

    fn transaction_hash(&self) -> Option<TxHash> {
        self.body.as_ref().map(|(transaction, _)| *transaction.tx_hash())
    }

    pub(super) fn holds(&self, hash: TxHash) -> bool {
        self.transaction_hash() == Some(hash)
    }

    pub(super) fn served(&self, full: bool) -> types::Block {
        let transactions: Vec<&TxEnvelope> = self.body.iter().map(|(transaction, _)| transaction.inner()).collect();
        let body = consensus::BlockBody { transactions, ommers: Vec::new(), withdrawals: None };
        let size = consensus::Block::new(self.header.inner(), body).length();
        types::Block {
            header: types::Header::from_consensus(self.header.clone(), Some(U256::ZERO), Some(U256::from(size))),
            transactions: match full {
                true => BlockTransactions::Full(self.transaction().into_iter().collect()),
                false => BlockTransactions::Hashes(self.transaction_hash().into_iter().collect()),
            },
            uncles: Vec::new(),
            withdrawals: Some(Default::default()),
        }
    }

    pub(super) fn transaction(&self) -> Option<Transaction> {
        let place = TransactionInfo {
            hash: self.transaction_hash(),
            index: Some(0),
            block_hash: Some(self.header.hash()),
            block_number: Some(self.header.number),
            block_timestamp: Some(self.header.timestamp),
            base_fee: self.header.base_fee_per_gas,
        };
        Some(Transaction::from_transaction(self.body.as_ref()?.0.as_ref().clone(), place))
    }

    pub(super) fn receipt(&self) -> Option<ServedReceipt> {
        let (transaction, receipt) = self.body.as_ref()?;
        let mut indices = 0..;
        let created: Option<Address> =
            transaction.is_create().then(|| transaction.signer().create(transaction.nonce()));
        let receipt = TransactionReceipt {
            inner: receipt.clone().map_logs(|log| self.place(log, indices.next())),
            transaction_hash: *transaction.tx_hash(),
            transaction_index: Some(0),
            block_hash: Some(self.header.hash()),
            block_number: Some(self.header.number),
            gas_used: self.header.gas_used,
            effective_gas_price: transaction.effective_gas_price(self.header.base_fee_per_gas),
            blob_gas_used: None,
            blob_gas_price: Some(1),
            from: transaction.signer(),
            to: transaction.to(),
            contract_address: created,
        };
        Some(ServedReceipt { receipt, block_timestamp: self.header.timestamp })
    }

    pub(super) fn logs(&self) -> impl Iterator<Item = Log> {
        let logs = self.body.iter().flat_map(|(_, receipt)| receipt.logs());
        logs.zip(0..).map(|(log, index)| self.place(log.clone(), Some(index)))
    }

    fn place(&self, log: alloy::primitives::Log, log_index: Option<u64>) -> Log {
        Log {
            inner: log,
            block_hash: Some(self.header.hash()),
            block_number: Some(self.header.number),
            block_timestamp: Some(self.header.timestamp),
            transaction_hash: self.transaction_hash(),
            transaction_index: Some(0),
            log_index,
            removed: false,
        }
    }
}
