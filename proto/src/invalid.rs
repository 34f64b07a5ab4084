//! The error for a message or a record that makes no sense.

use std::error::Error;
use std::fmt;

use tonic::Status;

/// What is wrong with a message or a record.
#[derive(Debug)]
pub struct Invalid(pub String);

impl<E: Error> From<E> for Invalid {
    fn from(error: E) -> Self {
        Self(error.to_string())
    }
}

impl fmt::Display for Invalid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl From<Invalid> for Status {
    fn from(invalid: Invalid) -> Self {
        Self::invalid_argument(invalid.0)
    }
}

/// Converts each of `items`, or fails at the first that is invalid.
pub(crate) fn convert_all<T, U: TryFrom<T, Error = Invalid>>(
    items: Vec<T>,
) -> Result<Vec<U>, Invalid> {
    items.into_iter().map(U::try_from).collect()
}

/// `values` as an array, if there are as many as it holds; `what` names them.
pub(crate) fn exactly<T, const N: usize>(values: Vec<T>, what: &str) -> Result<[T; N], Invalid> {
    let found = values.len();
    values.try_into().map_err(|_| Invalid(format!("expected {N} {what}, not {found}")))
}
