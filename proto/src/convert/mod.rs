//! Wire types to and from domain types. Whatever arrives is checked here.

mod entries;
mod jobs;
mod nodes;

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

/// An empty string on the wire means that no name was given.
pub fn optional_name(text: String) -> Result<Option<Name>, Invalid> {
    Ok((!text.is_empty()).then(|| text.try_into()).transpose()?)
}
