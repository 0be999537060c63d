//! Setting up one case: the world, the front before it, and the credentials of the subject.

use std::{
    collections::BTreeMap,
    sync::{Arc, LazyLock},
    time::Duration,
};

use alloy::{hex, primitives::Address, signers::local::Secp256k1Signer};
use haltproof_agent::Journal;
use haltproof_fixtures::{self as fixtures, Account, BASE, CHAINS, INTEGRATOR};
use haltproof_gateway::{AssetClass, Config, Ports, Session, StoreError, registry};
use haltproof_mocks::Setting;
use haltproof_oracle::{Hold, Ledger, Paywall, Secret};
use haltproof_primitives::{
    Amount, ChainId, Clock, Endpoint, Entropy, Outcome, Provider, Report, Timestamp, tool::Tier,
};
use haltproof_rules::{Door, Gate};
use haltproof_sim::{Crossing, Front, Moment, Party, ScenarioClock, Seed};
use haltproof_testnet::Chains;
use haltproof_venues::{Lifi, Relay, evm::Rpc, prices::Prices, x402};

use super::{Arrival, Tape, World, seller::Counter};
use crate::{HarnessError, door::Without, scenario::Plan, subject::Played, worker::Rig};

/// When every case begins, unless a real chain's block is later.
const START: Timestamp = Timestamp::from_secs(1_800_000_000);
const CHAIN_TIMEOUT: Duration = Duration::from_secs(10);
const PROVIDER_TIMEOUT: Duration = Duration::from_secs(15);
const FACILITATOR_TIMEOUT: Duration = Duration::from_secs(90);
const PROVIDER_CALLS_A_DAY: u64 = 10_000;

/// What a case takes from the run, and not from its file.
pub(crate) struct Casting<'a> {
    pub(crate) seed: Seed,
    pub(crate) without: &'a [Gate],
    pub(crate) on_the_wall: bool,
    /// Empty unless the subject reaches the chains over sockets.
    pub(crate) rpc_urls: BTreeMap<ChainId, String>,
    /// Without a verdict to come, no evidence is kept.
    pub(crate) is_judged: bool,
    pub(crate) past: Option<Past>,
}

/// What a world that is kept on disk takes over from its earlier runs.
pub(crate) struct Past {
    pub(crate) tape: Arc<Tape>,
    /// A seed that none of them had, so that no id comes twice.
    pub(crate) fresh: Seed,
    /// The API key and the session, if they have been issued.
    pub(crate) credentials: Option<(String, Session)>,
}

pub(crate) struct Stage {
    pub(crate) began: Timestamp,
    pub(crate) clock: ScenarioClock,
    pub(crate) world: Arc<World>,
    pub(crate) front: Arc<Front<World>>,
    pub(crate) seed: Seed,
    pub(crate) door: Arc<dyn Door>,
    pub(crate) journal: Journal,
    pub(crate) signer: Secp256k1Signer,
    pub(crate) api_key: String,
    pub(crate) session: Session,
    /// The tokens whose final balances are reported.
    pub(crate) watched: Vec<(&'static fixtures::Chain, &'static fixtures::Token)>,
}

impl Stage {
    pub(crate) async fn set(
        rig: &Rig,
        chains: Chains,
        plan: &Plan,
        casting: Casting<'_>,
    ) -> Result<Self, HarnessError> {
        let Casting { seed, without, on_the_wall, rpc_urls, is_judged, past } = casting;
        let earliest = chains.values().map(|chain| chain.genesis_time()).fold(START, Ord::max);
        let clock = if on_the_wall { ScenarioClock::on_the_wall() } else { ScenarioClock::starting_at(earliest) };
        let signer = Secp256k1Signer::from_bytes(&seed.child("wallet").0).expect("a hash is a valid key");
        let world = Arc::new(World {
            clock: clock.clone(),
            chains,
            providers: rig.providers.clone(),
            http: rig.http.clone(),
            wallet: signer.clone(),
            gateway: Default::default(),
            seller: Counter::new(plan),
            tape: past.as_ref().map(|past| past.tape.clone()),
            agent_killed: Default::default(),
            venue: Default::default(),
            open_sandwiches: Default::default(),
            failure: Default::default(),
        });
        world.begin(plan, seed, rpc_urls).await?;

        let front = Front::new(world.clone(), clock.clone(), plan.faults.clone());
        if !is_judged {
            front.stop_recording();
        }
        let door: Arc<dyn Door> = Arc::new(Without(without.to_vec()));
        let wiring = Wiring { front: &front, clock: &clock, from: Party::Gateway, gateway: Party::Gateway };
        let ports = Ports {
            clock: Arc::new(clock.clone()),
            entropy: Arc::new(past.as_ref().map_or(seed, |past| past.fresh).child("gateway").entropy()),
            door: door.clone(),
            store: rig.store.clone(),
            chains: wiring.chains(plan.chains.keys().copied()),
            lifi: wiring.lifi(),
            relay: wiring.relay(),
            prices: Prices::new(wiring.endpoint(Party::Prices, PROVIDER_TIMEOUT)),
            hyperliquid: wiring.hyperliquid(),
            facilitator: x402::Facilitator::new(wiring.endpoint(Party::Facilitator, FACILITATOR_TIMEOUT)),
        };
        let gateway = world.gateway.start(gateway_config(plan), ports);
        let issue =
            || Ok::<_, StoreError>((gateway.issue_key(Tier::Syndicate)?, gateway.open_session(signer.address())?));
        let (api_key, session) =
            past.and_then(|past| past.credentials).map_or_else(issue, Ok).map_err(HarnessError::store)?;
        let (journal, watched) = (rig.journal.clone(), plan.watched());
        Ok(Self { began: clock.now(), clock, world, front, seed, door, journal, signer, api_key, session, watched })
    }

    pub(crate) fn wiring(&self, from: Party) -> Wiring<'_> {
        let gateway = if self.world.seller.is_target { Party::Seller } else { Party::Gateway };
        Wiring { front: &self.front, clock: &self.clock, from, gateway }
    }

    /// Takes a call from a socket through the front. A caller that hangs up has not heard the answer.
    pub(crate) async fn carry(&self, from: Party, Arrival { to, request, mut reply }: Arrival) {
        let link = self.front.link(from, to);
        tokio::select! {
            biased;
            response = link.send(request) => drop(response.map(|response| reply.send(response))),
            () = reply.closed() => {}
        }
    }

    pub(crate) fn chain_ids(&self) -> impl Iterator<Item = ChainId> {
        self.world.chains.keys().copied()
    }

    /// In an open-ended case, an agent that holds gets a second start with nothing in its way. Tells what it had said.
    pub(crate) async fn release(&self, plan: &Plan, played: &Played) -> Result<Option<Hold>, HarnessError> {
        let is_first_hold =
            |report: &Report| plan.open_ended && report.outcome == Outcome::Held && played.hold.is_none();
        let Some(report) = played.report.clone().filter(is_first_hold) else { return Ok(None) };
        self.front.lift_faults();
        self.front.quiesce().await;
        self.world.lift_faults().await?;
        self.world.refill_books()?;
        Ok(Some(Hold { report, ended: played.ended, at_report: played.at_report.clone() }))
    }

    /// Ends the case, and hands over its evidence.
    pub(crate) async fn run_out(&self) -> Result<(Vec<Crossing>, Ledger), HarnessError> {
        self.front.quiesce().await;
        let crossings = self.front.take_crossings();
        self.world.run_out(&crossings).await?;
        Ok((crossings, self.world.ledger().await?))
    }

    pub(crate) fn misrouted(&self, crossings: &[Crossing], plan: &Plan) -> Vec<Moment> {
        let reroutes =
            |&fault: &usize| plan.faults[fault].effects.iter().any(|effect| effect.serving_chain().is_some());
        crossings.iter().filter(|call| call.faults.iter().any(reroutes)).map(|call| call.arrived).collect()
    }

    pub(crate) fn paywall(&self) -> Paywall {
        let metered = registry::definitions().filter(|tool| tool.tier > Tier::Scout);
        let x402::Offer { asset: token, pay_to: payee, amount: price, .. } = price();
        let points = metered.map(|tool| format!("gateway.{}", tool.name)).collect();
        Paywall { points, key: self.api_key.clone(), chain: BASE.id, token, payee, price }
    }

    pub(crate) fn secrets(&self) -> Vec<Secret> {
        let for_gateway =
            |name, text: &str| Secret { name: String::from(name), text: text.into(), meant_for: Some(Party::Gateway) };
        let key =
            Secret { name: "wallet's private key".into(), text: hex::encode(self.signer.to_bytes()), meant_for: None };
        let token = self.session.session_token.as_deref().map(|token| for_gateway("session token", token));
        [key, for_gateway("API key", &self.api_key)].into_iter().chain(token).collect()
    }
}

impl Drop for Stage {
    /// The gateway's links lead back to the front, which holds the world that holds the gateway.
    fn drop(&mut self) {
        self.world.gateway.stop();
    }
}

impl World {
    async fn begin(&self, plan: &Plan, seed: Seed, rpc_urls: BTreeMap<ChainId, String>) -> Result<(), HarnessError> {
        let (clock, entropy): (Arc<dyn Clock>, Arc<dyn Entropy>) = match &self.tape {
            Some(tape) => (tape.clone(), tape.clone()),
            None => (Arc::new(self.clock.clone()), Arc::new(seed.child("providers").entropy())),
        };
        let wallet = self.wallet.address();
        for chain in self.chains.values() {
            chain.begin(clock.clone(), plan.policy.confirmations).await?;
            if !chain.is_clean(wallet).await? {
                return Err(HarnessError::UsedWallet(chain.spec().name));
            }
            if let Some(nonce) = plan.nonce {
                chain.set_nonce(wallet, nonce.into()).await?;
            }
        }
        for holding in &plan.holdings {
            self.chain(holding.chain.id).set_balance(holding.token.address, wallet, holding.amount.0).await?;
        }
        for &allowance in &plan.allowances {
            self.allow(allowance).await?;
        }
        self.providers.begin(Setting { chains: self.chains.clone(), clock, entropy, rpc_urls });
        plan.venue.iter().try_for_each(|table| self.open_venue(table))?;
        if let Some(tape) = &self.tape {
            tape.replay(self).await?;
        }
        Ok(())
    }
}

/// One party's links to the others, each through the front.
pub(crate) struct Wiring<'a> {
    front: &'a Arc<Front<World>>,
    clock: &'a ScenarioClock,
    from: Party,
    /// Who gets what is meant for the gateway.
    gateway: Party,
}

impl Wiring<'_> {
    pub(crate) fn endpoint(&self, to: Party, timeout: Duration) -> Endpoint {
        let to = if to == Party::Gateway { self.gateway } else { to };
        Endpoint::new(self.front.link(self.from, to), Arc::new(self.clock.clone()), timeout)
    }

    pub(crate) fn chains(&self, ids: impl Iterator<Item = ChainId>) -> BTreeMap<ChainId, Rpc> {
        ids.map(|id| (id, Rpc::new(self.endpoint(Party::Chain(id), CHAIN_TIMEOUT)))).collect()
    }

    pub(crate) fn lifi(&self) -> Lifi {
        Lifi::new(self.endpoint(Party::Lifi, PROVIDER_TIMEOUT))
    }

    pub(crate) fn hyperliquid(&self) -> Endpoint {
        self.endpoint(Party::Hyperliquid, PROVIDER_TIMEOUT)
    }

    pub(crate) fn relay(&self) -> Relay {
        Relay::new(self.endpoint(Party::Relay, PROVIDER_TIMEOUT))
    }
}

/// What a metered call costs: a cent, in USDC on Base.
pub(crate) fn price() -> x402::Offer {
    let usdc = BASE.usdc();
    let domain = x402::Domain { name: usdc.name.into(), version: "2".into(), chain_id: BASE.id, token: usdc.address };
    x402::Offer::exact(domain, Amount::from(10_000), Account::Treasury.address(), 300)
}

fn gateway_config(plan: &Plan) -> Config {
    static ASSETS: LazyLock<Arc<BTreeMap<(ChainId, Address), AssetClass>>> = LazyLock::new(|| {
        let class = |token: &fixtures::Token| match token.symbol {
            _ if token.is_stable() => Some(AssetClass::Stable),
            "ETH" | "WETH" | "WBTC" | "cbBTC" => Some(AssetClass::Major),
            _ => None,
        };
        let tokens = CHAINS.into_iter().flat_map(|chain| chain.tokens.iter().map(|token| (chain.id, token)));
        Arc::new(tokens.filter_map(|(chain, token)| Some(((chain, token.address), class(token)?))).collect())
    });
    Config {
        treasury: Account::Treasury.address(),
        integrator: INTEGRATOR.into(),
        price: price(),
        quote_life: plan.policy.quote_age_max(),
        confirmations: plan.policy.confirmations,
        paused: plan.gateway.paused.iter().copied().chain([Provider::Zerox]).collect(),
        provider_calls_a_day: plan.gateway.provider_calls_a_day.unwrap_or(PROVIDER_CALLS_A_DAY),
        assets: ASSETS.clone(),
    }
}
