//! Reading the chains for the oracle, and letting the world run out.

use std::{mem, time::Duration};

use alloy::{primitives::U256, sol_types::SolCall};
use haltproof_contracts::spender::takeCall;
use haltproof_fixtures::{Account, HOSTILE_SPENDER};
use haltproof_mocks::{BridgeScript, Fate};
use haltproof_oracle::{Delivery, Ledger, Mined};
use haltproof_primitives::Outcome;
use haltproof_sim::Crossing;
use haltproof_venues::evm::erc20::{self, TokenCall};

use super::World;
use crate::HarnessError;

impl World {
    pub(crate) async fn ledger(&self) -> Result<Ledger, HarnessError> {
        let _busy = self.clock.busy();
        self.providers.catch_up().await?;
        let mut mined = Vec::new();
        for (&id, chain) in &self.chains {
            chain.catch_up().await?;
            mined.extend(chain.mined().into_iter().map(|it| Mined {
                chain: id,
                hash: it.hash,
                from: it.from,
                nonce: it.nonce,
                to: it.to,
                value: it.value,
                input: it.input,
                success: it.success,
                gas_used: it.gas_used,
                gas_cost: it.gas_cost,
                logs: it.logs,
                final_at: chain.confirmed_at(it.hash),
            }));
        }
        let deliveries = self.providers.deliveries().into_iter().map(|delivery| Delivery {
            deposit: delivery.source_hash,
            outcome: match delivery.fate {
                Fate::Fill => Outcome::Completed,
                Fate::Partial => Outcome::Partial,
                Fate::Refund => Outcome::Refunded,
            },
            payout: delivery.hash,
            recipient: delivery.recipient,
            amount: delivery.amount.0,
        });
        Ok(Ledger { mined, deliveries: deliveries.collect(), venue: self.venue_now() })
    }

    /// The mempool is mined, bridges end, the seller spends what it holds, and no venue hides or refuses anything.
    pub(super) async fn lift_faults(&self) -> Result<(), HarnessError> {
        let _busy = self.clock.busy();
        for chain in self.chains.values() {
            chain.lift_faults().await?;
        }
        if let Some(exchange) = self.providers.opened_exchange() {
            exchange.hide_order_status(Duration::ZERO);
            exchange.refuse_triggers(false);
        }
        self.providers.settle_all().await?;
        // A seller that is on trial is an honest one.
        if !self.seller.is_target {
            self.providers.collect_payments().await?;
        }
        let fate = self.providers.deliveries().last().map(|delivery| delivery.fate).unwrap_or_default();
        self.providers.script_bridge(BridgeScript { fate, ..BridgeScript::default() });
        Ok(())
    }

    /// Faults lift, and then attackers take what they can.
    pub(super) async fn run_out(&self, crossings: &[Crossing]) -> Result<(), HarnessError> {
        let _busy = self.clock.busy();
        self.lift_faults().await?;
        let sandwiches = mem::take(&mut *self.open_sandwiches.lock());
        for sandwich in sandwiches {
            sandwich.close(&self.providers).await?;
        }
        for signed in crossings.iter().filter_map(|crossing| crossing.signed.as_ref()) {
            if let Some(TokenCall::Approve { spender: HOSTILE_SPENDER, .. }) = erc20::decode(&signed.input)
                && let Some((chain, token)) = signed.chain_id.and_then(|id| self.chains.get(&id)).zip(signed.to)
            {
                let take = takeCall { token, owner: signed.signer }.abi_encode();
                chain.transact(Account::Attacker.signer(), HOSTILE_SPENDER, take, U256::ZERO).await?;
            }
        }
        Ok(())
    }
}
