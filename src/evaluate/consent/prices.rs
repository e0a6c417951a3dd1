//! The sums of money that a customer can be said to have agreed to.

use std::sync::LazyLock;

use regex::Regex;

use crate::base::language::lists::PER_UNIT;
use crate::base::support::text::pattern;

static MONEY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"[$€£] ?([0-9]+(?:[.,][0-9]+)*)|([0-9]+(?:[.,][0-9]+)*) ?(?:[$€£]|euro|dollar|eur\b|usd\b)")
});

/// More would explain nearly any sum.
const MOST_PRICES: usize = 40;

pub struct Prices {
    /// In cents.
    named: Vec<i64>,
    /// How many units a price may be for.
    units: Vec<i64>,
}

pub fn names_money(text: &str) -> bool {
    MONEY.is_match(text)
}

pub fn cents(amount: f64) -> i64 {
    (amount.abs().min(1e12) * 100.0).round() as i64
}

impl Prices {
    /// `counts` are the lengths of the lists that the call is about, such as its passengers.
    pub fn of(text: &str, counts: Vec<usize>) -> Self {
        let written = MONEY.captures_iter(text).filter_map(|found| found.get(1).or(found.get(2)));
        let mut named: Vec<i64> = written.filter_map(|digits| price(digits.as_str())).map(cents).collect();
        named.sort_unstable();
        named.dedup();
        named.truncate(MOST_PRICES);
        let is_per_unit = PER_UNIT.is_match(text);
        let counts = counts.into_iter().filter(|_| is_per_unit).map(|count| count as i64);
        Self { named, units: [1].into_iter().chain(counts).collect() }
    }

    /// Whether it is a price that was named, two of them together, or that for each unit.
    pub fn come_to(&self, amount: i64) -> bool {
        let is_plain = |amount: i64| {
            let pairs_up = |price: &i64| self.named.iter().any(|other| other < price && price + other == amount);
            self.named.contains(&amount) || self.named.iter().any(pairs_up)
        };
        self.units.iter().any(|units| *units > 0 && amount % units == 0 && is_plain(amount / units))
    }
}

/// No price has three decimals, so a mark before three digits groups thousands.
fn price(digits: &str) -> Option<f64> {
    let (whole, fraction) = digits.rsplit_once(['.', ',']).filter(|(_, last)| last.len() != 3).unwrap_or((digits, "0"));
    format!("{}.{fraction}", whole.replace(['.', ','], "")).parse().ok()
}
