//! Why a call failed, in Anvil's words and codes.

use alloy::{
    hex,
    primitives::Bytes,
    sol_types::{Panic, Revert, SolError},
};
use revm::{
    context::result::{EVMError, ExecutionResult, InvalidTransaction},
    interpreter::InstructionResult,
};

use crate::{NodeError, RpcError, error::Error};

const REVERTED: i64 = 3;

pub(super) fn output(result: ExecutionResult) -> Result<Bytes, RpcError> {
    match result {
        ExecutionResult::Success { output, .. } => Ok(output.into_data()),
        ExecutionResult::Revert { output, .. } => Err(reverted(&output)),
        ExecutionResult::Halt { reason, .. } => {
            Err(RpcError::new(RpcError::INTERNAL, format!("EVM error {:?}", InstructionResult::from(reason))))
        }
    }
}

fn reverted(data: &Bytes) -> RpcError {
    let message = match reason(data) {
        Some(reason) => format!("execution reverted: {reason}"),
        None => "execution reverted".into(),
    };
    RpcError { code: REVERTED, message, data: Some(data.to_string().into()) }
}

fn reason(data: &Bytes) -> Option<String> {
    let text = |bytes| str::from_utf8(bytes).map_or_else(|_| hex::encode(bytes), String::from);
    if data.is_empty() {
        None
    } else if let Ok(revert) = Revert::abi_decode(data) {
        Some(revert.reason)
    } else if let Ok(panic) = Panic::abi_decode(data) {
        Some(panic.to_string())
    } else if data.is_ascii() {
        Some(text(data))
    } else {
        Some(match data.split_at_checked(4) {
            None => format!("custom error bytes {data}"),
            Some((_, [])) => format!("custom error {data}"),
            Some((selector, arguments)) => format!("custom error 0x{}: {}", hex::encode(selector), text(arguments)),
        })
    }
}

pub(super) fn of_evm(error: EVMError<NodeError>) -> Error {
    match error {
        EVMError::Transaction(invalid) => of_transaction(invalid).into(),
        EVMError::Database(failure) => failure.into(),
        other => NodeError::unexpected(other).into(),
    }
}

fn of_transaction(invalid: InvalidTransaction) -> RpcError {
    match invalid {
        InvalidTransaction::CallGasCostMoreThanGasLimit { .. } => RpcError::gas_too_high("CallGasCostMoreThanGasLimit"),
        InvalidTransaction::GasFloorMoreThanGasLimit { .. } => RpcError::gas_too_high("GasFloorMoreThanGasLimit"),
        InvalidTransaction::LackOfFundForMaxFee { .. } => RpcError::insufficient_funds(),
        InvalidTransaction::InvalidChainId => RpcError::wrong_chain(),
        other => RpcError::rejected(other),
    }
}
