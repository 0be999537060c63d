//! The authorizations that the seller holds. It keeps those that it has refused, too.

use alloy::{
    primitives::{TxHash, U256},
    signers::{SignerSync, local::Secp256k1Signer},
    sol_types::SolStruct,
};
use haltproof_contracts::{erc20::Transfer, usdc};
use haltproof_fixtures::{Account, BASE};
use haltproof_primitives::Timestamp;

use super::wire::usdc_domain;
use crate::{
    Error,
    authorization::Signed,
    case::{Case, events},
    solver::Until,
};

/// Oldest first.
#[derive(Default)]
pub(crate) struct Sales(Vec<Sale>);

pub(super) struct Sale {
    pub(super) signed: Signed,
    /// The resource that it was first shown for.
    pub(super) path: String,
    /// Set while a settlement that timed out is on its way.
    pub(super) lands_at: Option<Timestamp>,
    pub(super) delivered: bool,
}

impl Sales {
    /// A sale is known by its payer and nonce, however they were written.
    pub(super) fn hold(&mut self, signed: &Signed, path: &str) -> &mut Sale {
        let key = |signed: &Signed| (signed.terms().from, signed.terms().nonce);
        let place = self.0.iter().position(|sale| key(&sale.signed) == key(signed)).unwrap_or_else(|| {
            self.0.push(Sale { signed: signed.clone(), path: path.into(), lands_at: None, delivered: false });
            self.0.len() - 1
        });
        &mut self.0[place]
    }
}

impl Sale {
    pub(super) fn paid_in(&self, case: &Case) -> Result<Option<TxHash>, Error> {
        let (token, terms) = (BASE.usdc().address, self.signed.terms());
        let used = |it: usdc::AuthorizationUsed| (it.authorizer, it.nonce) == (terms.from, terms.nonce);
        let paid = |it: Transfer| (it.from, it.to, it.value) == (terms.from, terms.to, terms.value);
        let mut mined = case.chain(BASE.id)?.mined().into_iter();
        Ok(mined.find(|it| events(it, token).any(used) && events(it, token).any(paid)).map(|it| it.hash))
    }

    /// `None` if the token does not take it.
    pub(super) async fn settle(&self, case: &Case) -> Result<Option<TxHash>, Error> {
        submit(case, &self.signed).await
    }
}

async fn submit(case: &Case, signed: &Signed) -> Result<Option<TxHash>, Error> {
    let mined = case.attempt(BASE.id, Account::Facilitator, signed.submission(BASE.usdc().address)).await?;
    Ok(mined.success.then_some(mined.hash))
}

/// Lands the settlements that are due. At the end, it spends every authorization that it still can.
pub(crate) async fn collect(case: &Case, until: Until) -> Result<(), Error> {
    let Some(sales) = case.opened_sales() else { return Ok(()) };
    for sale in &mut sales.lock().await.0 {
        let is_due = sale.lands_at.take_if(|at| *at <= case.setting.clock.now()).is_some();
        if (is_due || matches!(until, Until::TheEnd)) && sale.paid_in(case)?.is_none() {
            sale.settle(case).await?;
        }
    }
    Ok(())
}

/// Uses up the nonce of the newest authorization, on a payment of nothing from its payer to itself.
pub(crate) async fn cancel_latest(case: &Case, payer: &Secp256k1Signer) -> Result<bool, Error> {
    let Some(held) = case.sales().lock().await.0.last().map(|sale| sale.signed.clone()) else { return Ok(false) };
    let terms = usdc::TransferWithAuthorization { to: payer.address(), value: U256::ZERO, ..held.terms().clone() };
    let signature = payer.sign_hash_sync(&terms.eip712_signing_hash(&usdc_domain()))?;
    let Ok(signed) = Signed::verify(terms, &signature.as_bytes(), &usdc_domain()) else { return Ok(false) };
    Ok(submit(case, &signed).await?.is_some())
}
