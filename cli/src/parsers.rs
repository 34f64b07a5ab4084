//! Parses the values of flags.

use std::net::{SocketAddr, ToSocketAddrs};
use std::ops::RangeInclusive;
use std::str::FromStr;

use anyhow::ensure;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use strum::{ParseError, VariantArray};
use tunefinch_evolve::SpecError;
use tunefinch_evolve::melody::Control;
use tunefinch_tune::{Meter, abc};

/// The longest audio that `render` and `morph` write.
pub const MAX_SECONDS: u32 = 600;

/// Parses one of an enum's names, and lists them in the help.
pub fn one_of<T>() -> impl TypedValueParser<Value = T>
where
    T: VariantArray + Into<&'static str> + FromStr<Err = ParseError> + Copy + Send + Sync + 'static,
{
    let names = T::VARIANTS.iter().map(|&variant| -> &str { variant.into() });
    PossibleValuesParser::new(names).try_map(|name| name.parse())
}

/// Checks the control too, so that a refusal names its flag.
pub fn parse_control<T: Control>(text: &str) -> Result<T, SpecError> {
    let control: T = text.parse()?;
    control.check()?;
    Ok(control)
}

pub fn parse_meter(text: &str) -> Result<Meter, &'static str> {
    abc::parse_meter(text).ok().flatten().ok_or("expected a meter such as 6/8")
}

/// `LOW..HIGH`, where either end may be left out.
pub fn parse_bounds(text: &str) -> Result<RangeInclusive<f32>, &'static str> {
    let end = |text: &str, open: f32| {
        if text.trim().is_empty() { Some(open) } else { text.trim().parse().ok() }
    };
    text.split_once("..")
        .and_then(|(low, high)| Some(end(low, f32::MIN)?..=end(high, f32::MAX)?))
        .filter(|bounds| !bounds.is_empty())
        .ok_or("expected LOW..HIGH, such as 100..400, ..400 or 100..")
}

pub fn parse_address(text: &str) -> Result<SocketAddr, &'static str> {
    text.to_socket_addrs()
        .ok()
        .and_then(|mut addresses| addresses.next())
        .ok_or("expected HOST:PORT, such as 127.0.0.1:7070")
}

pub fn parse_seconds(text: &str) -> anyhow::Result<f32> {
    let seconds = text.parse()?;
    ensure!(
        (0.001..=MAX_SECONDS as f32).contains(&seconds),
        "it must be from 0.001 to {MAX_SECONDS}"
    );
    Ok(seconds)
}
