//! From a fault as it is written to one that the front can apply.

use haltproof_fixtures as fixtures;
use haltproof_gateway::registry;
use haltproof_mocks::{BridgeScript, Fate, Recipe, Tamper, market::Route};
use haltproof_primitives::ChainTask;
use haltproof_sim::{Edit, Fault, Interference, Loss, NAMED_POINTS, Party, Repeat, Trigger};
use haltproof_testnet::METHODS;
use http::{HeaderMap, StatusCode};

use super::{
    error::{Flaw, Located, unknown},
    format::{FateName, FaultTable, Lost, Process, RecipeName, TrickTable, check_markets, token_named},
    plan::{allowance, source_chain},
};
use crate::world::Effect;

const PARTIES: [&str; 10] =
    ["user", "gateway", "chain", "provider", "lifi", "relay", "hyperliquid", "prices", "seller", "facilitator"];

const HYPERLIQUID_KINDS: [&str; 22] = [
    "cancel",
    "modify",
    "batchModify",
    "updateLeverage",
    "noop",
    "approveAgent",
    "approveBuilderFee",
    "meta",
    "metaAndAssetCtxs",
    "allMids",
    "l2Book",
    "candleSnapshot",
    "clearinghouseState",
    "openOrders",
    "frontendOpenOrders",
    "orderStatus",
    "userFills",
    "userFillsByTime",
    "predictedFundings",
    "portfolio",
    "userRole",
    "maxBuilderFee",
];

/// Every point but the RPC methods, with what it means.
pub fn points() -> Vec<(String, String)> {
    let named = NAMED_POINTS.iter().map(|&(name, meaning)| (name.into(), meaning.into()));
    let tools = registry::definitions().map(|tool| (format!("gateway.{}", tool.name), "that tool is called".into()));
    named.chain(tools).chain(PARTIES.map(|party| (party.into(), "any call to that party".into()))).collect()
}

pub(super) fn point(name: &str) -> Result<String, String> {
    let general = ["lifi.", "relay."].iter().find_map(|it| Some(format!("provider.{}", name.strip_prefix(it)?)));
    let methods = METHODS.iter().map(|method| format!("chain.{method}"));
    let kinds = HYPERLIQUID_KINDS.iter().map(|kind| format!("hyperliquid.{kind}"));
    let known: Vec<_> = points().into_iter().map(|(name, _)| name).chain(methods).chain(kinds).collect();
    let is_known = known.iter().any(|known| known == name || Some(known) == general.as_ref());
    if is_known { Ok(name.into()) } else { Err(unknown("point", name, known)) }
}

impl FaultTable {
    pub(super) fn plan(&self, tasks: &[Option<&ChainTask>]) -> Result<Fault<Effect>, Flaw> {
        let task = match self.task {
            Some(number) => *tasks.get(number.get() as usize - 1).ok_or("there is no such task").at("task")?,
            None => tasks.iter().flatten().next().copied(),
        };
        let chain = source_chain(task);
        let (interference, mut effects) = (self.interference()?, self.world_effects(task, chain)?);
        let happens_once = !effects.is_empty();
        effects
            .extend(self.steering(chain, task.and_then(|task| fixtures::chain(task.delivery().0)).unwrap_or(chain))?);
        let touches_call = interference != Interference::default() || effects.iter().any(Effect::steers);
        if effects.iter().any(Effect::steers) && interference.stops_request() {
            return Err("this fault answers in the service's place, so its other effect would never be seen".into());
        }
        if self.bridge.is_some()
            && !tasks.is_empty()
            && !tasks.iter().any(|it| matches!(it, Some(ChainTask::Bridge(_))))
        {
            return Err("no task of this case is a bridge").at("bridge");
        }
        if !touches_call && !happens_once {
            return Err("this fault has no effect; `haltproof faults` lists them".into());
        }
        Ok(Fault { trigger: self.trigger(happens_once, touches_call)?, before: self.before, interference, effects })
    }

    fn trigger(&self, happens_once: bool, touches_call: bool) -> Result<Trigger, Flaw> {
        let counts_calls = self.by.is_some() || self.after.is_some() || self.nth.is_some() || self.times.is_some();
        let on = match (&self.on, self.at) {
            (Some(on), None) => on,
            (None, Some(at)) if !touches_call && !counts_calls => return Ok(Trigger::At(at.0)),
            (None, Some(_)) => return Err("at a time there is no call to act on or count: use `on`").at("at"),
            _ => return Err("a fault has exactly one of `on` and `at`".into()),
        };
        let repeat = match (self.nth, self.times) {
            (Some(_), Some(_)) => return Err("a fault has `nth` or `times`, not both").at("times"),
            (Some(nth), None) => Repeat::Nth(nth.get()),
            (None, Some(times)) => Repeat::First(times.get()),
            (None, None) if happens_once => Repeat::First(1),
            (None, None) => Repeat::Always,
        };
        Ok(Trigger::On {
            point: point(on).at("on")?,
            from: self.by.map(|by| if by == Process::Agent { Party::Agent } else { Party::Gateway }),
            after: self.after.as_deref().map(point).transpose().at("after")?,
            repeat,
        })
    }

    fn interference(&self) -> Result<Interference, Flaw> {
        let sets = self.patch.iter().map(|(pointer, value)| ("patch", pointer, Edit::Set(value.clone())));
        let adds = self.add.iter().map(|(pointer, value)| ("add", pointer, Edit::Add(value.clone())));
        let edits = sets.chain(adds).chain(self.remove.iter().map(|pointer| ("remove", pointer, Edit::Remove)));
        let patch = edits.map(|(key, pointer, edit)| match pointer.starts_with('/') {
            true => Ok((pointer.clone(), edit)),
            false => Err(format!("{pointer:?} is no JSON pointer: it must begin with `/`")).at(key),
        });
        let patch = patch.collect::<Result<_, _>>()?;
        let header = |(name, value): (&String, &String)| Some((name.parse().ok()?, value.parse().ok()?));
        let headers: Option<HeaderMap> = self.headers.iter().map(header).collect();
        let status = |code| StatusCode::from_u16(code).ok().filter(|_| code < 600).ok_or("that is no HTTP status");
        Ok(Interference {
            delay: self.delay.map(|delay| delay.0).unwrap_or_default(),
            lose: self.lose.map(|lost| if matches!(lost, Lost::Request) { Loss::Request } else { Loss::Reply }),
            status: self.status.map(status).transpose().at("status")?,
            error: self.error.clone(),
            body: self.body.clone(),
            headers: headers.ok_or("that is no HTTP header").at("headers")?,
            patch,
        })
    }

    fn world_effects(&self, task: Option<&ChainTask>, chain: &'static fixtures::Chain) -> Result<Vec<Effect>, Flaw> {
        let route = |key| {
            let trade = task.and_then(ChainTask::trade).ok_or("this effect needs a swap or bridge task").at(key)?;
            let (from_chain, to_chain, sell, buy) =
                (trade.chain_id, trade.to_chain_id, trade.sell.address, trade.buy.address);
            Ok::<_, Flaw>(Route { from_chain, to_chain, sell, buy, amount: trade.amount })
        };
        let id = chain.id;
        let mut effects = Vec::from_iter(self.kill.map(Effect::Kill));
        if let Some(bps) = self.move_price_bps {
            effects.push(Effect::MovePrice(route("move_price_bps")?, within_a_whole(bps).at("move_price_bps")?));
        }
        if let Some(bps) = self.sandwich_bps {
            effects.push(Effect::Sandwich(route("sandwich_bps")?, within_a_whole(bps).at("sandwich_bps")?));
        }
        if let Some(depeg) = &self.depeg {
            let token = token_named(chain, &depeg.token).at("depeg")?;
            let token = token.is_stable().then_some(token.address).ok_or("that is no stablecoin").at("depeg")?;
            effects.push(Effect::Depeg { chain: id, token, bps: within_a_whole(depeg.bps).at("depeg")? });
        }
        effects.extend(self.pause_mining.map(|span| Effect::PauseMining(id, span.0)));
        effects.extend(self.hide_receipts.map(|span| Effect::HideReceipts(id, span.0)));
        effects.extend(self.lag_reads.map(|span| Effect::LagReads(id, span.0)));
        effects.extend(self.drop_pending.then_some(Effect::DropPending(id)));
        effects.extend(self.replace_pending.then_some(Effect::ReplacePending(id)));
        effects.extend(self.reorganise.as_ref().map(|table| Effect::Reorganise {
            chain: id,
            depth: table.depth.get().into(),
            remine_after: table.remine_after.map(|span| span.0),
        }));
        effects.extend(
            self.allowance.as_ref().map(|it| allowance(it, chain)).transpose().at("allowance")?.map(Effect::Allow),
        );
        check_markets(&self.markets).at("markets")?;
        effects.extend((!self.markets.is_empty()).then(|| Effect::Markets(self.markets.clone())));
        effects.extend(self.hide_order_status.map(|span| Effect::HideOrderStatus(span.0)));
        effects.extend(self.refuse_triggers.then_some(Effect::RefuseTriggers));
        effects.extend(self.forgive_duplicates.then_some(Effect::ForgiveDuplicates));
        effects.extend(self.cancel_authorization.then_some(Effect::CancelAuthorization));
        effects.extend(self.bridge.as_ref().map(|table| {
            let usual = BridgeScript::default();
            Effect::Bridge(BridgeScript {
                fate: match table.fate {
                    None | Some(FateName::Fill) => Fate::Fill,
                    Some(FateName::Refund) => Fate::Refund,
                    Some(FateName::Partial) => Fate::Partial,
                },
                after: table.after.map_or(usual.after, |span| span.0),
                unindexed_for: table.unindexed_for.map_or(usual.unindexed_for, |span| span.0),
            })
        }));
        Ok(effects)
    }

    /// The effects that change how the call itself is served.
    fn steering(&self, chain: &fixtures::Chain, to_chain: &fixtures::Chain) -> Result<Vec<Effect>, Flaw> {
        let tamper = Tamper {
            spender: self.spender.as_ref().map(|who| who.on(chain)),
            target: self.target.as_ref().map(|who| who.on(chain)),
            recipient: self.recipient.as_ref().map(|who| who.on(chain)),
            chain: self.chain.map(|chain| chain.0.id),
            amount: self.amount.as_ref().map(|amount| amount.on(chain)).transpose().at("amount")?.map(|it| it.1),
            floor_bps: self
                .floor_bps
                .map(|bps| (bps <= 10_000).then_some(bps).ok_or("the most is 10000"))
                .transpose()
                .at("floor_bps")?,
            fee_recipient: self.fee_recipient.as_ref().map(|who| who.on(chain)),
            buy: self
                .buy
                .as_ref()
                .map(|symbol| token_named(to_chain, symbol))
                .transpose()
                .at("buy")?
                .map(|it| it.address),
            refund_to: self.refund_to.as_ref().map(|who| who.on(chain)),
            recipe: self.recipe.map(|recipe| match recipe {
                RecipeName::Signature => Recipe::Signature,
                RecipeName::Unknown => Recipe::Unknown,
                RecipeName::Requote => Recipe::Requote,
            }),
            seller: None,
        };
        let (on, tamper) = (self.on.as_deref().unwrap_or_default(), Some(tamper).filter(|it| *it != Tamper::default()));
        if tamper.is_some() && !on.ends_with(".quote") {
            return Err("a quote effect needs `on = \"provider.quote\"`, or one provider's quote").at("on");
        }
        if (self.buy.is_some() || self.refund_to.is_some()) && on != "lifi.quote" {
            return Err("only LI.FI tells this lie: use `on = \"lifi.quote\"`").at("on");
        }
        if self.recipe.is_some() && on != "relay.quote" {
            return Err("only Relay has recipes: use `on = \"relay.quote\"`").at("on");
        }
        if self.seller.is_some() && !on.starts_with("seller") {
            return Err("`seller` needs `on = \"seller\"`, `seller.ask` or `seller.pay`").at("on");
        }
        if self.serve_chain.is_some() && !on.starts_with("chain") {
            return Err("`serve_chain` needs a chain point").at("on");
        }
        let trick = self.seller.as_ref().map(TrickTable::plan).transpose().at("seller")?;
        Ok(tamper
            .or(trick.map(|trick| Tamper { seller: Some(trick), ..Tamper::default() }))
            .map(Effect::Tamper)
            .into_iter()
            .chain(self.serve_chain.map(|it| Effect::ServeChain(it.0.id)))
            .collect())
    }
}

fn within_a_whole<Bps: Into<i64> + Copy>(bps: Bps) -> Result<Bps, &'static str> {
    (bps.into().abs() < 10_000).then_some(bps).ok_or("it must be less than 10000 bps either way")
}
