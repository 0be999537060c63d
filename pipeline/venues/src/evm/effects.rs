//! What a transaction did, or would do.

use alloy::{
    primitives::{Address, B256, Bytes, Log, U64, U256, address},
    sol,
    sol_types::{GenericContractError, SolEvent},
};
use haltproof_primitives::{Amount, task::NATIVE};
use serde::{Deserialize, Serialize};

use super::erc20::IErc20::Transfer;
use crate::abi;

/// The emitter of the logs that `eth_simulateV1` makes up for movements of the chain's coin.
const TRACED_COIN: Address = address!("0xEeeeeEeeeEeEeeEeEeEeeEEEeeeeEeeeeeeeEEeE");

sol! {
    #[derive(Debug)]
    interface Diamond {
        error CumulativeSlippageTooHigh(uint256 min, uint256 got);
        error ContractCallNotAllowed();
        error InvalidReceiver();
        error InformationMismatch();
        error CannotBridgeToSameNetwork();
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Movement {
    /// Zero for the chain's own coin.
    pub token: Address,
    pub from: Address,
    pub to: Address,
    pub amount: Amount,
}

impl Movement {
    /// An ERC-721 transfer has the same signature but a fourth topic, and is no movement.
    fn logged(log: &Log) -> Option<Self> {
        let &[signature, from, to] = log.topics() else { return None };
        let amount = Amount(U256::from_be_bytes(<[u8; 32]>::try_from(log.data.data.as_ref()).ok()?));
        let (from, to) = (Address::from_word(from), Address::from_word(to));
        (signature == Transfer::SIGNATURE_HASH).then_some(Self { token: log.address, from, to, amount })
    }
}

/// Net changes of balance. Of `gained` and `lost`, at least one is zero.
pub trait Movements {
    fn movements(&self) -> &[Movement];

    fn gained(&self, token: Address, holder: Address) -> Amount {
        let (received, sent) = turnover(self.movements(), token, holder);
        received.saturating_sub(sent)
    }

    fn lost(&self, token: Address, holder: Address) -> Amount {
        let (received, sent) = turnover(self.movements(), token, holder);
        sent.saturating_sub(received)
    }
}

fn turnover(movements: &[Movement], token: Address, holder: Address) -> (Amount, Amount) {
    let total = |party: fn(&Movement) -> Address| {
        movements.iter().filter(|moved| moved.token == token && party(moved) == holder).map(|moved| moved.amount).sum()
    };
    (total(|moved| moved.to), total(|moved| moved.from))
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Receipt {
    pub hash: B256,
    pub from: Address,
    /// `None` for the creation of a contract.
    pub to: Option<Address>,
    pub success: bool,
    pub block: u64,
    pub block_hash: B256,
    pub gas_used: u64,
    /// In the chain's coin, with a rollup's data fee.
    pub gas_cost: Amount,
    /// Tokens only: the chain's coin moves without a log.
    pub movements: Vec<Movement>,
    pub logs: Vec<Log>,
}

/// The result of a simulation.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Effects {
    pub revert: Option<String>,
    pub gas_used: u64,
    /// Tokens and the chain's coin, gas aside.
    pub movements: Vec<Movement>,
}

impl Movements for Receipt {
    fn movements(&self) -> &[Movement] {
        &self.movements
    }
}

impl Movements for Effects {
    fn movements(&self) -> &[Movement] {
        &self.movements
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct WireReceipt {
    transaction_hash: B256,
    from: Address,
    to: Option<Address>,
    status: U64,
    block_number: U64,
    block_hash: B256,
    gas_used: U64,
    effective_gas_price: U256,
    l1_fee: Option<U256>,
    logs: Vec<Log>,
}

impl From<WireReceipt> for Receipt {
    fn from(wire: WireReceipt) -> Self {
        let execution = wire.effective_gas_price.saturating_mul(U256::from(wire.gas_used));
        Self {
            hash: wire.transaction_hash,
            from: wire.from,
            to: wire.to,
            success: wire.status == U64::ONE,
            block: wire.block_number.to(),
            block_hash: wire.block_hash,
            gas_used: wire.gas_used.to(),
            gas_cost: Amount(execution.saturating_add(wire.l1_fee.unwrap_or_default())),
            movements: wire.logs.iter().filter_map(Movement::logged).collect(),
            logs: wire.logs,
        }
    }
}

#[derive(Deserialize)]
pub(super) struct SimulatedBlock {
    calls: [SimulatedCall; 1],
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SimulatedCall {
    status: U64,
    gas_used: U64,
    #[serde(default)]
    return_data: Bytes,
    #[serde(default)]
    logs: Vec<Log>,
    error: Option<SimulatedError>,
}

#[derive(Deserialize)]
struct SimulatedError {
    message: String,
    data: Option<Bytes>,
}

impl From<SimulatedBlock> for Effects {
    fn from(SimulatedBlock { calls: [call] }: SimulatedBlock) -> Self {
        let gas_used = call.gas_used.to();
        if call.status != U64::ONE || call.error.is_some() {
            // Nodes differ in where they put the revert data.
            let (message, data) = call.error.map_or((None, None), |error| (Some(error.message), error.data));
            let reason = revert_reason(&data.unwrap_or(call.return_data)).or(message);
            return Self::reverted(reason.unwrap_or_else(|| "reverted with no reason".into()), gas_used);
        }
        let coin_as_zero = |moved: Movement| match moved.token {
            TRACED_COIN => Movement { token: NATIVE, ..moved },
            _ => moved,
        };
        let movements = call.logs.iter().filter_map(Movement::logged).map(coin_as_zero).collect();
        Self { revert: None, gas_used, movements }
    }
}

impl Effects {
    pub(super) fn reverted(reason: String, gas_used: u64) -> Self {
        Self { revert: Some(reason), gas_used, movements: Vec::new() }
    }
}

fn revert_reason(data: &[u8]) -> Option<String> {
    let selector = data.get(..4)?;
    Some(match (abi::one_of::<GenericContractError>(data), abi::one_of::<Diamond::DiamondErrors>(data)) {
        (Some(GenericContractError::Revert(revert)), _) => revert.reason,
        (Some(panic), _) => panic.to_string(),
        (_, Some(Diamond::DiamondErrors::CumulativeSlippageTooHigh(error))) => {
            format!("CumulativeSlippageTooHigh: the floor is {} and the output {}", error.min, error.got)
        }
        (_, Some(error)) => format!("{error:?}").split('(').next()?.into(),
        (None, None) => format!("custom error {}", Bytes::copy_from_slice(selector)),
    })
}
