//! Imports dictionary arrays as symbols. Arrow's dictionaries may repeat a text or hold a null.

use std::sync::Arc;

use arrow_array::types::ArrowDictionaryKeyType;
use arrow_array::{Array, ArrayRef, DictionaryArray, downcast_dictionary_array};
use arrow_buffer::{ArrowNativeType, BooleanBuffer, NullBuffer};
use arrow_schema::DataType as Arrow;

use super::import::Importer;
use crate::data::word::Width;
use crate::data::{Chunk, Column, DataType, Dictionary, Interner, Values};
use crate::runtime::{Result, error};

pub(super) struct KnownDictionary {
    values: ArrayRef,
    symbols: Arc<Dictionary>,
    /// The code of each key, or `None` for a null.
    codes: Vec<Option<i32>>,
    has_nulls: bool,
}

impl Importer<'_> {
    pub(super) fn symbols(
        &mut self,
        array: &dyn Array,
        nulls: Option<NullBuffer>,
    ) -> Result<Column> {
        downcast_dictionary_array! {
            array => {
                let known = self.known(array.values())?;
                let chunk = self.codes(array, &known, nulls)?;
                let column = Column::from_chunks(DataType::Sym, Some(known.symbols.clone()), [chunk]);
                self.dictionary = Some(known);
                Ok(column)
            }
            other => Err(error!(Type, "{} is `{other}`, not a dictionary", self.subject()))
        }
    }

    fn known(&mut self, values: &ArrayRef) -> Result<KnownDictionary> {
        let is_same = |known: &KnownDictionary| known.values.to_data().ptr_eq(&values.to_data());
        if let Some(known) = self.dictionary.take().filter(is_same) {
            return Ok(known);
        }
        let (texts, mut interner) = (self.column(values, DataType::Str)?, Interner::default());
        let codes = (0..texts.len()).map(|key| {
            texts.bytes(key).map(|text| i32::try_from(interner.intern(text))).transpose()
        });
        let codes = codes.collect::<Result<_, _>>();
        let codes = codes.map_err(|_| error!(Limit, "{} has too many symbols", self.subject()))?;
        let (symbols, has_nulls) = (interner.finish(), texts.null_count() > 0);
        Ok(KnownDictionary { values: values.clone(), symbols, codes, has_nulls })
    }

    fn codes<K: ArrowDictionaryKeyType>(
        &self,
        array: &DictionaryArray<K>,
        known: &KnownDictionary,
        nulls: Option<NullBuffer>,
    ) -> Result<Chunk> {
        let keys = array.keys().values();
        let width = match K::DATA_TYPE {
            Arrow::UInt8 => Some(Width::U8),
            Arrow::Int16 => Some(Width::I16),
            Arrow::Int32 => Some(Width::I32),
            Arrow::Int64 => Some(Width::Full),
            _ => None,
        };
        // If no value was dropped, each key is its own code. The key of a null may be anything.
        let count = known.codes.len();
        if let Some(width) = width.filter(|_| known.symbols.len() == count)
            && keys.iter().fold(true, |all, key| all & (key.as_usize() < count))
        {
            return Ok(Chunk::new(keys.len(), Values::Words(width, keys.inner().clone()), nulls));
        }
        let code_at = |row: usize| known.codes.get(keys[row].as_usize()).copied();
        let mut codes = self.ctx.scratch::<i32>(keys.len())?;
        for (row, code) in codes.iter_mut().enumerate() {
            *code = match code_at(row) {
                Some(code) => code.unwrap_or(0),
                None if nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) => 0,
                None => return Err(self.stray_key()),
            };
        }
        let has_text = |row| code_at(row).flatten().is_some();
        let texts = known.has_nulls.then(|| BooleanBuffer::collect_bool(keys.len(), has_text));
        let nulls = NullBuffer::union(nulls.as_ref(), texts.map(NullBuffer::new).as_ref());
        Ok(Chunk::new(keys.len(), Values::Words(Width::I32, codes.freeze()), nulls))
    }
}
