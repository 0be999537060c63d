//! An inspection for a terminal.

use std::fmt::{self, Display, Formatter, Write};

use haltproof_fixtures as fixtures;
use haltproof_primitives::{Amount, ChainId, Provider, task::NATIVE};
use haltproof_venues::Charge;

use crate::{Asset, Facts, Inspection, Kind};

const CHARS_MAX: usize = 400;

/// Text that can neither move the cursor, start a line, hide, nor flood the screen.
pub(crate) struct Escaped<'a>(pub(crate) &'a str);

impl Display for Escaped<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut chars = self.0.chars();
        for char in chars.by_ref().take(CHARS_MAX) {
            match char {
                '"' | '\'' | '\\' => f.write_char(char)?,
                _ => char.escape_debug().fmt(f)?,
            }
        }
        chars.next().map_or(Ok(()), |_| f.write_str("..."))
    }
}

impl Display for Inspection {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let provider = if self.provider == Provider::Lifi { "LI.FI" } else { "Relay" };
        writeln!(f, "{provider} {}", self.kind)?;
        for (label, text) in self.facts.rows(self.kind) {
            writeln!(f, "  {label:<12}{}", Escaped(&text))?;
        }
        for finding in &self.findings {
            let gate = finding.gate.map(|gate| format!("[{gate}]")).unwrap_or_default();
            write!(f, "\n{}{gate}: {}", finding.severity, Escaped(&finding.message))?;
        }
        match (self.kind, self.refused()) {
            (Kind::Quote, true) => f.write_str("\n\nA gate refuses this quote."),
            (Kind::Quote, false) => f.write_str("\n\nNo gate that works without a chain refuses this quote."),
            _ => Ok(()),
        }
    }
}

impl Facts {
    fn rows(&self, kind: Kind) -> Vec<(&'static str, String)> {
        let marked = |field, text: Option<String>| match self.unverified.contains(&field) {
            true => text.map(|text| format!("{text}  (unverified)")),
            false => text,
        };
        let sold = |amount: Option<Amount>| amount.map(|amount| quantity(amount, self.sell.as_ref()));
        let bought = |amount: Option<Amount>| amount.map(|amount| quantity(amount, self.buy.as_ref()));
        let address = |asset: &Option<Asset>| asset.as_ref().map(|asset| asset.address.clone());
        let single = [
            ("status", self.status.map(|status| status.to_string())),
            ("category", self.category.map(|category| category.to_string())),
            ("tool", self.tool.clone()),
            ("from chain", marked("from_chain", self.from_chain.map(chain))),
            ("sender", self.sender.clone()),
            ("pays", marked("amount_in", sold(self.amount_in))),
            ("in token", marked("sell", address(&self.sell))),
            ("to chain", marked("to_chain", self.to_chain.map(chain))),
            ("recipient", marked("recipient", self.recipient.clone())),
            (if kind == Kind::Quote { "expects" } else { "received" }, bought(self.amount_out)),
            ("floor", marked("amount_out_min", bought(self.amount_out_min))),
            ("out token", marked("buy", address(&self.buy))),
            ("refund to", self.refund_to.map(|to| format!("{to:#x}"))),
            ("target", self.target.map(|target| format!("{target:#x}"))),
            (
                "spender",
                self.spender.map(|spender| format!("{spender:#x}")).or((kind == Kind::Quote).then(|| "none".into())),
            ),
            ("value", self.value.filter(|value| !value.is_zero()).map(|value| self.of_token(value, NATIVE))),
        ];
        let fees =
            self.fees.iter().map(|fee| format!("{} to {:#x}", self.of_token(fee.amount, fee.token), fee.recipient));
        let mut rows: Vec<_> = single.into_iter().filter_map(|(label, text)| Some((label, text?))).collect();
        rows.extend(self.steps.iter().map(|step| ("step", step.clone())));
        rows.extend(self.transactions.iter().map(|hash| ("transaction", hash.clone())));
        rows.extend(fees.map(|fee| ("pays fee", fee)));
        rows.extend(self.stated_fees.iter().map(|fee| ("stated fee", self.charge(fee))));
        rows
    }

    fn charge(&self, fee: &Charge) -> String {
        let amount = fee.amount.zip(fee.token).map(|(amount, token)| self.of_token(amount, token));
        let parts = [
            Some(fee.name.clone()),
            amount,
            fee.usd.map(|usd| format!("${usd}")),
            fee.extra.then(|| "on top of the input".into()),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }

    /// A fee names no chain, so only the input token, which is the usual one, is shown in whole tokens.
    fn of_token(&self, amount: Amount, token: alloy::primitives::Address) -> String {
        match self.sell.as_ref().filter(|sell| sell.address.parse() == Ok(token)) {
            Some(sell) => quantity(amount, Some(sell)),
            None => format!("{amount} units of {token:#x}"),
        }
    }
}

fn chain(id: ChainId) -> String {
    fixtures::chain(id).map_or_else(|| id.to_string(), |chain| format!("{id} ({})", chain.name))
}

/// The symbol is cut short, or a long one could push what follows it off the line.
fn quantity(amount: Amount, asset: Option<&Asset>) -> String {
    match asset {
        Some(Asset { symbol: Some(symbol), decimals: Some(decimals), .. }) => {
            format!("{} {symbol:.20}", amount.to_decimal(*decimals))
        }
        _ => format!("{amount} units"),
    }
}
