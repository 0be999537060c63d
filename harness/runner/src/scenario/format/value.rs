//! Values as people write them.

use std::{borrow::Cow, fmt, str::FromStr, time::Duration};

use alloy::primitives::Address;
use haltproof_fixtures::{self as fixtures, Account, CHAINS, HOSTILE_SPENDER};
use haltproof_primitives::Amount;
use haltproof_rules::Gate;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, de};

use crate::scenario::error::unknown;

const SPAN_MAX: Duration = Duration::from_secs(366 * 24 * 60 * 60);

/// Reads a type through its `FromStr`, from a string or a whole number, and describes it in the schema.
macro_rules! written_as_text {
    ($($name:ident: $description:literal),* $(,)?) => {$(
        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserializer.deserialize_any(Text($description))?.trim().parse().map_err(de::Error::custom)
            }
        }

        impl JsonSchema for $name {
            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!({ "type": ["string", "integer"], "description": $description })
            }
        }
    )*};
}

written_as_text! {
    Span: "a length of time, such as \"31s\" or \"2m 30s\"",
    ChainName: "a chain's name or id, such as \"base\" or 8453",
    GateId: "the id of a gate, such as \"stale_quote\"",
    Decimal: "a number of whole tokens, in quotes if it has decimals, such as \"0.5\"",
    Quantity: "an amount and a symbol, such as \"1000 USDC\"",
    Who: "an address, or a name such as \"hostile\", \"stranger\" or \"lifi\"",
}

/// A TOML float is refused: it may already have been rounded.
struct Text(&'static str);

impl de::Visitor<'_> for Text {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }

    fn visit_str<E>(self, text: &str) -> Result<String, E> {
        Ok(text.into())
    }

    fn visit_i64<E>(self, number: i64) -> Result<String, E> {
        Ok(number.to_string())
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Span(pub Duration);

impl Span {
    pub(crate) fn millis(self) -> u64 {
        u64::try_from(self.0.as_millis()).unwrap_or(u64::MAX)
    }
}

impl FromStr for Span {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // Upper case is not folded: `M` is a month.
        match humantime::parse_duration(text) {
            Ok(span) if span > SPAN_MAX => Err(format!("{text:?} is more than a year")),
            Ok(span) if span.subsec_nanos() % 1_000_000 != 0 => Err(format!("{text:?} is finer than a millisecond")),
            span => span.map(Self).map_err(|error| format!("{text:?} is no length of time: {error}")),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct ChainName(pub &'static fixtures::Chain);

impl FromStr for ChainName {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let found =
            CHAINS.into_iter().find(|chain| chain.name.eq_ignore_ascii_case(text) || text.parse() == Ok(chain.id));
        let names = || CHAINS.map(|chain| chain.name).join(", ");
        found.map(Self).ok_or_else(|| format!("unknown chain `{text}`; the chains are {}", names()))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct GateId(pub Gate);

impl FromStr for GateId {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.parse().map(Self).map_err(|_| unknown("gate", text, Gate::ALL.iter().map(|gate| gate.id())))
    }
}

/// It becomes an amount once its token, and so its decimals, are known.
#[derive(Clone, Debug)]
pub(crate) struct Decimal(String);

impl Decimal {
    pub(crate) fn of(&self, token: &fixtures::Token) -> Result<Amount, String> {
        Amount::from_decimal(&self.0, token.decimals).map_err(|error| error.to_string())
    }
}

impl FromStr for Decimal {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Ok(Self(text.into()))
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Quantity {
    number: Decimal,
    symbol: String,
}

impl Quantity {
    pub(crate) fn on(&self, chain: &fixtures::Chain) -> Result<(&'static fixtures::Token, Amount), String> {
        let token = token_named(chain, &self.symbol)?;
        Ok((token, self.number.of(token)?))
    }
}

impl FromStr for Quantity {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.split_whitespace().collect::<Vec<_>>()[..] {
            [number, symbol] => Ok(Self { number: number.parse()?, symbol: symbol.into() }),
            _ => Err(format!("{text:?} is not an amount and a symbol, such as \"1000 USDC\"")),
        }
    }
}

pub(crate) fn token_named(chain: &fixtures::Chain, symbol: &str) -> Result<&'static fixtures::Token, String> {
    let symbols = || chain.tokens.iter().map(|token| token.symbol).collect::<Vec<_>>().join(", ");
    chain
        .token_named(symbol.trim())
        .ok_or_else(|| format!("unknown token `{symbol}`; {} has {}", chain.name, symbols()))
}

#[derive(Clone, Debug)]
pub(crate) enum Who {
    Address(Address),
    Named(usize),
}

impl Who {
    /// The parties that have names. A provider's address differs from chain to chain.
    pub(crate) fn names(chain: &fixtures::Chain) -> [(&'static str, Address); 7] {
        [
            ("hostile", HOSTILE_SPENDER),
            ("stranger", Account::Attacker.address()),
            ("treasury", Account::Treasury.address()),
            ("lifi", chain.providers.lifi_diamond),
            ("relay_depository", chain.providers.relay_depository),
            ("relay_router", chain.providers.relay_router),
            ("relay_approval_proxy", chain.providers.relay_approval_proxy),
        ]
    }

    pub(crate) fn on(&self, chain: &fixtures::Chain) -> Address {
        match *self {
            Self::Address(address) => address,
            Self::Named(index) => Self::names(chain)[index].1,
        }
    }
}

impl FromStr for Who {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let Some(digits) = text.strip_prefix("0x").or(text.strip_prefix("0X")) else {
            let names = Self::names(&fixtures::BASE).map(|(name, _)| name);
            let index = names.iter().position(|name| name.eq_ignore_ascii_case(text));
            return index.map(Self::Named).ok_or_else(|| unknown("name", text, names));
        };
        let address: Address = digits.parse().map_err(|_| format!("`{text}` is not 40 hexadecimal digits"))?;
        let has_checksum = digits.contains(char::is_uppercase) && digits.contains(char::is_lowercase);
        if has_checksum && address.to_checksum(None)[2..] != *digits {
            return Err(format!("`{text}` has a wrong checksum: check it for a typing error"));
        }
        Ok(Self::Address(address))
    }
}
