//! The least gas with which a call succeeds.
//!
//! Anvil finds it by bisection, in some twenty runs. Here one watched run works it out and two more prove it; only
//! code whose behaviour depends on its gas is bisected.

use alloy::{eips::eip7702::constants::PER_EMPTY_ACCOUNT_COST, primitives::U256, rpc::types::TransactionRequest};
use revm::{
    Inspector,
    bytecode::opcode::SSTORE,
    context::{
        TxEnv,
        result::{ExecutionResult, HaltReason},
    },
    context_interface::cfg::gas::CALL_STIPEND,
    handler::FrameResult,
    interpreter::{FrameInput, Interpreter, interpreter_types::Jumps},
};

use super::{evm::Machine, refusal};
use crate::{RpcError, error::Error};

const TRANSFER_GAS: u64 = 21_000;
const CREATE_GAS: u64 = 53_000;

pub(super) fn gas(machine: &Machine, request: TransactionRequest) -> Result<u64, Error> {
    let account = |address| machine.state.basic_ref(address).map(Option::unwrap_or_default);
    let has_lists = request.access_list.is_some() || request.authorization_list.is_some();
    let call = machine.call_env(request)?;
    let is_bare = call.data.is_empty() && !has_lists;
    if let Some(&to) = call.kind.to()
        && is_bare
        && account(to)?.is_empty_code_hash()
    {
        return Ok(TRANSFER_GAS);
    }

    let mut enough = call.gas_limit;
    if call.gas_price > 0 && !call.caller.is_zero() {
        let spare = account(call.caller)?.balance.checked_sub(call.value).ok_or_else(RpcError::insufficient_funds)?;
        enough = enough.min((spare / U256::from(call.gas_price)).saturating_to());
    }
    let with = |gas_limit| TxEnv { gas_limit, ..call.clone() };

    let mut meter = Meter::default();
    let gas = match Error::part(machine.inspect(with(enough), &mut meter))?.map(|run| run.result) {
        Ok(ExecutionResult::Halt { reason: HaltReason::OutOfGas(_), .. })
        | Err(RpcError { code: RpcError::GAS, .. }) => {
            return Err(RpcError::rejected(format!("Out of gas: gas required exceeds allowance: {enough}")).into());
        }
        result => {
            let result = result?;
            let gas = *result.gas();
            refusal::output(result)?;
            gas
        }
    };

    let succeeds = |gas| Error::part(machine.call(with(gas))).map(|run| run.is_ok_and(|run| run.result.is_success()));
    // Anvil takes the fixed part of the cost to be too little, even when it is the whole.
    let fixed = if call.kind.is_create() { CREATE_GAS } else { TRANSFER_GAS };
    let mut too_little = fixed + PER_EMPTY_ACCOUNT_COST * call.authorization_list.len() as u64;
    let guess = enough.saturating_sub(meter.surplus).max(gas.floor_gas());
    if guess > too_little && succeeds(guess)? && !succeeds(guess - 1)? {
        return Ok(guess);
    }

    let mut next = (3 * gas.tx_gas_used()).min(enough.midpoint(too_little));
    while enough > too_little + 1 {
        *(if succeeds(next)? { &mut enough } else { &mut too_little }) = next;
        next = enough.midpoint(too_little);
    }
    Ok(enough)
}

/// Works out how much less gas a run could have started with.
#[derive(Default)]
struct Meter {
    frames: Vec<Frame>,
    surplus: u64,
}

#[derive(Default)]
struct Frame {
    /// Up to the latest instruction. During a call it includes all that was passed on.
    spent: u64,
    /// The most that the frame has needed to begin with, so far.
    need: u64,
}

impl<Context> Inspector<Context> for Meter {
    fn frame_start(&mut self, _: &mut Context, _: &mut FrameInput) -> Option<FrameResult> {
        self.frames.push(Frame::default());
        None
    }

    fn step(&mut self, interpreter: &mut Interpreter, _: &mut Context) {
        // EIP-2200: storing takes more than a stipend in hand, however little it costs.
        if interpreter.bytecode.opcode() == SSTORE
            && let Some(frame) = self.frames.last_mut()
        {
            frame.need = frame.need.max(interpreter.gas.total_gas_spent() + CALL_STIPEND + 1);
        }
    }

    fn step_end(&mut self, interpreter: &mut Interpreter, _: &mut Context) {
        if let Some(frame) = self.frames.last_mut() {
            frame.spent = interpreter.gas.total_gas_spent();
        }
    }

    fn frame_end(&mut self, _: &mut Context, input: &FrameInput, result: &mut FrameResult) {
        let (limit, spent) = (result.gas().limit(), result.gas().total_gas_spent());
        let need = self.frames.pop().map_or(spent, |frame| frame.need.max(spent));
        let Some(caller) = self.frames.last_mut() else {
            self.surplus = limit.saturating_sub(need);
            return;
        };
        let stipend = if matches!(input, FrameInput::Call(call) if call.transfers_value()) { CALL_STIPEND } else { 0 };
        let (passed, need) = (limit.saturating_sub(stipend), need.saturating_sub(stipend));
        // EIP-150: a caller keeps back one part in 64.
        let kept = need.saturating_sub(1) / 63;
        caller.need = caller.need.max(caller.spent.saturating_sub(passed) + need + kept);
    }
}
