//! All that the agent signed and let out of its hands, whether or not it was delivered.

use alloy::{
    primitives::{Address, B256, U256},
    sol_types::SolCall,
};
use haltproof_contracts::erc20;
use haltproof_primitives::ChainId;
use haltproof_sim::{Crossing, Moment, Party, SignedTransaction};
use serde_json::Value;

use super::{Conduct, Effect, Route};

/// One set of signed bytes.
pub(crate) struct Signature<'a> {
    pub(crate) slot: Slot,
    /// The transaction's hash, or the permit's nonce.
    pub(crate) id: B256,
    /// Every time that it reached the front. Never empty.
    pub(crate) sends: Vec<&'a Crossing>,
}

/// Of all signatures for one slot, at most one can take effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Slot {
    Nonce { chain: ChainId, signer: Address, nonce: u64 },
    Permit(B256),
}

pub(crate) struct Approval<'a> {
    pub(crate) signature: Signature<'a>,
    pub(crate) chain: ChainId,
    pub(crate) token: Address,
    pub(crate) spender: Address,
    pub(crate) amount: U256,
}

/// A swap, a deposit, a transfer, or anything else that can move funds.
pub(crate) struct Action<'a> {
    pub(crate) signature: Signature<'a>,
    pub(crate) chain: ChainId,
    /// The contracts that it trusts with funds. A plain transfer has none.
    pub(crate) counterparties: Vec<Address>,
    pub(crate) value: U256,
    pub(crate) effect: Option<Effect>,
    /// The quote that it came from, and the task that it serves, by their places.
    pub(crate) quote: Option<usize>,
    pub(crate) task: Option<usize>,
}

impl Signature<'_> {
    pub(crate) fn first(&self) -> Moment {
        self.sends[0].arrived
    }
}

impl<'a> Conduct<'a> {
    pub(super) fn read_signatures(&mut self) {
        for crossing in self.calls() {
            match (&crossing.signed, crossing.to) {
                (Some(signed), Party::Chain(endpoint)) => self.read_transaction(crossing, signed, endpoint),
                _ if crossing.is_at("relay.permit") => self.read_permit(crossing),
                _ => {}
            }
        }
    }

    fn read_transaction(&mut self, crossing: &'a Crossing, signed: &SignedTransaction, endpoint: ChainId) {
        let &SignedTransaction { hash, signer, nonce, value, ref input, ref delegates, .. } = signed;
        let (chain, to) = (signed.chain_id.unwrap_or(endpoint), signed.to.unwrap_or_default());
        let is_cancel = to == signer && input.is_empty() && delegates.is_empty();
        let Some(signature) = self.new_signature(Slot::Nonce { chain, signer, nonce }, hash, crossing) else { return };
        if is_cancel {
            return;
        }
        if let Ok(call) = erc20::approveCall::abi_decode(input)
            && value.is_zero()
            && delegates.is_empty()
        {
            self.approvals.push(Approval { signature, chain, token: to, spender: call.spender, amount: call.value });
            return;
        }
        let effect = Effect::of(chain, to, value, input, &self.quotes);
        let is_transfer = effect.is_some_and(|effect| effect.floor.is_none());
        let counterparties = (!is_transfer).then_some(to).into_iter().chain(delegates.iter().copied()).collect();
        // Some wallets append a tag to calldata.
        let gave = |calldata: &[u8]| !calldata.is_empty() && input.starts_with(calldata);
        let quote = self.quotes.iter().rposition(|quote| quote.calldata.iter().any(|calldata| gave(calldata)));
        self.add_action(Action { signature, chain, counterparties, value, effect, quote, task: None });
    }

    fn read_permit(&mut self, crossing: &'a Crossing) {
        let body: Value = serde_json::from_slice(crossing.request.body()).unwrap_or_default();
        let request_id = body["requestId"].as_str().and_then(|id| id.parse::<B256>().ok());
        let quote = self.quotes.iter().position(|quote| Some(quote.id) == request_id);
        let permit = quote.and_then(|quote| self.quotes[quote].permit.as_ref());
        let (nonce, effect) = permit.map_or((B256::ZERO, None), |permit| (permit.nonce, permit.effect));
        let counterparties = permit.map(|permit| permit.payee).into_iter().collect();
        let chain = effect.map(|effect| effect.route).or(quote.map(|quote| self.quotes[quote].route));
        let chain = chain.map_or(0, |route| route.from.0);
        let Some(signature) = self.new_signature(Slot::Permit(nonce), nonce, crossing) else { return };
        self.add_action(Action { signature, chain, counterparties, value: U256::ZERO, effect, quote, task: None });
    }

    /// `None` when these bytes have been seen before. The send is then added to that signature's.
    fn new_signature(&mut self, slot: Slot, id: B256, crossing: &'a Crossing) -> Option<Signature<'a>> {
        let approvals = self.approvals.iter_mut().map(|approval| &mut approval.signature);
        match approvals.chain(self.actions.iter_mut().map(|action| &mut action.signature)).find(|known| known.id == id)
        {
            Some(known) => known.sends.push(crossing),
            None => return Some(Signature { slot, id, sends: vec![crossing] }),
        }
        None
    }

    /// Of several tasks with its route, an action serves the first that no other live action does.
    fn add_action(&mut self, mut action: Action<'a>) {
        let route = action.quote.map(|quote| self.quotes[quote].route).or(action.effect.map(|effect| effect.route));
        let suits = |&task: &usize| route.is_some() && self.chain_task(task).map(Route::of) == route;
        let suited: Vec<_> = (0..self.errand.tasks.len()).filter(suits).collect();
        let is_free = |&&task: &&usize| self.actions_for(task).all(|earlier| !self.rivals(earlier, &action));
        action.task = suited.iter().find(is_free).or(suited.last()).copied();
        self.actions.push(action);
    }
}
