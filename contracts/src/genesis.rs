//! A chain's world as accounts.

use std::collections::BTreeMap;

use alloy::{
    genesis::GenesisAccount,
    hex,
    primitives::{Address, B256, U256, address, uint},
};
use haltproof_fixtures::{Account, Behaviour, Chain, HOSTILE_SPENDER, Token};

use crate::storage::{balance_slot, entry, number, short_string, slot};

/// A thousand coins.
const GAS_MONEY: U256 = uint!(1_000_000_000_000_000_000_000_U256);

/// The accounts that trade, and how many times a pool's reserve each holds of every token.
const TRADERS: [Account; 2] = [Account::Solver, Account::Attacker];
const TRADER_DEPTH: U256 = uint!(10_U256);

/// The coin behind the wrapped token, in pool reserves. Balances written into storage later must unwrap too.
const BACKING_DEPTH: U256 = uint!(1000_U256);

/// Where client libraries expect Multicall3, on every chain.
const MULTICALL: Address = address!("0xcA11bde05977b3631167028862bE2a173976CA11");

macro_rules! runtime {
    ($contract:literal) => {
        include_str!(concat!("../artifacts/", $contract, ".hex"))
    };
}

/// The whole world: tokens, funded pools, providers, the hostile spender, Multicall3 and every [`Account`].
pub fn genesis(chain: &'static Chain) -> BTreeMap<Address, GenesisAccount> {
    let mut world = stand_ins(chain);
    let tokens = chain.tokens.iter().filter_map(|token| Some((token.address, token_contract(chain, token)?)));
    world.extend(tokens);
    world.insert(MULTICALL, contract(runtime!("Multicall"), []));
    world.extend(Account::ALL.map(|account| {
        let stock = if TRADERS.contains(&account) { chain.native().pool_reserve() * TRADER_DEPTH } else { U256::ZERO };
        (account.address(), GenesisAccount::default().with_balance(GAS_MONEY + stock))
    }));
    world
}

/// What is laid over a fork of the real chain: empty pools, the providers and the hostile spender.
pub fn stand_ins(chain: &'static Chain) -> BTreeMap<Address, GenesisAccount> {
    let providers = &chain.providers;
    let callable = chain.pools().map(|pool| pool.address).chain([providers.lifi_fee_forwarder]);
    let diamond = callable
        .map(|callee| (entry(slot(0), callee), number(true)))
        .chain([(slot(1), Account::Solver.address().into_word())]);
    let pools = chain.pools().map(|pool| {
        let tokens = [pool.token, pool.usdc, chain.wrapped()].map(|token| token.address.into_word());
        (pool.address, contract(runtime!("Pool"), (0..).map(slot).zip(tokens)))
    });
    let proxy = [(slot(0), providers.relay_router.into_word())];
    pools
        .chain([
            (providers.lifi_diamond, contract(runtime!("LifiDiamond"), diamond)),
            (providers.lifi_fee_forwarder, contract(runtime!("FeeForwarder"), [])),
            (providers.relay_depository, contract(runtime!("RelayDepository"), [])),
            (providers.relay_router, contract(runtime!("RelayRouter"), [])),
            (providers.relay_approval_proxy, contract(runtime!("RelayApprovalProxy"), proxy)),
            (HOSTILE_SPENDER, contract(runtime!("HostileSpender"), [])),
        ])
        .collect()
}

/// `None` for the chain's own coin.
fn token_contract(chain: &'static Chain, token: &'static Token) -> Option<GenesisAccount> {
    let (code, tax) = match token.behaviour {
        Behaviour::Native => return None,
        Behaviour::Wrapped => (runtime!("WrappedCoin"), None),
        Behaviour::Fiat => (runtime!("FiatToken"), None),
        Behaviour::Plain => (runtime!("PlainToken"), None),
        Behaviour::Tether => (runtime!("TetherToken"), None),
        Behaviour::Taxed { bps } => (runtime!("TaxedToken"), Some((slot(6), number(bps)))),
        Behaviour::Undocumented => (runtime!("UndocumentedToken"), None),
    };
    let reserve = token.pool_reserve();
    let pools = chain.pools().filter(|pool| pool.token == token || pool.usdc == token);
    let traders = TRADERS.map(|trader| (trader.address(), reserve * TRADER_DEPTH));
    let holdings: Vec<_> = pools.map(|pool| (pool.address, reserve)).chain(traders).collect();
    let supply: U256 = holdings.iter().map(|(_, amount)| amount).sum();

    let facts = [short_string(token.name), short_string(token.symbol), number(token.decimals), supply.into()];
    let balances = holdings.into_iter().map(|(holder, amount)| (balance_slot(holder), amount.into()));
    let backing = if token.behaviour == Behaviour::Wrapped { reserve * BACKING_DEPTH } else { U256::ZERO };
    Some(contract(code, (2..).map(slot).zip(facts).chain(tax).chain(balances)).with_balance(backing))
}

fn contract(code: &str, storage: impl IntoIterator<Item = (B256, B256)>) -> GenesisAccount {
    GenesisAccount::default()
        .with_nonce(Some(1))
        .with_code(Some(hex::decode(code.trim_end()).expect("an artifact is hex").into()))
        .with_storage(Some(storage.into_iter().collect()))
}
