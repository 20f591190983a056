//! Errors that offer the nearest known name.

use crate::data::Sym;
use crate::runtime::{RayError, error};

pub(crate) fn unknown_column<'n>(name: &str, known: impl Iterator<Item = &'n Sym>) -> RayError {
    error!(Schema, "there is no column `{name}`{}", suggestion(name, known.map(Sym::as_str)))
}

/// "; did you mean ..?", or nothing if no known name is near.
pub(crate) fn suggestion<'n>(name: &str, known: impl Iterator<Item = &'n str>) -> String {
    const LONGEST_COMPARED: usize = 256;
    let lower = name.to_lowercase();
    let near = known.filter(|known| known.len().max(name.len()) <= LONGEST_COMPARED);
    let distances = near.map(|known| (strsim::osa_distance(&lower, &known.to_lowercase()), known));
    match distances.min() {
        Some((distance, known)) if distance <= name.len() / 3 => {
            format!("; did you mean `{known}`?")
        }
        _ => String::new(),
    }
}
