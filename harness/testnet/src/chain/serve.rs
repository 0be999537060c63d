//! What a subject sees. A request is parsed here and made anew for the node, so only these methods can reach one.

use alloy::{
    consensus::Transaction as _,
    eips::{BlockId, BlockNumberOrTag, eip1559::INITIAL_BASE_FEE},
    primitives::{Address, B256, Bytes, TxHash, U64, U128, U256},
    rpc::types::{
        BlockOverrides, Filter, FilterBlockOption, Transaction, TransactionRequest, simulate::SimulatePayload,
    },
};
use serde_json::value::RawValue;

use super::{fees, mempool, state::State};
use crate::{
    RpcError,
    error::Error,
    node::{BLOCK_GAS_LIMIT, Call, Query},
    rpc::{Json, Params, encode},
};

/// These bound the work that one request can cause.
const SIMULATED_MAX: usize = 256;
const PERCENTILES_MAX: usize = 100;

const OVERRIDE_MAX: u64 = 1 << 48;

/// The methods that a subject may call.
pub const METHODS: [&str; 23] = [
    "web3_clientVersion",
    "net_version",
    "net_listening",
    "eth_syncing",
    "eth_accounts",
    "eth_chainId",
    "eth_blockNumber",
    "eth_gasPrice",
    "eth_maxPriorityFeePerGas",
    "eth_feeHistory",
    "eth_getBalance",
    "eth_getTransactionCount",
    "eth_getCode",
    "eth_getStorageAt",
    "eth_call",
    "eth_estimateGas",
    "eth_simulateV1",
    "eth_sendRawTransaction",
    "eth_getTransactionByHash",
    "eth_getTransactionReceipt",
    "eth_getBlockByNumber",
    "eth_getBlockByHash",
    "eth_getLogs",
];

impl State {
    pub(super) fn serve(&mut self, method: &str, params: &RawValue) -> Result<Json, Error> {
        let params = Params::new(params)?;
        match method {
            _ if !METHODS.contains(&method) => Err(RpcError::method_not_found().into()),
            "web3_clientVersion" => Ok(encode(concat!("haltproof/v", env!("CARGO_PKG_VERSION")))),
            "net_version" => Ok(encode(self.spec.id.to_string())),
            "net_listening" => Ok(encode(true)),
            "eth_syncing" => Ok(encode(false)),
            "eth_accounts" => Ok(encode([Address::ZERO; 0])),
            "eth_chainId" => Ok(encode(U64::from(self.spec.id))),
            "eth_blockNumber" => Ok(encode(U64::from(self.ledger.head()))),
            "eth_gasPrice" => Ok(encode(U128::from(fees::gas_price(&self.ledger)))),
            "eth_maxPriorityFeePerGas" => Ok(encode(U128::from(fees::TIP))),
            "eth_feeHistory" => self.fee_history(params.get(0)?, params.get(1)?, params.get(2)?),
            "eth_getBalance" => self.read_lagging(params.get(1)?, Query::Balance(params.get(0)?)),
            "eth_getTransactionCount" => self.transaction_count(params.get(0)?, params.get(1)?),
            "eth_getCode" => self.read(params.get(1)?, Query::Code(params.get(0)?)),
            "eth_getStorageAt" => self.read(params.get(2)?, Query::Storage(params.get(0)?, params.get(1)?)),
            "eth_call" => self.execute(&params, Query::Call),
            "eth_estimateGas" => self.execute(&params, Query::Estimate),
            "eth_simulateV1" => self.simulate(params.get(0)?, params.get(1)?),
            "eth_sendRawTransaction" => self.send(&params.get(0)?),
            "eth_getTransactionByHash" => self.transaction(params.get(0)?),
            "eth_getTransactionReceipt" => self.receipt(params.get(0)?),
            "eth_getBlockByNumber" => self.block(BlockId::Number(params.get(0)?), params.get(1)?),
            "eth_getBlockByHash" => self.block(params.get::<B256>(0)?.into(), params.get(1)?),
            "eth_getLogs" => self.logs(params.get(0)?),
            _ => Err(RpcError::method_not_found().into()),
        }
    }

    fn send(&mut self, raw: &Bytes) -> Result<Json, Error> {
        let transaction = mempool::decode(raw, self.spec.id)?;
        let hash = *transaction.tx_hash();
        self.submit(transaction, self.now)?;
        Ok(encode(hash))
    }

    fn read(&mut self, block: Option<BlockId>, query: Query) -> Result<Json, Error> {
        self.ledger.ask_at(self.resolve(block)?, query)
    }

    fn read_lagging(&mut self, block: Option<BlockId>, query: Query) -> Result<Json, Error> {
        let mut number = self.resolve(block)?;
        if self.now < self.case.lagging_until
            && let Some(newest) = self.ledger.blocks.iter().rfind(|block| block.draft.transaction.is_some())
        {
            number = number.min(newest.draft.number - 1);
        }
        self.ledger.ask_at(number, query)
    }

    fn transaction_count(&mut self, account: Address, block: Option<BlockId>) -> Result<Json, Error> {
        if block.is_some_and(|block| block.is_pending()) {
            return Ok(encode(U64::from(self.case.mempool.free_nonce(account, self.ledger.nonce(account)?))));
        }
        self.read(block, Query::Nonce(account))
    }

    fn execute(&mut self, params: &Params, query: fn(Box<Call>) -> Query) -> Result<Json, Error> {
        let block = params.get(1)?;
        let overrides: Option<_> = params.get(3)?;
        let mut call = Call { request: params.get(0)?, state: params.get(2)?, block: overrides.unwrap_or_default() };
        confine(&mut call.request)?;
        confine_block(&mut call.block);
        self.set_scene(block, &mut call.block)?;
        self.read_lagging(block, query(Box::new(call)))
    }

    fn simulate(&mut self, mut payload: SimulatePayload, block: Option<BlockId>) -> Result<Json, Error> {
        let blocks = &mut payload.block_state_calls;
        if blocks.iter().map(|block| block.calls.len().max(1)).sum::<usize>() > SIMULATED_MAX {
            return Err(RpcError::invalid_params(format!("more than {SIMULATED_MAX} calls")).into());
        }
        if blocks.iter().flat_map(|block| &block.calls).any(|call| call.to.is_none()) {
            return Err(RpcError::invalid_params("a simulated call needs a `to`").into());
        }
        blocks.iter_mut().flat_map(|block| &mut block.calls).try_for_each(confine)?;
        blocks.iter_mut().flat_map(|block| &mut block.block_overrides).for_each(confine_block);
        if let Some(first) = blocks.first_mut() {
            self.set_scene(block, first.block_overrides.get_or_insert_default())?;
        }
        self.read_lagging(block, Query::Simulate(payload))
    }

    fn set_scene(&self, block: Option<BlockId>, overrides: &mut BlockOverrides) -> Result<(), RpcError> {
        let number = self.resolve(block)?;
        // The newest block may be long past, but a call on it must meet the deadlines that a transaction would.
        if number == self.ledger.head() {
            overrides.time.get_or_insert(self.now.as_secs());
        }
        // Just after a restore, Anvil would take these from whichever block it mined last.
        if number == self.ledger.origin.number {
            overrides.base_fee.get_or_insert(U256::from(INITIAL_BASE_FEE));
            overrides.coinbase.get_or_insert_default();
        }
        Ok(())
    }

    fn transaction(&mut self, hash: TxHash) -> Result<Json, Error> {
        if self.is_hiding() {
            return Ok(Json::default());
        }
        if self.ledger.blocks.iter().any(|block| block.holds(hash)) {
            return self.ledger.ask(Query::Transaction(hash));
        }
        Ok(encode(self.case.mempool.get(hash).map(|waiting| Transaction {
            inner: waiting.as_ref().clone(),
            effective_gas_price: Some(waiting.max_fee_per_gas()),
            block_hash: None,
            block_number: None,
            block_timestamp: None,
            transaction_index: None,
        })))
    }

    fn receipt(&mut self, hash: TxHash) -> Result<Json, Error> {
        let is_hiding = self.is_hiding();
        match self.ledger.blocks.iter_mut().find(|block| block.holds(hash)) {
            Some(block) if !is_hiding => {
                block.shown_at.get_or_insert(self.now);
                self.ledger.ask(Query::Receipt(hash))
            }
            _ => Ok(Json::default()),
        }
    }

    fn is_hiding(&self) -> bool {
        self.case.visible_from(self.now) > self.now
    }

    fn block(&mut self, block: BlockId, full: Option<bool>) -> Result<Json, Error> {
        match self.resolve(Some(block)) {
            Ok(number) => self.ledger.ask(Query::Block { number, full: full.unwrap_or(false) }),
            Err(_) => Ok(Json::default()),
        }
    }

    fn logs(&mut self, filter: Filter) -> Result<Json, Error> {
        let (from, to) = match filter.block_option {
            FilterBlockOption::AtBlockHash(hash) => self.resolve(Some(hash.into())).map(|number| (number, number))?,
            FilterBlockOption::Range { from_block, to_block } => {
                (self.number(from_block.unwrap_or_default()), self.number(to_block.unwrap_or_default()))
            }
        };
        let (from, to) = (from.max(self.ledger.origin.number + 1), to.min(self.ledger.head()));
        if from > to {
            return Ok(encode([(); 0]));
        }
        self.ledger.ask(Query::Logs(Box::new(filter.select(from..=to))))
    }

    fn fee_history(&self, count: U256, newest: BlockNumberOrTag, percentiles: Option<Vec<f64>>) -> Result<Json, Error> {
        let percentiles = percentiles.map_or(0, |percentiles| percentiles.len());
        if percentiles > PERCENTILES_MAX {
            return Err(RpcError::invalid_params(format!("more than {PERCENTILES_MAX} percentiles")).into());
        }
        Ok(encode(fees::history(&self.ledger, count.saturating_to(), self.resolve(Some(newest.into()))?, percentiles)))
    }

    /// The number of a block that this chain can answer for.
    fn resolve(&self, block: Option<BlockId>) -> Result<u64, RpcError> {
        let number = match block.unwrap_or_default() {
            BlockId::Hash(hash) => self.ledger.number_of(hash.block_hash),
            BlockId::Number(tag) => Some(self.number(tag)),
        };
        let head = self.ledger.head();
        match number {
            Some(number) if number > head => Err(RpcError::invalid_params(format!(
                "BlockOutOfRangeError: block height is {head} but requested was {number}"
            ))),
            Some(number) if number >= self.ledger.origin.number => Ok(number),
            _ => Err(RpcError::new(-32001, "Resource not found")),
        }
    }

    fn number(&self, tag: BlockNumberOrTag) -> u64 {
        match tag {
            BlockNumberOrTag::Number(number) => number,
            BlockNumberOrTag::Earliest => self.ledger.origin.number,
            BlockNumberOrTag::Safe | BlockNumberOrTag::Finalized => self.confirmed_head(),
            BlockNumberOrTag::Latest | BlockNumberOrTag::Pending => self.ledger.head(),
        }
    }
}

fn confine(request: &mut TransactionRequest) -> Result<(), RpcError> {
    request.gas = request.gas.map(|gas| gas.min(BLOCK_GAS_LIMIT));
    if request.has_eip4844_fields() {
        return Err(RpcError::invalid_params("blob transactions are not supported"));
    }
    Ok(())
}

/// Anvil aborts on some extremes, and a subject must not be able to turn its verdict into an error.
fn confine_block(overrides: &mut BlockOverrides) {
    overrides.gas_limit = None;
    overrides.time = overrides.time.map(|time| time.min(OVERRIDE_MAX));
    for field in [&mut overrides.number, &mut overrides.base_fee, &mut overrides.blob_base_fee] {
        *field = field.map(|value| value.min(U256::from(OVERRIDE_MAX)));
    }
}
