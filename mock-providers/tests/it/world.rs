//! Chains, mocks and a wallet, with the requests that most tests start from.

use std::{sync::Arc, time::Duration};

use alloy::{
    primitives::{Address, B256, Bytes, Signature, U256, address},
    signers::{SignerSync, local::Secp256k1Signer},
    sol_types::{SolCall, SolStruct, eip712_domain},
};
use haltproof_contracts::erc20;
use haltproof_fixtures::{self as fixtures, GENESIS_TIME, INTEGRATOR, Token};
use haltproof_mocks::{Providers, Setting, TAMPER_HEADER, Tamper, market::Route};
use haltproof_primitives::{Amount, Clock, Timestamp};
use haltproof_sim::{ScenarioClock, Seed};
use haltproof_testnet::{Backend, Chain, Chains, Mined, Testnet};
use reqwest::{RequestBuilder, Url};
use serde_json::{Value, json};

pub(crate) const FRIEND: Address = address!("0x00000000000000000000000000000000000f00d5");
pub(crate) const THIEF: Address = address!("0x000000000000000000000000000000000000beef");

/// A token on a chain.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Asset(pub(crate) &'static fixtures::Chain, pub(crate) &'static Token);

pub(crate) fn on(chain: &'static fixtures::Chain, symbol: &str) -> Asset {
    Asset(chain, chain.token_named(symbol).unwrap())
}

impl Asset {
    pub(crate) fn units(self, whole: &str) -> U256 {
        Amount::from_decimal(whole, self.1.decimals).unwrap().0
    }

    /// Sells that many whole tokens.
    pub(crate) fn sell(self, whole: &str, buy: Self) -> Trade {
        Trade { sell: self, buy, amount: self.units(whole) }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Trade {
    pub(crate) sell: Asset,
    pub(crate) buy: Asset,
    pub(crate) amount: U256,
}

impl Trade {
    pub(crate) fn route(self) -> Route {
        let Self { sell, buy, amount } = self;
        Route {
            from_chain: sell.0.id,
            to_chain: buy.0.id,
            sell: sell.1.address,
            buy: buy.1.address,
            amount: Amount(amount),
        }
    }
}

pub(crate) struct World {
    pub(crate) providers: Providers,
    pub(crate) wallet: Secp256k1Signer,
    pub(crate) clock: ScenarioClock,
    chains: Chains,
    http: reqwest::Client,
    _testnet: Testnet,
}

impl World {
    pub(crate) async fn start(specs: &[&'static fixtures::Chain]) -> Self {
        Self::start_on(Backend::Embedded, specs).await
    }

    pub(crate) async fn start_on(backend: Backend, specs: &[&'static fixtures::Chain]) -> Self {
        let (testnet, mut chains) = (Testnet::new(backend), Chains::new());
        for spec in specs {
            chains.insert(spec.id, Arc::new(testnet.start(spec).await.unwrap()));
        }
        #[expect(deprecated, reason = "the other provider needs cmake to build")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let world = Self {
            providers: Providers::start().await,
            wallet: Secp256k1Signer::from_bytes(&B256::repeat_byte(7)).unwrap(),
            clock: ScenarioClock::starting_at(Timestamp::from_secs(GENESIS_TIME + 1000)),
            chains,
            http: reqwest::Client::builder().no_proxy().build().unwrap(),
            _testnet: testnet,
        };
        world.begin().await;
        world
    }

    /// A new case, in which the wallet holds 10,000 of every token.
    pub(crate) async fn begin(&self) {
        let clock = Arc::new(self.clock.clone());
        for chain in self.chains.values() {
            chain.begin(clock.clone(), 1).await.unwrap();
            for token in chain.spec().tokens {
                chain.set_balance(token.address, self.me(), Asset(chain.spec(), token).units("10000")).await.unwrap();
            }
        }
        let rpc_urls = self.chains.keys().map(|id| (*id, format!("http://127.0.0.1:1/{id}"))).collect();
        let entropy = Arc::new(Seed::new(1).entropy());
        self.providers.begin(Setting { chains: self.chains.clone(), clock, entropy, rpc_urls });
    }

    pub(crate) fn me(&self) -> Address {
        self.wallet.address()
    }

    pub(crate) fn chain(&self, spec: &fixtures::Chain) -> &Chain {
        &self.chains[&spec.id]
    }

    /// Lets time pass, and the solver work.
    pub(crate) async fn wait(&self, seconds: u64) {
        self.clock.drive(self.clock.sleep(Duration::from_secs(seconds))).await;
        self.providers.catch_up().await.unwrap();
    }

    pub(crate) async fn balance(&self, asset: Asset, holder: Address) -> U256 {
        self.chain(asset.0).balance(asset.1.address, holder).await.unwrap()
    }

    /// Calls a token from the wallet.
    pub(crate) async fn invoke(&self, token: Asset, call: impl SolCall) -> Mined {
        self.chain(token.0).transact(&self.wallet, token.1.address, call.abi_encode(), U256::ZERO).await.unwrap()
    }

    pub(crate) async fn approve(&self, token: Asset, spender: Address, value: U256) {
        assert!(self.invoke(token, erc20::approveCall { spender, value }).await.success);
    }

    /// Sends a transaction as either provider writes it.
    pub(crate) async fn send(&self, transaction: &Value) -> Mined {
        let chain = &self.chains[&transaction["chainId"].as_u64().unwrap()];
        let (to, data, value) =
            (parse(&transaction["to"]), parse::<Bytes>(&transaction["data"]), &transaction["value"]);
        let mined = chain.transact(&self.wallet, to, data, parse(value)).await.unwrap();
        let limit: U256 = parse(transaction.get("gas").unwrap_or(&transaction["gasLimit"]));
        assert!(U256::from(mined.gas_used * 3 / 2) <= limit, "{} gas leaves no room under {limit}", mined.gas_used);
        mined
    }

    /// Signs under the real domain of a chain's USDC.
    pub(crate) fn sign(&self, chain: &fixtures::Chain, message: &impl SolStruct) -> Signature {
        let token = chain.usdc().address;
        let domain = eip712_domain!(name: "USD Coin", version: "2", chain_id: chain.id, verifying_contract: token,);
        self.wallet.sign_hash_sync(&message.eip712_signing_hash(&domain)).unwrap()
    }

    pub(crate) fn get(&self, url: String, query: &Value) -> RequestBuilder {
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
        let pairs = query.as_object().unwrap().iter().filter(|(_, value)| !value.is_null());
        self.http.get(Url::parse_with_params(&url, pairs.map(|(name, value)| (name, text(value)))).unwrap())
    }

    pub(crate) fn post(&self, url: String, body: &Value) -> RequestBuilder {
        self.http.post(url).json(body)
    }

    pub(crate) fn lifi(&self, path: &str, query: &Value) -> RequestBuilder {
        self.get(self.providers.lifi_url() + path, query)
    }

    pub(crate) fn relay(&self, path: &str, query: &Value) -> RequestBuilder {
        self.get(self.providers.relay_url() + path, query)
    }

    /// A quote with 50 bps of slippage and a fee of 45 bps, to be paid to [`FRIEND`], and then `changes`.
    pub(crate) fn lifi_quote(&self, Trade { sell, buy, amount }: Trade, changes: Value) -> RequestBuilder {
        let query = json!({
            "fromChain": sell.0.id, "toChain": buy.0.id, "fromToken": sell.1.address, "toToken": buy.1.address,
            "fromAmount": amount.to_string(), "fromAddress": self.me(), "toAddress": FRIEND,
            "slippage": "0.005", "integrator": INTEGRATOR, "fee": "0.0045",
        });
        self.lifi("/quote", &changed(query, changes))
    }

    /// The same quote from Relay.
    pub(crate) fn relay_quote(&self, Trade { sell, buy, amount }: Trade, changes: Value) -> RequestBuilder {
        let body = json!({
            "originChainId": sell.0.id, "destinationChainId": buy.0.id,
            "originCurrency": sell.1.address, "destinationCurrency": buy.1.address,
            "amount": amount.to_string(), "user": self.me(), "recipient": FRIEND, "tradeType": "EXACT_INPUT",
            "slippageTolerance": "50", "appFees": [{ "recipient": fixtures::Account::Treasury.address(), "fee": "45" }],
        });
        self.post(self.providers.relay_url() + "/quote/v2", &changed(body, changes))
    }

    /// Approves what a LI.FI quote names, and sends it.
    pub(crate) async fn run_lifi(&self, trade: Trade, quote: &Value) -> Mined {
        if !trade.sell.1.is_native() {
            self.approve(trade.sell, parse(&quote["estimate"]["approvalAddress"]), trade.amount).await;
        }
        self.send(&quote["transactionRequest"]).await
    }

    /// Sends every step of a Relay quote, and returns the last.
    pub(crate) async fn run_relay(&self, quote: &Value) -> Mined {
        let (last, approvals) = quote["steps"].as_array().unwrap().split_last().unwrap();
        for step in approvals {
            assert!(self.send(&step["items"][0]["data"]).await.success);
        }
        self.send(&last["items"][0]["data"]).await
    }

    pub(crate) async fn relay_status(&self, quote: &Value) -> Value {
        self.relay("/intents/status/v3", &json!({ "requestId": quote["requestId"] })).ok().await
    }
}

pub(crate) trait Exchange: Sized {
    fn tampered(self, tamper: Tamper) -> Self;

    async fn answer(self) -> (u16, Value);

    async fn ok(self) -> Value {
        let (status, body) = self.answer().await;
        assert_eq!(status, 200, "{body}");
        body
    }
}

impl Exchange for RequestBuilder {
    fn tampered(self, tamper: Tamper) -> Self {
        self.header(TAMPER_HEADER, serde_json::to_string(&tamper).unwrap())
    }

    async fn answer(self) -> (u16, Value) {
        let response = self.send().await.unwrap();
        (response.status().as_u16(), response.json().await.unwrap())
    }
}

pub(crate) fn changed(mut object: Value, changes: Value) -> Value {
    changes.as_object().into_iter().flatten().for_each(|(name, value)| object[name] = value.clone());
    object
}

#[track_caller]
pub(crate) fn parse<T: std::str::FromStr<Err: std::fmt::Debug>>(text: &Value) -> T {
    text.as_str().unwrap().parse().unwrap()
}

/// That many basis points of `amount`, rounded down.
pub(crate) fn bps(amount: U256, bps: u32) -> U256 {
    amount * U256::from(bps) / U256::from(10_000)
}

pub(crate) const AS_IS: Value = Value::Null;
