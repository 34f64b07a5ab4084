//! Wire types to and from domain types. Whatever arrives is checked here.

mod entries;
mod jobs;
mod nodes;
mod removals;
mod reports;
mod sounds;
mod training;
mod tunes;

use std::error::Error;

use tunefinch_evolve::Name;

use crate::Invalid;

fn required<T>(field: Option<T>, name: &str) -> Result<T, Invalid> {
    field.ok_or_else(|| Invalid(format!("the message has no {name}")))
}

/// On the wire, an empty string stands for nothing.
pub(crate) fn text_or_empty(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

fn unless_empty<T, E: Error>(
    text: &str,
    parse: impl FnOnce(&str) -> Result<T, E>,
) -> Result<Option<T>, Invalid> {
    if text.is_empty() { Ok(None) } else { Ok(Some(parse(text)?)) }
}

/// An empty text is no name.
pub fn optional_name(text: String) -> Result<Option<Name>, Invalid> {
    unless_empty(&text, str::parse)
}

/// The variant that `number` stands for, where `variants` are in the order of the wire's enum.
fn variant_of<T: Copy>(variants: &[T], number: i32) -> Result<T, Invalid> {
    usize::try_from(number)
        .ok()
        .and_then(|index| variants.get(index).copied())
        .ok_or_else(|| Invalid(format!("unknown enumeration value {number}")))
}

fn number_of<T: PartialEq>(variants: &[T], variant: T) -> i32 {
    variants.iter().position(|own| *own == variant).expect("every variant is listed") as i32
}
