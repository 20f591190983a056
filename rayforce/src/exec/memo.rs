//! A map that needs no allocation while it has few entries, as it has in most queries.

use std::hash::Hash;

use hashbrown::HashMap;
use smallvec::SmallVec;

const FEW: usize = 8;

pub(super) struct Memo<K, V> {
    first: SmallVec<[(K, V); FEW]>,
    rest: Option<HashMap<K, V>>,
}

impl<K: Eq + Hash, V> Memo<K, V> {
    pub(super) fn get(&self, key: &K) -> Option<&V> {
        let early = self.first.iter().find(|(known, _)| known == key).map(|(_, value)| value);
        early.or_else(|| self.rest.as_ref()?.get(key))
    }

    /// The key must be new.
    pub(super) fn insert(&mut self, key: K, value: V) {
        match self.first.len() {
            ..FEW => self.first.push((key, value)),
            _ => drop(self.rest.get_or_insert_default().insert(key, value)),
        }
    }
}

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Memo { first: SmallVec::new(), rest: None }
    }
}
