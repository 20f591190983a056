//! How a table holds the columns of a row type.
//!
//! A pair of rows has more in it than the result of a join or an update: the right side's keys,
//! whether there was a match, and values that were replaced. A table has the result's columns
//! first, named and ordered as the builder has them, and then those spare ones.

use hashbrown::HashSet;

use crate::data::Sym;

/// What one field of a struct is called.
pub struct Name {
    /// In Rust and in `rayfall!`.
    pub field: &'static str,
    /// In the table.
    pub column: &'static str,
}

/// The columns of a row type. Their positions follow its structs, left to right.
#[derive(Clone)]
pub struct Layout {
    slots: Vec<Slot>,
    /// The positions of the result's columns, in its order.
    shown: Vec<usize>,
}

#[derive(Clone)]
struct Slot {
    /// `None` if no bare name means it.
    field: Option<&'static str>,
    /// A spare column's is only a wish, since another may have taken it.
    column: Sym,
}

/// `name`, with `suffix` added until it is free.
pub(super) fn free_name(name: &Sym, suffix: &str, is_taken: impl Fn(&Sym) -> bool) -> Sym {
    let mut name = name.clone();
    while is_taken(&name) {
        name = format!("{name}{suffix}").into();
    }
    name
}

impl Layout {
    /// That of a struct.
    pub fn of(names: &[Name]) -> Layout {
        let slot =
            |name: &Name| Slot { field: Some(name.field), column: Sym::of_static(name.column) };
        Layout { slots: names.iter().map(slot).collect(), shown: (0..names.len()).collect() }
    }

    pub(super) fn optional(mut self) -> Layout {
        self.slots.insert(0, Slot { field: None, column: "matched".into() });
        self.shown.iter_mut().for_each(|position| *position += 1);
        self
    }

    /// The same columns as spare ones that no bare name means, with this before their names.
    pub(super) fn hidden(mut self, prefix: &str) -> Layout {
        for slot in &mut self.slots {
            *slot = Slot { field: None, column: format!("{prefix}{}", slot.column).into() };
        }
        Layout { slots: self.slots, shown: Vec::new() }
    }

    pub(super) fn joined(mut self, mut right: Layout, keys: &[usize]) -> Layout {
        let (mut taken, theirs) = (self.shown_names(), right.shown_names());
        for position in right.shown {
            if !keys.contains(&position) {
                let column = &mut right.slots[position].column;
                *column = free_name(column, "_right", |name| {
                    taken.contains(name) || (name != column && theirs.contains(name))
                });
                taken.insert(column.clone());
                self.shown.push(self.slots.len() + position);
            }
        }
        self.slots.append(&mut right.slots);
        self
    }

    /// Each of the `new` columns takes the place of the one that its name meant, or is appended.
    pub(super) fn extended(mut self, new: Layout) -> Layout {
        for mut slot in new.slots {
            let (old, position) = (slot.field.and_then(|field| self.find(field)), self.slots.len());
            let is_named_alike = |&at: &usize| self.slots[at].column == slot.column;
            let place = self.shown.iter().position(|&at| Some(at) == old);
            match place.or_else(|| self.shown.iter().position(is_named_alike)) {
                Some(place) => {
                    let old = &mut self.slots[std::mem::replace(&mut self.shown[place], position)];
                    slot.column = old.column.clone();
                    old.column = format!("{}_old", old.column).into();
                }
                None => self.shown.push(position),
            }
            let hidden = self.slots.iter_mut().filter(|old| old.field == slot.field);
            hidden.for_each(|old| old.field = None);
            self.slots.push(slot);
        }
        self
    }

    fn shown_names(&self) -> HashSet<Sym> {
        self.shown.iter().map(|&position| self.slots[position].column.clone()).collect()
    }

    /// The column that a bare name means, if the macro has found it to mean one.
    pub(super) fn find(&self, field: &str) -> Option<usize> {
        self.slots.iter().position(|slot| slot.field == Some(field))
    }

    /// Whether the column that a bare name means has that name in the table too.
    pub(super) fn is_named_as_field(&self, field: &str) -> bool {
        self.find(field)
            .is_some_and(|at| self.slots[at].column == field && self.shown.contains(&at))
    }

    pub(super) fn shown(&self) -> &[usize] {
        &self.shown
    }

    fn spare(&self) -> impl Iterator<Item = usize> + use<> {
        let mut is_spare = Vec::new();
        if self.shown.len() < self.slots.len() {
            is_spare.resize(self.slots.len(), true);
            self.shown.iter().for_each(|&position| is_spare[position] = false);
        }
        (0..is_spare.len()).filter(move |&position| is_spare[position])
    }

    /// The spare columns that no bare name means.
    pub(super) fn nameless(&self) -> impl Iterator<Item = usize> {
        self.spare().filter(|&position| self.slots[position].field.is_none())
    }

    /// The positions, in the table's order.
    pub(super) fn order(&self) -> impl Iterator<Item = usize> {
        self.shown.iter().copied().chain(self.spare())
    }

    /// The table's name for each position.
    pub(super) fn columns(&self) -> Vec<Sym> {
        let mut columns: Vec<Sym> = self.slots.iter().map(|slot| slot.column.clone()).collect();
        if self.shown.len() < columns.len() {
            let mut taken = self.shown_names();
            for position in self.spare() {
                let name = free_name(&columns[position], "_right", |name| taken.contains(name));
                taken.insert(name.clone());
                columns[position] = name;
            }
        }
        columns
    }
}
