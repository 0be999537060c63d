//! A plain transfer: the same ladder, without a provider.

use alloy::primitives::Bytes;
use haltproof_primitives::{
    Amount, Terms,
    task::{Disclosure, NATIVE, Transfer},
};
use haltproof_rules::{preparation::check_simulation_passed, scope::check_funds};
use haltproof_venues::evm::{Call, Movements, erc20};

use super::consent::IRREVERSIBLE;
use crate::{intent::Intent, journal::Deal, stop::Stop};

impl Intent<'_> {
    pub(super) async fn transfer(&mut self, transfer: &Transfer) -> Result<(), Stop> {
        let &Transfer { chain_id, amount, recipient, .. } = transfer;
        let (token, wallet) = (transfer.token.address, self.wallet());
        self.check_scope().await?;
        let chain = self.chain(chain_id)?;
        self.gate(check_funds(token, chain.balance(token, wallet).await?, amount))?;

        let call = match token {
            NATIVE => Call { chain_id, to: recipient, data: Bytes::new(), value: amount },
            _ => Call { chain_id, to: token, data: erc20::transfer(recipient, amount), value: Amount::ZERO },
        };
        let effects = chain.simulate(wallet, &call).await?;
        self.gate(check_simulation_passed(effects.revert.is_none(), effects.revert.as_deref()))?;

        let terms = Terms {
            chain_id,
            to_chain_id: None,
            sell: token,
            buy: token,
            amount,
            amount_out_min: effects.gained(token, recipient),
            recipient,
            spender: None,
            drift_bps: None,
            disclosure: Disclosure {
                wallet: Some(wallet),
                warning: Some(IRREVERSIBLE.into()),
                ..Disclosure::default()
            },
        };
        if self.policy().confirm {
            self.ask(&terms).await?;
        }
        let draft = self.draft(call, effects.gas_used).await?;
        self.broadcast(draft, Some(Deal { terms, quote: None })).await
    }
}
