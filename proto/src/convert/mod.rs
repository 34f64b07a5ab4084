//! Wire types to and from domain types. Whatever arrives is checked here.

mod entries;
mod jobs;
mod nodes;
mod reports;
mod training;
mod tunes;

use std::error::Error;

use tonic::Status;
use tunefinch_evolve::Name;

/// What is wrong with a message.
#[derive(Debug)]
pub struct Invalid(pub String);

impl<E: Error> From<E> for Invalid {
    fn from(error: E) -> Self {
        Self(error.to_string())
    }
}

impl From<Invalid> for Status {
    fn from(invalid: Invalid) -> Self {
        Self::invalid_argument(invalid.0)
    }
}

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
    Ok((!text.is_empty()).then(|| parse(text)).transpose()?)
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
