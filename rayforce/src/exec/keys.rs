//! Packs keys into as few words as their bounds allow.

use super::flow::Flow;
use crate::data::word::{Bounds, KeyMap};
use crate::data::{DataType, Layout};
use crate::kernel::keys::{self, Digit};
use crate::kernel::text_ids::TextIds;
use crate::runtime::Context;

const WORD_VALUES: u128 = 1 << 64;

/// An integer that is equal in two rows exactly when `flow` is. Nulls stay null.
pub(super) fn equality_key(ctx: &Context, flow: &Flow) -> Flow {
    match flow.layout {
        Layout::Bytes => Flow::kernel(TextIds::new(ctx).kernel(true), &[flow], DataType::I64),
        _ if flow.dictionary.is_some() => flow.clone(),
        _ => order_key(&flow.as_key(), false),
    }
}

/// How many words hold each of a flow's texts, if it is known that they are few.
pub(super) fn words_of_texts(flow: &Flow) -> Option<usize> {
    const MOST_WORDS: usize = 4;
    let column = flow.origin().filter(|_| flow.layout == Layout::Bytes)?;
    Some(column.longest_text() / 8 + 1).filter(|&count| count <= MOST_WORDS)
}

pub(super) fn text_words(texts: &Flow, count: usize) -> impl Iterator<Item = Flow> {
    (0..count).map(move |word| Flow::kernel(keys::text_word(word, count), &[texts], DataType::I64))
}

/// An integer that sorts as `flow` does, for anything but text. Nulls stay null.
pub(super) fn order_key(flow: &Flow, descending: bool) -> Flow {
    let flow = match &flow.dictionary {
        Some(dictionary) => Flow::gather(dictionary.ranking().rank_of_code.clone(), flow),
        None if flow.dtype == DataType::B8 => flow.cast(DataType::I64),
        None => flow.clone(),
    };
    let map = KeyMap::of(flow.dtype);
    if map == KeyMap::Signed && !descending {
        return flow.read_as(DataType::I64);
    }
    let bounds = match (map, flow.origin().filter(|column| KeyMap::of(column.dtype()) == map)) {
        (KeyMap::Signed, _) => flow.bounds(),
        (_, Some(column)) => column.key_bounds(),
        (KeyMap::Float, _) => {
            Bounds::new(map.key(f64::NEG_INFINITY.to_bits()), map.key(f64::NAN.to_bits()))
        }
        (KeyMap::Unsigned, _) => Bounds::ANY,
    };
    let bounds = if descending { Bounds::new(!bounds.max, !bounds.min) } else { bounds };
    Flow::kernel(keys::encode(map, descending).bounded(bounds), &[&flow], DataType::I64)
}

/// The values whose [`order_key`]s these are, with the type of `like`.
pub(super) fn from_order_key(key: &Flow, like: &Flow, descending: bool) -> Flow {
    let word = match KeyMap::of(like.dtype) {
        KeyMap::Signed if !descending => key.clone(),
        map => Flow::kernel(keys::decode(map, descending), &[key], DataType::I64),
    };
    match &like.dictionary {
        Some(dictionary) => {
            Flow::gather(dictionary.ranking().code_of_rank.clone(), &word).typed_like(like)
        }
        None if like.dtype == DataType::B8 => word.cast(DataType::B8),
        None => word.read_as(like.dtype),
    }
}

/// Words that are never null, and that sort as unsigned in the order of the keys pushed.
#[derive(Default)]
pub(super) struct Packer {
    pub(super) words: Vec<Flow>,
    /// How many values the last word can have.
    last_size: u128,
    /// The keys of [`Self::for_equality`].
    pub(super) keys: Vec<Flow>,
}

impl Packer {
    /// Words that are equal in two rows exactly when all these keys are, nulls included.
    pub(super) fn for_equality(ctx: &Context, keys: &[Flow]) -> Packer {
        let mut packer = Packer { keys: keys.to_vec(), ..Packer::default() };
        let mut integers = Vec::with_capacity(keys.len());
        for key in keys {
            match words_of_texts(key) {
                Some(count) => {
                    // No text's last word is all ones.
                    packer.words.extend(text_words(key, count).map(|word| word.or_else(-1_i64)));
                    packer.last_size = WORD_VALUES;
                }
                None => integers.push(equality_key(ctx, key)),
            }
        }
        let keys = integers;
        if let ([key], []) = (&keys[..], &packer.words[..])
            && !key.nullable
            && key.step() == 1
        {
            // A lone key is its own word, if it is near enough to zero to index by, or too wide to.
            let bounds = key.bounds();
            let is_near = Packer::is_near_zero(bounds);
            if is_near || bounds.span() > u64::from(u32::MAX) {
                let last_size = if is_near { bounds.max as u128 + 1 } else { WORD_VALUES };
                return Packer { words: keys, last_size, ..packer };
            }
        }
        keys.iter().for_each(|key| packer.push(key, true));
        packer
    }

    pub(super) fn push(&mut self, key: &Flow, nulls_first: bool) {
        let digit = Digit {
            bounds: key.bounds(),
            step: key.step(),
            nulls_first: key.nullable.then_some(nulls_first),
        };
        if digit.size() > WORD_VALUES {
            self.push_nulls(key, nulls_first);
            return self.push(&key.or_else(0_i64), nulls_first);
        }
        self.push_digit(key, digit);
    }

    /// Whether indexing from zero wastes little, so that the least key need not be subtracted.
    pub(super) fn is_near_zero(bounds: Bounds) -> bool {
        u64::try_from(bounds.min).is_ok_and(|min| min <= bounds.span() / 8 + 64)
    }

    pub(super) fn push_digit(&mut self, key: &Flow, digit: Digit) {
        let size = self.last_size.saturating_mul(digit.size());
        let earlier = self.words.pop_if(|_| (1..=WORD_VALUES).contains(&size));
        let kernel = digit.kernel(if earlier.is_some() { self.last_size } else { 1 });
        self.last_size = if earlier.is_some() { size } else { digit.size() };
        let args: Vec<&Flow> = [key].into_iter().chain(&earlier).collect();
        self.words.push(Flow::kernel(kernel, &args, DataType::I64));
    }

    /// Pushes only whether `flow` is null.
    pub(super) fn push_nulls(&mut self, flow: &Flow, nulls_first: bool) {
        if flow.nullable {
            self.push(&order_key(&flow.is_null(), nulls_first), true);
        }
    }

    /// If there is at most one word: a number that it is always below.
    pub(super) fn domain(&self) -> Option<usize> {
        match self.words.len() {
            0 => Some(1),
            1 => self.last_size.try_into().ok(),
            _ => None,
        }
    }
}
