//! The compact form of the vectors, which a search walks before it measures its best few exactly.
//!
//! A vector is moved by the mean, and stored as small integers with a scale of its own. For cosine it is first
//! made of length 1, so that every metric but the inner product is a Euclidean distance.

use rayforce_syntax::Metric;

use super::array::Array;
use crate::runtime::hints::{prefetch, prefetch_all};
use crate::runtime::{ByteProduct, Context, Result, bail};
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
    pub(super) grain: Grain,
}

/// What each number is stored as. A walk mostly waits for memory, so the least that serves is best.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Grain {
    /// `n` stands for `2n - 15`.
    HalfByte = 4,
    Byte = 8,
    Float = 32,
}

impl Grain {
    pub(super) const ALL: [Grain; 3] = [Grain::HalfByte, Grain::Byte, Grain::Float];

    /// How many of a walk's best are measured exactly, to find `count`.
    pub(super) fn shortlist(self, count: usize) -> usize {
        count.max(8).saturating_mul(if self == Grain::HalfByte { 4 } else { 2 })
    }
}

pub(super) struct Codes {
    pub(super) coder: Coder,
    pub(super) bytes: Array<u8>,
    /// For each vector, its scale and its share of each distance.
    pub(super) terms: Array<[f32; 2]>,
}

/// A vector that others are measured from. Its numbers are whole bytes, or floats.
#[derive(Clone, Copy)]
pub(super) struct Code<'c> {
    bytes: &'c [u8],
    terms: [f32; 2],
    /// Of its bytes, if it meets half bytes.
    sum: i32,
}

/// Room for a [`Code`], aligned for floats.
pub(super) type Room = Vec<u32>;

fn zeroed(room: &mut Room, bytes: usize) -> &mut [u8] {
    room.clear();
    room.resize(bytes / 4, 0);
    bytemuck::cast_slice_mut(room)
}

#[inline(always)]
fn sum_of(bytes: &[u8]) -> i32 {
    bytes.iter().map(|&byte| i32::from(byte as i8)).sum()
}

/// All of the codes, as plain slices.
#[derive(Clone, Copy)]
pub(super) struct Space<'s> {
    bytes: &'s [u8],
    terms: &'s [[f32; 2]],
    stride: usize,
    width: usize,
    grain: Grain,
    is_product: bool,
    product: ByteProduct,
}

impl Coder {
    pub(super) fn fitted(vectors: &Vectors, metric: Metric) -> Coder {
        const SAMPLES: usize = 1024;
        let mut coder =
            Coder { metric, centre: vec![0.0; vectors.width()], unit: 1.0, grain: Grain::Byte };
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
        (self.centre.len() * self.grain as usize).div_ceil(8).max(1).next_multiple_of(LINE)
    }

    #[inline(always)]
    pub(super) fn code_of<'r>(&self, query: &Probe, room: &'r mut Room) -> Code<'r> {
        let (grain, len) = match self.grain {
            Grain::HalfByte => (Grain::Byte, 2 * self.stride()),
            grain => (grain, self.stride()),
        };
        let bytes = zeroed(room, len);
        Code { terms: self.encode(grain, query, bytes), sum: sum_of(bytes), bytes }
    }

    /// Writes a vector's numbers into zeroed bytes, and gives its terms.
    #[inline(always)]
    fn encode(&self, grain: Grain, vector: &Probe, bytes: &mut [u8]) -> [f32; 2] {
        // A zero vector is as far from the others as a perpendicular one.
        let extra = if self.metric == Metric::Cosine && vector.norm == 0.0 {
            self.unit.powi(-2) as f32
        } else {
            0.0
        };
        let numbers: Vec<f32> = self.prepared(vector).map(|x| x as f32).collect();
        if grain == Grain::Float {
            bytes[..4 * numbers.len()].copy_from_slice(bytemuck::cast_slice(&numbers));
            return [1.0, extra];
        }
        let largest = f32::from_bits(numbers.iter().map(|x| x.abs().to_bits()).max().unwrap_or(0));
        let per_largest = largest.max(f32::MIN_POSITIVE * 128.0).recip();
        let (scale, square) = if grain == Grain::HalfByte {
            // Clipping the few largest leaves finer steps for the rest.
            let (steps, mut along) = (9.5 * per_largest, 0.0);
            for (at, x) in numbers.iter().enumerate() {
                let half = ((x * steps + 8.0) as u8).min(15);
                bytes[at / (2 * LINE) * LINE + at % LINE] |= half << (at / LINE % 2 * 4);
                along += x * (2.0 * f32::from(half) - 15.0);
            }
            // This scale makes its product with itself exact, and that with a near one nearly so.
            let square = total(&numbers, &numbers, |x, _| x * x);
            (square / along.max(f32::MIN_POSITIVE), square)
        } else {
            // Adding 1.5 * 2^23 leaves the nearest integer in the low bits.
            let nearest = |x: f32| (x * per_largest * 127.0 + 12_582_912.0).to_bits() as u8;
            bytes.iter_mut().zip(numbers).for_each(|(byte, x)| *byte = nearest(x));
            let scale = largest / 127.0;
            (scale, scale * scale * ByteProduct::detect().of(bytes, bytes) as f32)
        };
        [scale, if self.metric == Metric::InnerProduct { 0.0 } else { square + extra }]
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
                *terms = coder.encode(coder.grain, &Probe::new(vectors.row(row)), bytes);
            }
            Ok(())
        });
        encoded.map(drop)
    }

    pub(super) fn space(&self) -> Space<'_> {
        let Coder { grain, metric, .. } = self.coder;
        Space {
            bytes: &self.bytes,
            terms: &self.terms,
            stride: self.coder.stride(),
            width: self.coder.centre.len(),
            grain,
            is_product: metric == Metric::InnerProduct,
            product: ByteProduct::detect(),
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

impl<'s> Space<'s> {
    #[inline(always)]
    fn stored(&self, node: u32) -> (&'s [u8], [f32; 2]) {
        (&self.bytes[node as usize * self.stride..][..self.stride], self.terms[node as usize])
    }

    #[inline(always)]
    pub(super) fn code<'r>(&self, node: u32, room: &'r mut Room) -> Code<'r>
    where
        's: 'r,
    {
        let (stored, terms) = self.stored(node);
        if self.grain != Grain::HalfByte {
            return Code { bytes: stored, terms, sum: 0 };
        }
        let bytes = zeroed(room, 2 * self.stride);
        let blocks = bytes.as_chunks_mut::<{ 2 * LINE }>().0.iter_mut();
        for (whole, halves) in blocks.zip(stored.as_chunks::<LINE>().0) {
            for (at, both) in halves.iter().enumerate() {
                whole[at] = (2 * (both & 15)).wrapping_sub(15);
                whole[LINE + at] = (2 * (both >> 4)).wrapping_sub(15);
            }
        }
        bytes[self.width..].fill(0);
        Code { sum: sum_of(bytes), bytes, terms }
    }

    /// Starts to load a node's first line, which also finds its page.
    #[inline(always)]
    pub(super) fn approach(&self, node: u32) {
        prefetch(self.bytes, node as usize * self.stride);
        prefetch(self.terms, node as usize);
    }

    #[inline(always)]
    pub(super) fn prefetch(&self, node: u32) {
        prefetch_all(&self.bytes[node as usize * self.stride..][..self.stride]);
    }

    /// An integer that sorts as the distance does, nearly.
    #[inline(always)]
    pub(super) fn distance(&self, from: Code, node: u32) -> u32 {
        let (bytes, terms) = self.stored(node);
        let own = from.terms[1] + terms[1];
        let of_product = |product: i32| own - 2.0 * from.terms[0] * terms[0] * product as f32;
        let distance = match self.grain {
            Grain::HalfByte => {
                of_product(2 * self.product.with_halves(from.bytes, bytes) - 15 * from.sum)
            }
            Grain::Byte => of_product(self.product.of(from.bytes, bytes)),
            Grain::Float => {
                let (a, b): (&[f32], &[f32]) =
                    (bytemuck::cast_slice(from.bytes), bytemuck::cast_slice(bytes));
                match self.is_product {
                    true => -total(a, b, |a, b| a * b),
                    false => own + total(a, b, |a, b| (a - b) * (a - b)),
                }
            }
        };
        distance.to_bits() ^ ((distance.to_bits() as i32 >> 31) as u32 | 1 << 31)
    }
}
