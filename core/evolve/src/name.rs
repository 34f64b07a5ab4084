//! The names of archives and styles.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::SpecError;

/// The name of an archive or a style.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Name(String);

impl Name {
    /// The archive used unless another is named.
    pub fn default_archive() -> Self {
        Self::literal("default")
    }

    /// The style that is built into the binary.
    pub fn built_in_style() -> Self {
        Self::literal("nottingham")
    }

    pub(crate) fn literal(text: &'static str) -> Self {
        Self(text.into())
    }

    /// The name as it was typed.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for Name {
    type Error = SpecError;

    fn try_from(text: String) -> Result<Self, SpecError> {
        let plain = text.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
        if plain && text.starts_with(char::is_alphanumeric) && text.chars().count() <= 64 {
            Ok(Self(text))
        } else {
            Err(SpecError::Name(text.chars().take(80).flat_map(char::escape_debug).collect()))
        }
    }
}

impl From<Name> for String {
    fn from(name: Name) -> Self {
        name.0
    }
}

impl FromStr for Name {
    type Err = SpecError;

    fn from_str(text: &str) -> Result<Self, SpecError> {
        text.to_owned().try_into()
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn name_may_have_any_letters_but_is_never_a_path() {
        for good in ["mine", "Sliabh_Luachra-2.1", "pólska", &"x".repeat(64)] {
            assert_eq!(good.parse::<Name>().unwrap().as_str(), good);
        }
        for bad in ["", "..", "../x", "a/b", "-x", "a b", "a\0", &"x".repeat(65)] {
            assert!(matches!(bad.parse::<Name>(), Err(SpecError::Name(_))), "{bad:?}");
        }
    }
}
