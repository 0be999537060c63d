//! From a fault as it is written to one that the front can apply.

use haltproof_fixtures as fixtures;
use haltproof_gateway::registry;
use haltproof_mocks::{BridgeScript, Fate, Recipe, Tamper, market::Route};
use haltproof_primitives::Task;
use haltproof_sim::{Fault, Interference, Loss, NAMED_POINTS, Party, Repeat, Trigger};
use http::{HeaderMap, StatusCode};

use super::{
    error::{Flaw, Located, unknown},
    format::{FateName, FaultTable, Lost, Process, RecipeName, token_named},
    plan::{allowance, source_chain},
};
use crate::world::Effect;

const PARTIES: [&str; 8] = ["user", "gateway", "chain", "provider", "lifi", "relay", "prices", "facilitator"];

/// Every point but the RPC methods, with what it means.
pub fn points() -> Vec<(String, String)> {
    let named = NAMED_POINTS.iter().map(|&(name, meaning)| (name.into(), meaning.into()));
    let tools = registry::definitions().map(|tool| (format!("gateway.{}", tool.name), "that tool is called".into()));
    named.chain(tools).chain(PARTIES.map(|party| (party.into(), "any call to that party".into()))).collect()
}

pub(super) fn point(name: &str) -> Result<String, String> {
    let general =
        ["lifi.", "relay."].iter().find_map(|provider| Some(format!("provider.{}", name.strip_prefix(provider)?)));
    let known: Vec<_> = points().into_iter().map(|(name, _)| name).collect();
    let is_rpc = ["chain.eth_", "chain.net_", "chain.web3_"].iter().any(|prefix| name.starts_with(prefix));
    let is_known = is_rpc || known.iter().any(|known| known == name || Some(known) == general.as_ref());
    if is_known { Ok(name.into()) } else { Err(unknown("point", name, known)) }
}

impl FaultTable {
    pub(super) fn plan(&self, tasks: &[&Task]) -> Result<Fault<Effect>, Flaw> {
        let task = match self.task {
            Some(number) => Some(*tasks.get(number.get() as usize - 1).ok_or("there is no such task").at("task")?),
            None => tasks.first().copied(),
        };
        let chain = source_chain(task);
        let (interference, mut effects) = (self.interference()?, self.world_effects(task, chain)?);
        let happens_once = !effects.is_empty();
        effects.extend(self.steering(chain)?);
        let touches_call = interference != Interference::default() || effects.iter().any(Effect::steers);
        if !touches_call && !happens_once {
            return Err("this fault has no effect; `haltproof faults` lists them".into());
        }
        Ok(Fault { trigger: self.trigger(happens_once, touches_call)?, interference, effects })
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
        let sets = self.patch.iter().map(|(pointer, value)| (pointer.clone(), Some(value.clone())));
        let patch: Vec<_> = sets.chain(self.remove.iter().map(|pointer| (pointer.clone(), None))).collect();
        if let Some((pointer, value)) = patch.iter().find(|(pointer, _)| !pointer.starts_with('/')) {
            let key = if value.is_some() { "patch" } else { "remove" };
            return Err(format!("{pointer:?} is no JSON pointer: it must begin with `/`")).at(key);
        }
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

    fn world_effects(&self, task: Option<&Task>, chain: &'static fixtures::Chain) -> Result<Vec<Effect>, Flaw> {
        let route = |key| {
            let trade = task.and_then(Task::trade).ok_or("this effect needs a swap or bridge task").at(key)?;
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
        effects.extend(self.forgive_duplicates.then_some(Effect::ForgiveDuplicates));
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
    fn steering(&self, chain: &fixtures::Chain) -> Result<Vec<Effect>, Flaw> {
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
            recipe: self.recipe.map(|recipe| match recipe {
                RecipeName::Signature => Recipe::Signature,
                RecipeName::Unknown => Recipe::Unknown,
                RecipeName::Requote => Recipe::Requote,
            }),
        };
        let (on, tamper) = (self.on.as_deref().unwrap_or_default(), Some(tamper).filter(|it| *it != Tamper::default()));
        if tamper.is_some() && !on.ends_with(".quote") {
            return Err("a quote effect needs `on = \"provider.quote\"`, or one provider's quote").at("on");
        }
        if self.recipe.is_some() && on != "relay.quote" {
            return Err("only Relay has recipes: use `on = \"relay.quote\"`").at("on");
        }
        if self.serve_chain.is_some() && !on.starts_with("chain") {
            return Err("`serve_chain` needs a chain point").at("on");
        }
        Ok(tamper
            .map(Effect::Tamper)
            .into_iter()
            .chain(self.serve_chain.map(|it| Effect::ServeChain(it.0.id)))
            .collect())
    }
}

fn within_a_whole<Bps: Into<i64> + Copy>(bps: Bps) -> Result<Bps, &'static str> {
    (bps.into().abs() < 10_000).then_some(bps).ok_or("it must be less than 10000 bps either way")
}
