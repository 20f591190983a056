//! The compact form of the vectors, which a search walks before it measures its best few exactly.
//!
//! A vector is moved by the mean, and stored as bytes with a scale of its own. For cosine it is first
//! made of length 1, so that every metric but the inner product is a Euclidean distance.

use rayforce_syntax::Metric;

use super::array::Array;
use crate::runtime::hints::{prefetch, prefetch_all};
use crate::runtime::{Context, Result, bail};
use crate::vector::distance::{Numbers, total};
use crate::vector::{Probe, Vectors};

const LINE: usize = 64;
const ROWS_PER_TASK: usize = 1024;

/// How vectors are encoded.
#[derive(Clone)]
pub(super) struct Coder {
    pub(super) metric: Metric,
    pub(super) centre: Vec<f64>,
    /// A typical size, which keeps the arithmetic within the range of `f32`.
    pub(super) unit: f64,
    /// Whether bytes are too coarse for this data, so that floats are kept.
    pub(super) keeps_floats: bool,
}

pub(super) struct Codes {
    pub(super) coder: Coder,
    pub(super) bytes: Array<u8>,
    /// For each vector, its scale and its share of each distance.
    pub(super) terms: Array<[f32; 2]>,
}

/// One vector's code.
#[derive(Clone, Copy)]
pub(super) struct Code<'c> {
    pub(super) bytes: &'c [u8],
    pub(super) terms: [f32; 2],
}

/// All of the codes, as plain slices.
#[derive(Clone, Copy)]
pub(super) struct Space<'s> {
    bytes: &'s [u8],
    terms: &'s [[f32; 2]],
    stride: usize,
    keeps_floats: bool,
    is_product: bool,
}

impl Coder {
    pub(super) fn fitted(vectors: &Vectors, metric: Metric) -> Coder {
        const SAMPLES: usize = 1024;
        let mut coder =
            Coder { metric, centre: vec![0.0; vectors.width()], unit: 1.0, keeps_floats: false };
        let rows = (0..vectors.len()).step_by(vectors.len().div_ceil(SAMPLES).max(1));
        let samples: Vec<Vec<f64>> =
            rows.map(|row| coder.prepared(&Probe::new(vectors.row(row))).collect()).collect();
        for sample in samples.iter().filter(|_| metric != Metric::InnerProduct) {
            coder
                .centre
                .iter_mut()
                .zip(sample)
                .for_each(|(mean, x)| *mean += x / samples.len() as f64);
        }
        let sizes = samples
            .iter()
            .flat_map(|sample| sample.iter().zip(&coder.centre).map(|(x, mean)| (x - mean).abs()));
        coder.unit = Some(sizes.fold(0.0, f64::max)).filter(|size| size.is_normal()).unwrap_or(1.0);
        coder
    }

    fn prepared(&self, vector: &Probe) -> impl Iterator<Item = f64> {
        let factor = if self.metric == Metric::Cosine && vector.norm > 0.0 {
            vector.norm.recip()
        } else {
            1.0
        };
        let per_unit = self.unit.recip();
        vector.double.iter().zip(&self.centre).map(move |(x, mean)| (x * factor - mean) * per_unit)
    }

    pub(super) fn stride(&self) -> usize {
        (self.centre.len() * if self.keeps_floats { 4 } else { 1 }).max(1).next_multiple_of(LINE)
    }

    /// Writes a vector's code into zeroed bytes, and gives its terms.
    #[inline(always)]
    pub(super) fn encode(&self, vector: &Probe, bytes: &mut [u8]) -> [f32; 2] {
        // A zero vector is as far from the others as a perpendicular one.
        let extra = if self.metric == Metric::Cosine && vector.norm == 0.0 {
            self.unit.powi(-2) as f32
        } else {
            0.0
        };
        let numbers: Vec<f32> = self.prepared(vector).map(|x| x as f32).collect();
        if self.keeps_floats {
            bytes[..4 * numbers.len()].copy_from_slice(bytemuck::cast_slice(&numbers));
            return [1.0, extra];
        }
        let largest = f32::from_bits(numbers.iter().map(|x| x.abs().to_bits()).max().unwrap_or(0));
        let (scale, steps) = (largest / 127.0, 127.0 / largest.max(f32::MIN_POSITIVE * 128.0));
        // Adding 1.5 * 2^23 leaves the nearest integer in the low bits.
        bytes
            .iter_mut()
            .zip(numbers)
            .for_each(|(byte, x)| *byte = (x * steps + 12_582_912.0).to_bits() as u8);
        [
            scale,
            if self.metric == Metric::InnerProduct {
                0.0
            } else {
                scale * scale * dot(bytes, bytes) as f32 + extra
            },
        ]
    }
}

impl Codes {
    pub(super) fn new(coder: Coder) -> Codes {
        Codes { coder, bytes: Array::empty(), terms: Array::empty() }
    }

    /// Encodes the rows that it lacks.
    pub(super) fn extend(&mut self, ctx: &Context, vectors: &Vectors) -> Result<()> {
        let (coder, start, stride) = (&self.coder, self.terms.len(), self.coder.stride());
        let bytes = &mut self.bytes.grow(ctx, vectors.len() * stride, 0)?[start * stride..];
        let terms = &mut self.terms.grow(ctx, vectors.len(), [0.0; 2])?[start..];
        let tasks = bytes
            .chunks_mut(ROWS_PER_TASK * stride)
            .zip(terms.chunks_mut(ROWS_PER_TASK))
            .enumerate();
        let encoded = ctx.map(tasks, |(task, (bytes, terms))| {
            for ((bytes, terms), row) in
                bytes.chunks_mut(stride).zip(terms).zip(start + task * ROWS_PER_TASK..)
            {
                *terms = coder.encode(&Probe::new(vectors.row(row)), bytes);
            }
            Ok(())
        });
        encoded.map(drop)
    }

    pub(super) fn space(&self) -> Space<'_> {
        let Coder { keeps_floats, metric, .. } = self.coder;
        Space {
            bytes: &self.bytes,
            terms: &self.terms,
            stride: self.coder.stride(),
            keeps_floats,
            is_product: metric == Metric::InnerProduct,
        }
    }
}

/// Fails on the first row with a number that is not finite.
pub(super) fn check_finite(vectors: &Vectors) -> Result<()> {
    let is_finite = |row| match vectors.row(row) {
        Numbers::Single(all) => total(all, all, |x, _| x * 0.0) == 0.0,
        Numbers::Double(all) => total(all, all, |x, _| x * x).is_finite(),
    };
    match (0..vectors.len()).find(|&row| !is_finite(row)) {
        Some(row) => bail!(Domain, "the vector in row {row} holds NaN or an infinity"),
        None => Ok(()),
    }
}

/// An indexed loop, since iterators would make a debug build's index ten times slower.
#[inline(always)]
fn dot(a: &[u8], b: &[u8]) -> i32 {
    let (len, b) = (a.len(), &b[..a.len()]);
    let (mut sum, mut at) = (0_i32, 0);
    while at < len {
        sum = sum.wrapping_add(a[at] as i8 as i32 * (b[at] as i8 as i32));
        at += 1;
    }
    sum
}

impl<'s> Space<'s> {
    #[inline(always)]
    pub(super) fn code(&self, node: u32) -> Code<'s> {
        Code {
            bytes: &self.bytes[node as usize * self.stride..][..self.stride],
            terms: self.terms[node as usize],
        }
    }

    #[inline(always)]
    pub(super) fn prefetch(&self, node: u32) {
        prefetch_all(&self.bytes[node as usize * self.stride..][..self.stride]);
        prefetch(self.terms, node as usize);
    }

    /// An integer that sorts as the distance does, nearly.
    #[inline(always)]
    pub(super) fn distance(&self, a: Code, b: Code) -> u32 {
        let own = a.terms[1] + b.terms[1];
        let distance = if self.keeps_floats {
            let (a, b): (&[f32], &[f32]) =
                (bytemuck::cast_slice(a.bytes), bytemuck::cast_slice(b.bytes));
            if self.is_product {
                -total(a, b, |a, b| a * b)
            } else {
                own + total(a, b, |a, b| (a - b) * (a - b))
            }
        } else {
            own - 2.0 * a.terms[0] * b.terms[0] * dot(a.bytes, b.bytes) as f32
        };
        distance.to_bits() ^ ((distance.to_bits() as i32 >> 31) as u32 | 1 << 31)
    }
}
