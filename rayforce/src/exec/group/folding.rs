//! Lays a group's folds out in one row of state, and plans the passes that update it.

use std::ops::Range;

use arrow_buffer::NullBufferBuilder;
use smallvec::SmallVec;

use super::Part;
use crate::data::word::{Bounds, Width};
use crate::data::{Chunk, Column, DataType, MORSEL, Values, append_bits, morsels};
use crate::exec::flow::Flow;
use crate::exec::keys::Packer;
use crate::exec::stream::Rows;
use crate::kernel::aggregate::{FoldKind, Inputs, JointUpdate, Reducer, Row, Simple, Slider};
use crate::kernel::loops;
use crate::kernel::summary::Summary;
use crate::runtime::{Context, Result};

/// One batch of rows: the words of each of [`Folding::flows`].
pub(in crate::exec) type Batch<'b> = dyn Fn(usize) -> &'b [u64] + 'b;

pub(in crate::exec) struct Folding {
    /// The key words, then every input. None is ever null.
    pub(in crate::exec) flows: Vec<Flow>,
    pub(super) key_words: usize,
    pub(super) lists: Vec<List>,
    /// The state of a group with no rows.
    pub(in crate::exec) empty: Vec<u64>,
    passes: Vec<Pass>,
    /// The last passes are simple. Groups are updated by a loop for every few of those.
    joint: Vec<(Range<usize>, JointUpdate)>,
    /// A pass, and which of its results. The lists' outputs follow these.
    outputs: Vec<(usize, usize)>,
    /// For each part, where its results are.
    sources: Vec<Source>,
}

struct Pass {
    reducer: Box<dyn Reducer>,
    offset: usize,
    inputs: [usize; 2],
    present: Option<usize>,
}

impl Pass {
    fn inputs<'b>(&self, batch: &Batch<'b>) -> Inputs<'b> {
        Inputs {
            a: batch(self.inputs[0]),
            b: batch(self.inputs[1]),
            present: self.present.map(batch),
        }
    }
}

pub(super) struct List {
    pub(super) summary: Option<Summary>,
    pub(super) values: usize,
    pub(super) present: Option<usize>,
}

#[derive(Clone)]
enum Source {
    Outputs(Range<usize>),
    /// Some bits of an output.
    Bits {
        output: usize,
        shift: u32,
        bits: u32,
    },
    List(usize),
}

/// One word of state, which several small sums may share.
struct Word {
    simple: Simple,
    flow: Flow,
    /// Each part in it, with its first bit and its number of bits.
    parts: Vec<(usize, u32, u32)>,
    used_bits: u32,
}

/// 1 where none of these is null, else 0.
fn presence(flows: &[Flow]) -> Option<Flow> {
    let each = flows.iter().filter(|flow| flow.nullable).map(|flow| flow.is_null().not());
    each.reduce(|all, one| one.and(Some(&all))).map(|all| all.cast(DataType::I64))
}

impl Folding {
    pub(in crate::exec) fn new(rows: &Rows, keys: &Packer, parts: &[Part]) -> Folding {
        let mut folding = Folding {
            flows: keys.words.clone(),
            key_words: keys.words.len(),
            lists: Vec::new(),
            empty: Vec::new(),
            passes: Vec::new(),
            joint: Vec::new(),
            outputs: Vec::new(),
            sources: vec![Source::List(0); parts.len()],
        };
        let mut words = Vec::new();
        for (index, part) in parts.iter().enumerate() {
            match part {
                Part::Count(of) => {
                    let ones = presence(of.as_slice()).unwrap_or_else(|| Flow::constant(1_i64));
                    place(&mut words, index, Simple::IntegerSum, ones, rows);
                }
                Part::Fold(FoldKind::Simple(simple), inputs) => {
                    let flow = inputs[0].read_as(DataType::I64).or_else(simple.identity() as i64);
                    place(&mut words, index, *simple, flow, rows);
                }
                Part::Fold(kind, inputs) => {
                    folding.sources[index] =
                        Source::Outputs(folding.pass(kind.reducer(), inputs, kind.outputs()));
                }
                Part::List(summary, values) => {
                    folding.sources[index] = Source::List(folding.lists.len());
                    let present =
                        presence(std::slice::from_ref(values)).map(|flow| folding.input(&flow));
                    let values = folding.input(values);
                    folding.lists.push(List { summary: *summary, values, present });
                }
            }
        }
        words.sort_by_key(|word| word.simple);
        let mut rest = &words[..];
        while let Some(few) =
            rest.split_off(..if rest.len() == 4 { 2 } else { rest.len().clamp(1, 3) })
        {
            let first = folding.passes.len();
            for word in few {
                let output =
                    folding.pass(word.simple.reducer(), std::slice::from_ref(&word.flow), 1).start;
                for &(part, shift, bits) in &word.parts {
                    folding.sources[part] = match word.parts.len() {
                        1 => Source::Outputs(output..output + 1),
                        _ => Source::Bits { output, shift, bits },
                    };
                }
            }
            let folds: SmallVec<[Simple; 3]> = few.iter().map(|word| word.simple).collect();
            folding.joint.push((first..folding.passes.len(), Simple::joint_update(&folds)));
        }
        folding
    }

    fn input(&mut self, flow: &Flow) -> usize {
        self.flows.iter().position(|known| known.id() == flow.id()).unwrap_or_else(|| {
            self.flows.push(flow.clone());
            self.flows.len() - 1
        })
    }

    /// Adds a pass, and gives the numbers of its outputs.
    fn pass(&mut self, reducer: Box<dyn Reducer>, inputs: &[Flow], results: usize) -> Range<usize> {
        let (offset, first) = (self.empty.len(), self.outputs.len());
        self.empty.resize(offset + reducer.state_width(), 0);
        reducer.write_empty(&mut self.empty[offset..]);
        self.outputs.extend((0..results).map(|result| (self.passes.len(), result)));
        let present = presence(inputs).map(|flow| self.input(&flow));
        let inputs = [&inputs[0], &inputs[inputs.len() - 1]].map(|flow| self.input(flow));
        self.passes.push(Pass { reducer, offset, inputs, present });
        first..first + results
    }

    /// Whether its folds take any words at all.
    pub(super) fn is_simple(&self) -> bool {
        self.lone_passes().is_empty()
    }

    /// The passes that no joint loop updates.
    fn lone_passes(&self) -> &[Pass] {
        &self.passes[..self.joint.first().map_or(self.passes.len(), |(passes, _)| passes.start)]
    }

    fn row(&self, pass: &Pass) -> Row {
        Row { stride: self.empty.len(), offset: pass.offset }
    }

    /// Adds each row to the group in its slot or, with no slots, to slot 0.
    pub(in crate::exec) fn update(
        &self,
        states: &mut [u64],
        slots: Option<&[u64]>,
        batch: &Batch<'_>,
    ) {
        let Some(slots) = slots else {
            let update =
                |pass: &Pass| pass.reducer.update_one(states, self.row(pass), pass.inputs(batch));
            return self.passes.iter().for_each(update);
        };
        for pass in self.lone_passes() {
            pass.reducer.update_groups(states, self.row(pass), slots, pass.inputs(batch));
        }
        for (passes, update) in &self.joint {
            let passes = &self.passes[passes.clone()];
            let inputs: SmallVec<[_; 3]> =
                passes.iter().map(|pass| batch(pass.inputs[0])).collect();
            update(&mut states[passes[0].offset..], self.empty.len(), slots, &inputs);
        }
    }

    /// Like [`Self::update`], and writes the state after each row to `after`.
    pub(in crate::exec) fn scan(
        &self,
        states: &mut [u64],
        slots: &[u64],
        batch: &Batch<'_>,
        after: &mut [u64],
    ) {
        self.passes.iter().for_each(|pass| {
            pass.reducer.scan(states, self.row(pass), slots, pass.inputs(batch), after)
        });
    }

    /// Writes the state of each frame of positions in `batch`. `sliders` is kept between calls.
    pub(in crate::exec) fn slide(
        &self,
        sliders: &mut Vec<Slider>,
        frames: &[[u32; 2]],
        batch: &Batch<'_>,
        states: &mut [u64],
    ) {
        sliders.resize_with(self.passes.len(), Slider::default);
        for (pass, slider) in self.passes.iter().zip(sliders) {
            pass.reducer.slide(slider, frames, pass.inputs(batch), states, self.row(pass));
        }
    }

    pub(in crate::exec) fn write_empty(&self, states: &mut [u64]) {
        // Doubling what is written needs few calls, whatever the width.
        let mut done = self.empty.len().min(states.len());
        states[..done].copy_from_slice(&self.empty[..done]);
        while done < states.len() {
            let more = done.min(states.len() - done).min(self.empty.len() * MORSEL);
            states.copy_within(..more, done);
            done += more;
        }
    }

    pub(in crate::exec) fn merge(
        &self,
        states: &mut [u64],
        into: &[u64],
        others: &[u64],
        from: &[u64],
    ) {
        self.passes
            .iter()
            .for_each(|pass| pass.reducer.merge_groups(states, into, others, from, self.row(pass)));
    }

    /// A column of words for each output of the folds, with a row for each of the first `len` slots
    /// or of those that are `listed`.
    pub(in crate::exec) fn finish(
        &self,
        ctx: &Context,
        states: &[u64],
        listed: Option<&[u64]>,
        len: usize,
    ) -> Result<Vec<Column>> {
        ctx.sized_for(len).map(&self.outputs, |&(pass, result)| {
            let (pass, mut words) = (&self.passes[pass], ctx.scratch::<u64>(len)?);
            let mut nulls = NullBufferBuilder::new(len);
            for (rows, words) in morsels(0..len).zip(words.chunks_mut(MORSEL)) {
                ctx.check_cancelled()?;
                let (states, slots) = match listed {
                    Some(listed) => (states, Some(&listed[rows])),
                    None => (&states[rows.start * self.empty.len()..], None),
                };
                let valid =
                    pass.reducer.finish_groups(states, self.row(pass), slots, result, words)?;
                append_bits(&mut nulls, &valid, words.len());
            }
            let chunk = Chunk::new(len, Values::Words(Width::Full, words.freeze()), nulls.build());
            Ok(Column::from_chunks(DataType::I64, None, [chunk]))
        })
    }

    /// Sorts the outputs back into their parts.
    pub(in crate::exec) fn results(&self, outputs: &[Flow]) -> Vec<Vec<Flow>> {
        let of_part = |source: &Source| match *source {
            Source::Outputs(ref range) => outputs[range.clone()].to_vec(),
            Source::List(list) => vec![outputs[self.outputs.len() + list].clone()],
            Source::Bits { output, shift, bits } => {
                let most = (1 << bits) - 1;
                let kernel =
                    loops::map(move |word: i64| word >> shift & most).bounded(Bounds::new(0, most));
                vec![Flow::kernel(kernel, &[&outputs[output]], DataType::I64)]
            }
        };
        self.sources.iter().map(of_part).collect()
    }
}

/// Finds a word for a simple fold. Sums whose totals are bounded share one, so that more groups fit
/// the cache and each row makes fewer writes.
fn place(words: &mut Vec<Word>, part: usize, simple: Simple, flow: Flow, rows: &Rows) {
    let bounds =
        (simple == Simple::IntegerSum).then(|| flow.bounds()).filter(|bounds| bounds.min >= 0);
    let total = bounds.and_then(|bounds| bounds.max.checked_mul(rows.range.len() as i64));
    let bits = total.map_or(u64::BITS, |total| u64::BITS - total.leading_zeros());
    match words.iter_mut().find(|word| word.used_bits + bits < u64::BITS) {
        Some(word) => {
            let shift = word.used_bits;
            let kernel = loops::zip(move |low: u64, high: u64| low | high << shift);
            word.flow = Flow::kernel(kernel, &[&word.flow, &flow], DataType::I64);
            word.parts.push((part, shift, bits));
            word.used_bits += bits;
        }
        None => words.push(Word { simple, flow, parts: vec![(part, 0, bits)], used_bits: bits }),
    }
}
