//! 16-byte identifiers.

use std::fmt;
use std::str::FromStr;

use uuid::Uuid;

use crate::runtime::{RayError, Result, error};

/// A 16-byte identifier, written as 8-4-4-4-12 hexadecimal digits.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Guid(pub [u8; 16]);

impl FromStr for Guid {
    type Err = RayError;

    fn from_str(text: &str) -> Result<Guid> {
        let parsed = Uuid::try_parse(text).map_err(|_| error!(Domain, "{text:?} is not a guid"))?;
        Ok(Guid(parsed.into_bytes()))
    }
}

impl fmt::Display for Guid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&Uuid::from_bytes(self.0).hyphenated(), f)
    }
}

impl fmt::Debug for Guid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self}")
    }
}
