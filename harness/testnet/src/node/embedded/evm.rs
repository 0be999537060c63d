//! Running one transaction or call.

use alloy::{consensus::Transaction, eips::Typed2718, primitives::TxKind, rpc::types::TransactionRequest};
use haltproof_primitives::ChainId;
use revm::{
    Context, DatabaseRef, ExecuteEvm, InspectEvm, Inspector, MainBuilder,
    context::{BlockEnv, TxEnv, result::ResultAndState},
    database::WrapDatabaseRef,
    handler::MainnetContext,
};

use super::refusal;
use crate::{
    NodeError, RpcError,
    error::Error,
    node::{HARDFORK, Signed},
};

/// One type for every state, so that the interpreter is compiled once.
pub(super) type StateRef<'a> = &'a dyn DatabaseRef<Error = NodeError>;
pub(super) type EvmContext<'a> = MainnetContext<WrapDatabaseRef<StateRef<'a>>>;

/// A state and a block to execute in. It changes neither.
pub(super) struct Machine<'a> {
    pub(super) chain: ChainId,
    pub(super) state: StateRef<'a>,
    pub(super) block: BlockEnv,
}

impl<'a> Machine<'a> {
    pub(super) fn transact(&self, transaction: &Signed) -> Result<ResultAndState, NodeError> {
        let mut env = TxEnv {
            tx_type: transaction.ty(),
            caller: transaction.signer(),
            kind: transaction.kind(),
            value: transaction.value(),
            data: transaction.input().clone(),
            nonce: transaction.nonce(),
            chain_id: transaction.chain_id(),
            gas_limit: transaction.gas_limit(),
            gas_price: transaction.max_fee_per_gas(),
            gas_priority_fee: transaction.max_priority_fee_per_gas(),
            access_list: transaction.access_list().cloned().unwrap_or_default(),
            ..TxEnv::default()
        };
        env.set_signed_authorization(transaction.authorization_list().unwrap_or_default().to_vec());
        self.context().build_mainnet().transact(env).map_err(|error| refusal::of_evm(error).fatal())
    }

    pub(super) fn call(&self, call: TxEnv) -> Result<ResultAndState, Error> {
        self.call_context().build_mainnet().transact(call).map_err(refusal::of_evm)
    }

    pub(super) fn inspect(
        &self,
        call: TxEnv,
        inspector: &mut dyn Inspector<EvmContext<'a>>,
    ) -> Result<ResultAndState, Error> {
        self.call_context().build_mainnet_with_inspector(inspector).inspect_tx(call).map_err(refusal::of_evm)
    }

    /// A call that names no fee pays none.
    pub(super) fn call_env(&self, request: TransactionRequest) -> Result<TxEnv, RpcError> {
        let (max_fee, tip) = (request.max_fee_per_gas, request.max_priority_fee_per_gas);
        if tip > Some(max_fee.unwrap_or(0)) {
            return Err(RpcError::invalid_params(
                "Invalid input: `max_priority_fee_per_gas` greater than `max_fee_per_gas`",
            ));
        }
        let mut env = TxEnv {
            tx_type: request.minimal_tx_type().into(),
            caller: request.from.unwrap_or_default(),
            kind: request.to.unwrap_or(TxKind::Create),
            value: request.value.unwrap_or_default(),
            data: request.input.into_input().unwrap_or_default(),
            chain_id: request.chain_id.or(Some(self.chain)),
            gas_limit: request.gas.unwrap_or(self.block.gas_limit),
            gas_price: max_fee.or(tip).or(request.gas_price).unwrap_or(0),
            gas_priority_fee: if max_fee.is_some() { tip } else { tip.or(request.gas_price) },
            access_list: request.access_list.unwrap_or_default(),
            ..TxEnv::default()
        };
        env.set_signed_authorization(request.authorization_list.unwrap_or_default());
        Ok(env)
    }

    fn context(&self) -> EvmContext<'a> {
        let context: EvmContext = Context::new(WrapDatabaseRef(self.state), HARDFORK);
        context.with_block(self.block.clone()).modify_cfg_chained(|rules| {
            rules.chain_id = self.chain;
            // Anvil lifts both: the cap on one transaction's gas, and the ban on senders that have code.
            rules.tx_gas_limit_cap = Some(u64::MAX);
            rules.disable_eip3607 = true;
        })
    }

    fn call_context(&self) -> EvmContext<'a> {
        self.context().modify_cfg_chained(|rules| {
            rules.disable_base_fee = true;
            rules.disable_block_gas_limit = true;
            rules.disable_nonce_check = true;
        })
    }
}
