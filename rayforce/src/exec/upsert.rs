//! Replaces the rows whose keys are known, and appends the others.

use super::Run;
use super::stream::Stream;
use crate::plan::Merged;
use crate::runtime::{Result, bail};

pub(super) fn run(
    _run: &Run,
    _inputs: [Stream; 2],
    _columns: &[Merged],
    _keys: &[usize],
    _absent: &[usize],
) -> Result<Stream> {
    bail!(Domain, "`upsert` is not available")
}
