//! An index as a value and some tables, which is how it is stored.

use arrow_buffer::Buffer;
use bytemuck::Pod;
use rayforce_syntax::Metric;

use super::array::Array;
use super::codes::{Coder, Codes, Grain};
use super::links::Links;
use super::{Hnsw, Settings};
use crate::data::bytes::aligned;
use crate::data::word::Width;
use crate::data::{Column, DataType, Frame, Value};
use crate::graph::Bitmap;
use crate::runtime::{Context, Result};
use crate::vector::Vectors;

fn table(column: Column) -> Result<Frame> {
    Frame::new([("x".into(), column)])
}

/// An array as one column of this type, whose width is its natural one.
fn column<T: Pod>(items: &[T], dtype: DataType) -> Column {
    Column::from_words(dtype, Width::natural(dtype), aligned(bytemuck::cast_slice(items)))
}

impl Hnsw {
    pub(crate) fn to_tables(&self) -> Result<(Value, Vec<Frame>)> {
        let (Codes { coder, bytes, terms }, links) = (&self.codes, &self.links);
        let counts = [
            links.most,
            self.settings.build_width,
            self.search_width,
            self.fitted_rows,
            links.entry as usize,
        ];
        let head = Value::list([
            Value::Sym(coder.metric.name().into()),
            Value::vec(&counts.map(|count| count as i64)),
            Value::vec(&coder.centre),
            Value::F64(coder.unit),
            Value::U8(coder.grain as u8),
        ]);
        let deleted: Column = (0..self.len() as u32)
            .filter(|&row| !self.live.0.has(row))
            .map(|row| row as i32)
            .collect();
        let lists =
            [&links.lowest, &links.higher, &links.starts].map(|lists| column(lists, DataType::I32));
        let columns = [
            self.vectors.column.clone(),
            deleted,
            column(bytes, DataType::U8),
            column(terms, DataType::F32),
        ];
        Ok((head, columns.into_iter().chain(lists).map(table).collect::<Result<_>>()?))
    }

    /// `None` unless they are what [`Self::to_tables`] could give.
    pub(crate) fn from_tables(ctx: &Context, head: &Value, tables: &[Frame]) -> Option<Hnsw> {
        let Value::Vector(head) = head else { return None };
        let [
            metric,
            Value::Vector(counts),
            Value::Vector(centre),
            Value::F64(unit),
            Value::U8(bits),
        ] = &head.iter().collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let counts: Vec<usize> =
            counts.iter().map(|count| count.as_i64()?.try_into().ok()).collect::<Option<_>>()?;
        let (&[most, build_width, search_width, fitted_rows, entry], metric) =
            (&counts[..].try_into().ok()?, Metric::from_name(metric.as_str()?)?);
        let words = |table: usize, dtype: DataType| -> Option<Buffer> {
            let column = tables
                .get(table)?
                .held()
                .first()
                .filter(|column| column.dtype() == dtype && column.null_count() == 0)?;
            column.copy_words(ctx, Width::natural(dtype)).ok()
        };
        let vectors = Vectors::new(ctx, tables.first()?.held().first()?).ok()?;
        let (len, coder) = (
            vectors.len(),
            Coder {
                metric,
                centre: centre.as_slice().ok()?.to_vec(),
                unit: *unit,
                grain: Grain::ALL.into_iter().find(|&grain| grain as u8 == *bits)?,
            },
        );
        let (bytes, terms) = (words(2, DataType::U8)?, words(3, DataType::F32)?);
        let [lowest, higher, starts] =
            [4, 5, 6].map(|table| words(table, DataType::I32).map(Array::Shared));
        let links = Links {
            most,
            lowest: lowest?,
            higher: higher?,
            starts: starts?,
            entry: entry.try_into().ok()?,
        };
        let is_whole = coder.centre.len() == vectors.width()
            && (bytes.len(), terms.len()) == (len * coder.stride(), len * 8);
        let empty = Hnsw::empty(vectors, Settings { metric, links: most, build_width })
            .ok()
            .filter(|_| is_whole && links.are_sound(len))?;
        let (codes, live) = (
            Codes { coder, bytes: Array::Shared(bytes), terms: Array::Shared(terms) },
            (Bitmap::of(len, &Vec::from_iter(0..len as u32)), len),
        );
        let mut index = Hnsw { codes, links, live, search_width, fitted_rows, ..empty };
        let deleted: Vec<usize> =
            words(1, DataType::I32)?.typed_data::<u32>().iter().map(|&row| row as usize).collect();
        index.delete(&deleted).ok().map(|()| index)
    }
}
