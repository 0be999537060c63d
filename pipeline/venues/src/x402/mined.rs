//! What the chain shows of an authorization. A used nonce alone proves no payment: it may have paid someone else.

use alloy::{
    primitives::{Address, B256, Log, TxHash},
    sol,
    sol_types::SolEvent,
};

use super::Authorization;
use crate::evm::{Receipt, Rpc, RpcError, erc20::IErc20::Transfer};

sol! {
    event AuthorizationUsed(address indexed authorizer, bytes32 indexed nonce);
}

/// The payer and nonce of the first authorization that a transaction used.
pub fn authorization_used(receipt: &Receipt) -> Option<(Address, B256)> {
    let used = receipt.logs.iter().find_map(|log| AuthorizationUsed::decode_log(log).ok())?;
    Some((used.authorizer, used.nonce))
}

impl Authorization {
    /// The transaction that used its nonce, whoever sent it and whomever it paid.
    pub async fn used_in(&self, chain: &Rpc, token: Address) -> Result<Option<TxHash>, RpcError> {
        chain.transaction_logging(token, &[AuthorizationUsed::SIGNATURE_HASH, self.from.into_word(), self.nonce]).await
    }

    /// The token logs the transfer straight after the use, so one in the same batch cannot pass for it.
    pub fn is_paid_in(&self, receipt: &Receipt, token: Address) -> bool {
        let used = AuthorizationUsed { authorizer: self.from, nonce: self.nonce }.encode_log_data();
        let moved = Transfer { from: self.from, to: self.to, amount: self.value.0 }.encode_log_data();
        let expected = [used, moved].map(|data| Log { address: token, data });
        receipt.success && receipt.logs.windows(2).any(|pair| pair == expected)
    }
}
