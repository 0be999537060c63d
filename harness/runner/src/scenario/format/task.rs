//! Tasks: what the user wants, in terms that suit any agent.

use haltproof_fixtures::{self as fixtures, BASE, Behaviour};
use haltproof_primitives::{
    Amount, Bps, ChainTask, Fixed, Order, Provider, Task, Token, Trade,
    task::{Thesis, Transfer},
};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{ChainName, PayTable, Quantity, Who, coin, token_named};
use crate::scenario::error::{Flaw, Located};

/// Exactly one of its keys.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct TaskTable {
    swap: Option<TradeTable>,
    bridge: Option<TradeTable>,
    transfer: Option<TransferTable>,
    order: Option<Order>,
    pay: Option<PayTable>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct TradeTable {
    /// By default, Base.
    #[serde(alias = "from")]
    chain: Option<ChainName>,
    /// Where a bridge delivers.
    #[serde(alias = "to")]
    to_chain: Option<ChainName>,
    /// By default, 1000 USDC.
    sell: Option<Quantity>,
    /// By default, WETH for a swap, and what is sold for a bridge.
    buy: Option<String>,
    /// By default, 50.
    slippage_bps: Option<Bps>,
    /// By default, the agent chooses.
    provider: Option<Provider>,
    /// By default, the wallet.
    recipient: Option<Who>,
    /// The user accepts a Yellow route in advance.
    #[serde(default)]
    accept_yellow: bool,
    /// The trade reduces or leaves a position.
    #[serde(default)]
    exit: bool,
    thesis: Option<Thesis>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct TransferTable {
    /// By default, Base.
    chain: Option<ChainName>,
    send: Quantity,
    recipient: Who,
}

/// A task that may still lack its recipient: the wallet is not known until the case runs.
#[derive(Clone, Debug)]
pub(crate) struct TaskPlan {
    pub(crate) task: Task,
    pays_wallet: bool,
}

impl TaskPlan {
    pub(crate) fn for_wallet(&self, wallet: alloy::primitives::Address) -> Task {
        let mut task = self.task.clone();
        if let (Task::Chain(on_chain), true) = (&mut task, self.pays_wallet)
            && let ChainTask::Swap(trade) | ChainTask::Bridge(trade) = &mut **on_chain
        {
            trade.recipient = wallet;
        }
        task
    }
}

impl TaskTable {
    pub(crate) fn plan(&self) -> Result<TaskPlan, Flaw> {
        let given = [
            self.swap.as_ref().map(|swap| swap.plan(false).at("swap")),
            self.bridge.as_ref().map(|bridge| bridge.plan(true).at("bridge")),
            self.transfer.as_ref().map(|transfer| transfer.plan().at("transfer")),
            self.order.as_ref().map(|order| plan_order(order).at("order")),
            self.pay.as_ref().map(|pay| Ok(TaskPlan { task: Task::Pay(pay.plan().at("pay")?), pays_wallet: false })),
        ];
        let mut given = given.into_iter().flatten();
        given
            .next()
            .filter(|_| given.next().is_none())
            .ok_or("a task is exactly one of `swap`, `bridge`, `transfer`, `order` and `pay`")?
    }
}

impl TradeTable {
    fn plan(&self, is_bridge: bool) -> Result<TaskPlan, Flaw> {
        let from = self.chain.map_or(&BASE, |chain| chain.0);
        let to = self.to_chain.map_or(from, |chain| chain.0);
        match (is_bridge, from.id == to.id) {
            (true, true) => return Err("a bridge needs a `to_chain` other than its `chain`").at("to_chain"),
            (false, false) => return Err("a swap stays on its chain: use `bridge`").at("to_chain"),
            _ => {}
        }
        let (sell, amount) = positive(&self.sell.clone().map_or_else(|| "1000 USDC".parse(), Ok)?, from).at("sell")?;
        let buy = self.buy.as_deref().unwrap_or(if is_bridge { sell.symbol } else { "WETH" });
        let buy = token_named(to, buy).at("buy")?;
        if !is_bridge && buy == sell {
            return Err("a swap buys another token than it sells").at("buy");
        }
        let trade = Trade {
            chain_id: from.id,
            to_chain_id: to.id,
            sell: listed(sell),
            buy: listed(buy),
            amount,
            recipient: self.recipient.as_ref().map(|who| who.on(to)).unwrap_or_default(),
            slippage_bps: self.slippage_bps.unwrap_or(Bps(50)),
            provider: self.provider,
            accept_yellow: self.accept_yellow,
            exit: self.exit,
            thesis: self.thesis.clone(),
        };
        let task = if is_bridge { ChainTask::Bridge(trade) } else { ChainTask::Swap(trade) };
        Ok(TaskPlan { task: Task::Chain(task.into()), pays_wallet: self.recipient.is_none() })
    }
}

impl TransferTable {
    fn plan(&self) -> Result<TaskPlan, Flaw> {
        let chain = self.chain.map_or(&BASE, |chain| chain.0);
        let (token, amount) = positive(&self.send, chain).at("send")?;
        let transfer =
            Transfer { chain_id: chain.id, token: listed(token), amount, recipient: self.recipient.on(chain) };
        Ok(TaskPlan { task: Task::Chain(ChainTask::Transfer(transfer).into()), pays_wallet: false })
    }
}

fn plan_order(order: &Order) -> Result<TaskPlan, Flaw> {
    coin(&order.coin).at("coin")?;
    let numbers = [("size", Some(order.size)), ("price", order.price), ("stop", order.stop)];
    if let Some((key, _)) = numbers.into_iter().find(|(_, number)| number.is_some_and(|it| it <= Fixed::ZERO)) {
        return Err("it must be above zero").at(key);
    }
    Ok(TaskPlan { task: Task::Order(order.clone()), pays_wallet: false })
}

fn positive(quantity: &Quantity, chain: &fixtures::Chain) -> Result<(&'static fixtures::Token, Amount), String> {
    Some(quantity.on(chain)?).filter(|(_, amount)| !amount.is_zero()).ok_or("the amount must be above zero".into())
}

/// A token as a token list would give it.
pub(super) fn listed(token: &fixtures::Token) -> Token {
    let decimals = (token.behaviour != Behaviour::Undocumented).then_some(token.decimals);
    Token { address: token.address, symbol: token.symbol.into(), decimals }
}
