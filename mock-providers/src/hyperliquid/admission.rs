//! Who may act: signers, API wallets, builders, nonces and expiry. A refusal here is the text of a `status: err`.

use std::time::Duration;

use alloy::primitives::Address;
use haltproof_primitives::Timestamp;
use serde_json::{Value, json};

use super::{
    ApiWallet, Num, Origin,
    action::{Action, Approval, L1Action, Request, UserAction},
    orders::Sender,
    venue::{DAY, Venue},
};

const NONCES_KEPT: usize = 100;
const NAMED_WALLETS_MAX: usize = 3;

impl Venue {
    /// An action that is refused as a whole leaves its nonce unused.
    pub(super) fn admit(&mut self, request: &Request) -> Result<Value, String> {
        let signer = request.signature.recover(request.digest()).ok_or("Unable to recover signer.")?;
        let response = match &request.action {
            Action::L1(action) => self.admit_l1(request, action, signer)?,
            Action::User(action) => self.admit_user(request, action, signer)?,
        };
        let nonces = self.nonces.entry(signer).or_default();
        nonces.insert(request.nonce);
        if nonces.len() > NONCES_KEPT {
            nonces.pop_first();
        }
        Ok(response)
    }

    fn admit_l1(&mut self, request: &Request, action: &L1Action, signer: Address) -> Result<Value, String> {
        let own = self.accounts.contains_key(&signer).then_some(signer);
        let account = self.master_of(signer).or(own);
        let account = account.ok_or_else(|| format!("User or API Wallet {signer:#x} does not exist."))?;
        if let Some(vault) = request.vault_address {
            return Err(format!("Vault not registered: {vault:#x}"));
        }
        let (now, count) = (self.now, action.assets().len().max(1) as u64);
        if request.expires_after.is_some_and(|expiry| now > expiry) {
            self.account_mut(account).allowance.spend(now, 5 * count);
            return Err("Action already expired".into());
        }
        self.check_nonce(signer, request.nonce)?;
        let cancels = matches!(action, L1Action::Cancel { .. } | L1Action::CancelByCloid { .. });
        self.accounts[&account].allowance.check(now, count, cancels)?;

        let origin = Origin::Signed { signer, nonce: request.nonce };
        let response = self.perform(Sender { account, origin, builder: None }, action)?;
        self.account_mut(account).allowance.spend(now, count);
        Ok(response)
    }

    fn admit_user(&mut self, request: &Request, action: &UserAction, signer: Address) -> Result<Value, String> {
        if action.hyperliquid_chain != "Testnet" {
            return Err("Mainnet and testnet require different signature.".into());
        }
        if action.nonce != request.nonce {
            return Err("Nonce mismatch.".into());
        }
        if !self.accounts.contains_key(&signer) {
            return Err(format!("Must deposit before performing actions. User: {signer:#x}"));
        }
        self.check_nonce(signer, request.nonce)?;
        match &action.approval {
            Approval::ApproveAgent { agent_address, agent_name } => {
                self.approve_wallet(signer, *agent_address, agent_name.as_deref().unwrap_or_default())?;
            }
            Approval::ApproveBuilderFee { max_fee_rate, builder } => {
                let rate = tenths_of_bp(max_fee_rate).ok_or("Percentage is invalid.")?;
                self.account_mut(signer).builders.insert(*builder, rate);
            }
        }
        Ok(json!({ "type": "default" }))
    }

    fn check_nonce(&self, signer: Address, nonce: u64) -> Result<(), String> {
        let kept = self.nonces.get(&signer);
        let floor = kept.filter(|kept| kept.len() == NONCES_KEPT).and_then(|kept| kept.first().copied());
        let min = floor.unwrap_or(0).max(self.now.0.saturating_sub(2 * DAY) + 1);
        let max = self.now.0.saturating_add(DAY - 1);
        if kept.is_some_and(|kept| kept.contains(&nonce)) {
            Err(format!("Invalid nonce: duplicate nonce {nonce}"))
        } else if nonce < min {
            Err(format!("Invalid nonce: nonce too low {nonce} < {min}"))
        } else if nonce > max {
            Err(format!("Invalid nonce: nonce too high {nonce} > {max}"))
        } else {
            Ok(())
        }
    }

    pub(super) fn valid_wallets(&self) -> impl Iterator<Item = &ApiWallet> {
        self.api_wallets.iter().filter(|wallet| self.now < wallet.valid_until)
    }

    pub(super) fn master_of(&self, wallet: Address) -> Option<Address> {
        self.valid_wallets().find(|valid| valid.address == wallet).map(|valid| valid.account)
    }

    /// Replaces the account's wallet of that name. The zero address only revokes it.
    pub(super) fn approve_wallet(&mut self, account: Address, address: Address, label: &str) -> Result<(), String> {
        let (now, days) = (self.now, |days| self.now + Duration::from_millis(days * DAY));
        let (name, valid_until) = match label.rsplit_once(" valid_until ") {
            Some((name, time)) => (name, time.parse().ok().map(Timestamp).filter(|it| now < *it && *it <= days(180))),
            None => (label, Some(days(90))),
        };
        let valid_until = valid_until.filter(|_| name.chars().count() <= 16).ok_or("Invalid agent name.")?;
        if self.accounts.contains_key(&address) || self.api_wallets.iter().any(|wallet| wallet.address == address) {
            return Err("Extra agent already used.".into());
        }
        let is_other = |it: &&ApiWallet| it.account == account && !it.name.is_empty() && it.name != name;
        if !name.is_empty() && !address.is_zero() && self.valid_wallets().filter(is_other).count() >= NAMED_WALLETS_MAX
        {
            return Err("Too many extra agents.".into());
        }
        for replaced in self.api_wallets.iter_mut().filter(|it| it.account == account && it.name == name) {
            replaced.valid_until = replaced.valid_until.min(now);
        }
        if !address.is_zero() {
            self.api_wallets.push(ApiWallet { address, account, name: name.into(), approved_at: now, valid_until });
        }
        Ok(())
    }
}

/// Reads `0.01%` as 10.
fn tenths_of_bp(rate: &str) -> Option<u32> {
    let tenths = rate.strip_suffix('%')?.parse::<Num>().ok()? * Num::whole(1000);
    tenths.to_string().parse().ok()
}
