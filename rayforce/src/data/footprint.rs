//! How deep a column nests and how much memory it holds, for a session's limits.

use std::sync::Arc;

use super::{Chunk, Column, Value, Values};

impl Column {
    /// The greatest [`Value::nesting`] among its items.
    pub(crate) fn nesting(&self) -> usize {
        match self.dtype().is_atom() {
            true => 0,
            false => self.parts().map(|part| part.chunk.nesting()).max().unwrap_or(0),
        }
    }

    /// Equal for clones, and different for other columns that are alive.
    pub(crate) fn identity(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    /// About its bytes, without what its mixed values point to.
    pub(crate) fn bytes_held(&self) -> usize {
        // Neighbouring chunks may point into the same buffers.
        let mut counted = None;
        let chunks = self.parts().map(|part| match &part.chunk.values {
            Values::Bits(bits) => bits.len() / 8,
            Values::Words(_, bytes) | Values::Guids(bytes) => bytes.len(),
            Values::Scaled(units, _) => units.stored().map_or(0, |(_, bytes)| bytes.len()),
            Values::Texts(texts) => {
                let is_new =
                    counted.replace(texts.buffers.as_ptr()) != Some(texts.buffers.as_ptr());
                let buffers = texts.buffers.iter().take_while(|_| is_new);
                16 * part.chunk.len + buffers.map(|buffer| buffer.len()).sum::<usize>()
            }
            Values::Lists { offsets, items } => offsets.inner().len() + items.bytes_held(),
            Values::Mixed(values) => size_of_val(&**values),
        });
        chunks.sum::<usize>()
            + self.dictionary().map_or(0, |symbols| symbols.len() * size_of::<Value>())
    }

    /// The items of a list of mixed values.
    pub(crate) fn mixed_values(&self) -> impl Iterator<Item = &Value> {
        self.parts().flat_map(|part| match &part.chunk.values {
            Values::Mixed(values) => &values[..],
            _ => &[],
        })
    }
}

impl Chunk {
    fn nesting(&self) -> usize {
        match &self.values {
            Values::Lists { items, .. } => 1 + items.nesting(),
            Values::Mixed(values) => {
                *self.nesting.get_or_init(|| values.iter().map(Value::nesting).max().unwrap_or(0))
            }
            _ => 0,
        }
    }
}
