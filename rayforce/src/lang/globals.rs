//! Global variables.

use std::hash::BuildHasher;
use std::sync::LazyLock;

use foldhash::fast::RandomState;
use hashbrown::hash_table::{Entry, HashTable};

use crate::data::{Sym, Value};

/// One for all sessions, so that compiled code can hold the hashes of its names.
pub(super) fn hash(name: &str) -> u64 {
    static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::default);
    HASHER.hash_one(name)
}

#[derive(Default)]
pub(super) struct Globals {
    table: HashTable<(Sym, Value)>,
    /// Whether a variable has ever hidden an operator that the VM computes by itself.
    pub(super) hides_operator: bool,
}

impl Globals {
    pub(super) fn get(&self, name: &str) -> Option<&Value> {
        self.table.find(hash(name), |(known, _)| known == name).map(|(_, value)| value)
    }

    #[inline]
    pub(super) fn find(&self, name: &Sym, hash: u64) -> Option<&Value> {
        self.table.find(hash, |(known, _)| known == name).map(|(_, value)| value)
    }

    pub(super) fn set(&mut self, name: Sym, value: Value) {
        match self.table.entry(hash(&name), |(known, _)| *known == name, |(known, _)| hash(known)) {
            Entry::Occupied(entry) => entry.into_mut().1 = value,
            Entry::Vacant(entry) => {
                self.hides_operator |= super::vm::operator(&name).is_some();
                entry.insert((name, value));
            }
        }
    }

    pub(super) fn remove(&mut self, name: &str) {
        if let Ok(entry) = self.table.find_entry(hash(name), |(known, _)| known == name) {
            entry.remove();
        }
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &(Sym, Value)> {
        self.table.iter()
    }
}
