//! The texts behind a symbol column's codes.

use std::hash::BuildHasher;
use std::sync::{Arc, OnceLock};

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::{Column, Sym};
use crate::runtime::Result;

/// An immutable list of different symbols. A longer version shares its layers and keeps its codes,
/// so growth is cheap and is freed with the columns that asked for it.
#[derive(Default)]
pub(crate) struct Dictionary {
    /// Each is more than twice the size of the next, so there are few.
    layers: Vec<Arc<Layer>>,
    ranking: OnceLock<Ranking>,
}

#[derive(Clone, Default)]
struct Layer {
    first_code: usize,
    syms: Vec<Sym>,
    positions: HashTable<usize>,
    hasher: RandomState,
}

/// The order of a dictionary's texts, as two inverse lookups.
pub(crate) struct Ranking {
    pub(crate) rank_of_code: Column,
    pub(crate) code_of_rank: Column,
}

impl Ranking {
    fn new(codes: Vec<i64>) -> Ranking {
        let mut ranks = vec![0_i64; codes.len()];
        codes.iter().zip(0..).for_each(|(&code, rank)| ranks[code as usize] = rank);
        Ranking { rank_of_code: ranks.into(), code_of_rank: codes.into() }
    }
}

impl Layer {
    fn end(&self) -> usize {
        self.first_code + self.syms.len()
    }

    #[inline]
    fn find(&self, text: &[u8]) -> Option<usize> {
        let is_it = |&position: &usize| self.syms[position].as_bytes() == text;
        self.positions.find(self.hasher.hash_one(text), is_it).map(|found| self.first_code + found)
    }

    fn push(&mut self, sym: Sym) {
        self.syms.push(sym);
        let hash = |&position: &usize| self.hasher.hash_one(self.syms[position].as_bytes());
        let position = self.syms.len() - 1;
        self.positions.insert_unique(hash(&position), position, hash);
    }
}

impl Dictionary {
    pub(crate) fn len(&self) -> usize {
        self.layers.last().map_or(0, |layer| layer.end())
    }

    /// `None` past the end, where the code of a null may point.
    #[inline]
    pub(crate) fn get(&self, code: usize) -> Option<&Sym> {
        self.layers.iter().find_map(|layer| layer.syms.get(code.wrapping_sub(layer.first_code)))
    }

    #[inline]
    pub(crate) fn bytes(&self, code: usize) -> &[u8] {
        self.get(code).map_or(&[], |sym| sym.as_bytes())
    }

    #[inline]
    pub(crate) fn find(&self, text: &[u8]) -> Option<usize> {
        self.layers.iter().find_map(|layer| layer.find(text))
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Sym> {
        self.layers.iter().flat_map(|layer| &layer.syms)
    }

    pub(crate) fn ranking(&self) -> &Ranking {
        self.ranking.get_or_init(|| {
            let mut sorted: Vec<(&str, i64)> = self.iter().map(Sym::as_str).zip(0..).collect();
            sorted.sort_unstable();
            Ranking::new(sorted.into_iter().map(|(_, code)| code).collect())
        })
    }

    /// Gives it its ranking, unless it has one. `sort` lists the codes in the order of their texts.
    pub(crate) fn rank_by(&self, sort: impl FnOnce() -> Result<Vec<i64>>) -> Result<()> {
        super::get_or_try(&self.ranking, || sort().map(Ranking::new)).map(drop)
    }
}

/// Gives codes to texts, extending a dictionary.
#[derive(Default)]
pub(crate) struct Interner {
    base: Arc<Dictionary>,
    added: Layer,
}

impl Interner {
    pub(crate) fn extending(base: Arc<Dictionary>) -> Interner {
        Interner { added: Layer { first_code: base.len(), ..Layer::default() }, base }
    }

    /// `base` followed by these symbols, unless one is repeated.
    pub(crate) fn listing<'t>(
        base: Arc<Dictionary>,
        mut texts: impl Iterator<Item = &'t str>,
    ) -> Option<Arc<Dictionary>> {
        let mut interner = Interner::extending(base);
        let is_new = |text: &str| interner.len() == interner.intern(text.as_bytes());
        texts.all(is_new).then(|| interner.finish())
    }

    pub(crate) fn len(&self) -> usize {
        self.added.end()
    }

    /// About the memory of the symbols that were not in its base, if they are short.
    pub(crate) fn bytes_added(&self) -> usize {
        self.added.syms.len() * (size_of::<Sym>() + 2 * size_of::<usize>())
    }

    /// The symbols that were not in its base.
    pub(crate) fn added(&self) -> &[Sym] {
        &self.added.syms
    }

    /// The code of `text`, which is UTF-8.
    #[inline]
    pub(crate) fn intern(&mut self, text: &[u8]) -> usize {
        self.added.find(text).or_else(|| self.base.find(text)).unwrap_or_else(|| {
            self.added.push(Sym::new(&String::from_utf8_lossy(text)));
            self.added.end() - 1
        })
    }

    pub(crate) fn finish(self) -> Arc<Dictionary> {
        if self.added.syms.is_empty() {
            return self.base;
        }
        let (mut layers, mut last) = (self.base.layers.clone(), self.added);
        while let Some(small) = layers.pop_if(|layer| layer.syms.len() <= 2 * last.syms.len()) {
            let later = std::mem::replace(&mut last, Arc::unwrap_or_clone(small));
            later.syms.into_iter().for_each(|sym| last.push(sym));
        }
        layers.push(Arc::new(last));
        Arc::new(Dictionary { layers, ranking: OnceLock::new() })
    }
}
