//! Counts one query's memory against its own limit.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::{Controls, Result, bail};

#[derive(Debug)]
pub(crate) struct Meter {
    limit: usize,
    used: AtomicUsize,
}

/// Bytes that count against a meter until this is dropped.
#[derive(Default)]
pub(crate) struct Charge(Option<(Arc<Meter>, usize)>);

impl Meter {
    pub(crate) fn new(limit: usize) -> Arc<Meter> {
        Arc::new(Meter { limit, used: AtomicUsize::new(0) })
    }
}

impl Charge {
    /// For memory that has grown to this size.
    #[inline]
    pub(crate) fn raise_to(&mut self, controls: &Controls, bytes: usize) -> Result<()> {
        let Some(meter) = &controls.meter else { return Ok(()) };
        let (meter, charged) = self.0.get_or_insert_with(|| (meter.clone(), 0));
        let more = bytes.saturating_sub(*charged);
        let fitting = |used: usize| used.checked_add(more).filter(|&total| total <= meter.limit);
        if meter.used.fetch_update(Relaxed, Relaxed, fitting).is_err() {
            bail!(Memory, "{more} more bytes would pass the query's limit of {}", meter.limit);
        }
        *charged += more;
        Ok(())
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        if let Some((meter, bytes)) = &self.0 {
            meter.used.fetch_sub(*bytes, Relaxed);
        }
    }
}
