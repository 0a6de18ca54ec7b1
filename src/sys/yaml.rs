//! YAML that cannot grow without bound through its aliases.

use std::cell::Cell;
use std::fmt;

use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, Visitor};

use super::text::LIMIT;

pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T, serde_yaml::Error> {
    if text.contains('&') && text.contains('*') {
        let allowance = Cell::new(LIMIT + text.len());
        Scales(&allowance).deserialize(serde_yaml::Deserializer::from_str(text))?;
    }
    serde_yaml::from_str(text)
}

/// An error's line, and its message without the position that the library appends.
pub fn explain(error: &serde_yaml::Error) -> (Option<usize>, String) {
    let message = error.to_string();
    let cause = message.split(" at line ").next().unwrap_or(&message);
    let cause = match cause {
        "repetition limit exceeded" => TOO_MANY_ALIASES,
        cause => cause,
    };
    (error.location().map(|at| at.line()), cause.to_owned())
}

const TOO_MANY_ALIASES: &str = "its aliases expand past the limit of 16 MiB";

/// Walks the expanded document without building it, and stops when the allowance is spent.
#[derive(Clone, Copy)]
struct Scales<'a>(&'a Cell<usize>);

impl Scales<'_> {
    fn weigh<E: de::Error>(self, bytes: usize) -> Result<(), E> {
        const NODE: usize = 8;
        let left = self.0.get().checked_sub(bytes + NODE);
        self.0.set(left.ok_or_else(|| E::custom(TOO_MANY_ALIASES))?);
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Scales<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, source: D) -> Result<(), D::Error> {
        source.deserialize_any(self)
    }
}

macro_rules! weigh_scalars {
    ($($visit:ident($scalar:ty)),*) => {$(
        fn $visit<E: de::Error>(self, _: $scalar) -> Result<(), E> {
            self.weigh(0)
        }
    )*};
}

impl<'de> Visitor<'de> for Scales<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("YAML without custom tags")
    }

    weigh_scalars!(visit_bool(bool), visit_i64(i64), visit_u64(u64));
    weigh_scalars!(visit_i128(i128), visit_u128(u128), visit_f64(f64));

    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        self.weigh(0)
    }

    fn visit_none<E: de::Error>(self) -> Result<(), E> {
        self.weigh(0)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<(), E> {
        self.weigh(text.len())
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while items.next_element_seed(self)?.is_some() {}
        self.weigh(0)
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        while entries.next_entry_seed(self, self)?.is_some() {}
        self.weigh(0)
    }
}

#[cfg(test)]
mod tests {
    use serde_yaml::Value;

    use super::*;

    #[test]
    fn a_flat_alias_bomb_is_refused() {
        let bomb = format!("a: &a {}\nb: [{}]", "x".repeat(30_000), "*a,".repeat(3000));
        let (_, cause) = explain(&parse::<Value>(&bomb).unwrap_err());
        assert!(cause.ends_with(TOO_MANY_ALIASES), "{cause}");
    }

    #[test]
    fn modest_aliases_work() {
        assert_eq!(parse::<Value>("a: &a [1]\nb: *a").unwrap()["b"][0], 1);
    }
}
