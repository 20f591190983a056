//! Every function of the language, on whole values.

mod arguments;
mod building;
mod builtins;
pub(super) mod embeddings;
mod files;
pub(super) mod graphs;
mod higher;
#[cfg(feature = "parquet")]
mod parquet;
mod search;
mod sequences;
mod serial;
mod short_folds;
pub(super) mod small;
mod sorting;
mod storage;
mod system;
mod tables;
mod text;
mod variables;

use std::ops::RangeInclusive;
use std::sync::LazyLock;

pub(super) use arguments::{as_vector, integer, pair, start_and_count, symbol, symbols, type_name};
pub(super) use building::{append_all, as_column, collapse, enlist, insert};
use hashbrown::HashMap;
use rayforce_syntax::{Builtin, TABLE_FORMS, graph_forms};
pub(super) use storage::delete_stored;
pub(super) use system::{cannot_print, caught};
pub(super) use variables::{check_bindable, delete, is_table};

use super::Session;
use super::callable::Callee;
use super::query::MAKERS;
use super::vm::SPECIAL_FORMS;
use crate::data::Value;
use crate::runtime::{Result, bail};

/// A function that is not in the table of query builtins, or that does more outside a query.
pub(super) struct Native {
    pub(super) name: &'static str,
    arity: RangeInclusive<usize>,
    /// Whether a wrong count of arguments is an `arity` error, and not a `domain` one.
    is_fixed: bool,
    run: fn(&mut Session, &[Value]) -> Result<Value>,
    help: &'static str,
}

const ANY: usize = usize::MAX;

/// Rows of `name arity function help`.
macro_rules! natives {
    ($($name:literal [$least:literal $(to $most:expr)?] $run:expr, $help:literal;)*) => {
        pub(super) static NATIVES: &[super::Native] = &[$(super::Native {
            name: $name,
            arity: $least..=[$least $(, $most)?][[$($most,)? 0].len() - 1],
            is_fixed: [$($most,)? 0].len() == 1,
            run: $run,
            help: $help,
        }),*];
    };
}

use natives;

impl Native {
    #[inline]
    pub(super) fn call(&self, session: &mut Session, args: &[Value]) -> Result<Value> {
        let (name, given) = (self.name, args.len());
        match *self.arity.start() {
            _ if self.arity.contains(&given) => (self.run)(session, args),
            least if self.is_fixed => bail!(
                Arity,
                "`{name}` takes {least} argument{}, not {given}",
                if least == 1 { "" } else { "s" }
            ),
            _ => bail!(Domain, "`{name}` does not take {given} arguments: {}", self.help),
        }
    }
}

fn all_natives() -> impl Iterator<Item = &'static Native> {
    let groups = [
        builtins::NATIVES,
        building::NATIVES,
        embeddings::NATIVES,
        files::NATIVES,
        graphs::NATIVES,
        higher::NATIVES,
        #[cfg(feature = "parquet")]
        parquet::NATIVES,
        search::NATIVES,
        sequences::NATIVES,
        serial::NATIVES,
        sorting::NATIVES,
        storage::NATIVES,
        system::NATIVES,
        tables::NATIVES,
        text::NATIVES,
        variables::NATIVES,
    ];
    groups.into_iter().flatten()
}

/// The function that the language binds to a name.
pub(super) fn named(name: &str) -> Option<Value> {
    static ALL: LazyLock<HashMap<&str, Value>> = LazyLock::new(|| {
        let forms = TABLE_FORMS.iter().copied().chain(graph_forms()).chain(MAKERS.iter().copied());
        let forms = forms.map(|(name, _)| (name, Callee::Form(name)));
        let builtins = Builtin::names().map(|(name, builtin)| (name, Callee::Builtin(builtin)));
        let natives = all_natives().map(|native| (native.name, Callee::Native(native)));
        forms.chain(builtins).chain(natives).map(|(name, callee)| (name, callee.into())).collect()
    });
    ALL.get(name).cloned()
}

/// The name of every function and form of the language, in order.
pub fn names() -> Vec<&'static str> {
    let forms = form_help().map(|(name, _)| name);
    let mut names: Vec<_> = all_natives()
        .map(|native| native.name)
        .chain(Builtin::names().map(|(name, _)| name))
        .chain(forms)
        .collect();
    names.sort_unstable();
    names.dedup();
    names
}

/// One line on a function or form: how it is called, and what it gives.
pub fn help(name: &str) -> Option<&'static str> {
    let native = all_natives().find(|native| native.name == name).map(|native| native.help);
    let form = form_help().find(|(known, _)| *known == name).map(|(_, help)| help);
    native.or(form).or_else(|| Some(Builtin::from_name(name)?.signature().help))
}

fn form_help() -> impl Iterator<Item = (&'static str, &'static str)> {
    SPECIAL_FORMS.iter().chain(QUERY_HELP).chain(MAKERS).copied().chain(graph_forms())
}

const QUERY_HELP: &[(&str, &str)] = &[
    (
        "select",
        "`(select {from: t where: p by: k name: x asc: c desc: c take: n})`: filters, groups, computes, sorts and cuts, in that order.",
    ),
    (
        "update",
        "`(update {from: t name: x where: p by: k})`: t with columns replaced or added; `from: 'name` rebinds it.",
    ),
    ("delete", "`(delete {from: t where: p})`: t without the rows where p holds."),
    (
        "upsert",
        "`(upsert t keys rows)`: t with each row replacing the first of its keys, or appended; keys may be a count of columns.",
    ),
    (
        "window",
        "`(window {from: t part: k order: c frame: f funcs: {name: x}})`: t with functions of each row's frame.",
    ),
    ("pivot", "`(pivot t index 'across 'values f)`: a column of f for each value of across."),
    ("ungroup", "`(ungroup t)`: a row for each item of the list columns."),
    ("union-all", "`(union-all t u ..)`: the rows of all, whose columns must agree."),
    ("alias", "`(alias 'a t)`: t, whose columns a query may also call `a.column`."),
    ("inner-join", "`(inner-join keys l r [{on: p}])`: each pair of rows with equal keys."),
    (
        "left-join",
        "`(left-join keys l r [{on: p}])`: the inner join, and the left rows with no match.",
    ),
    (
        "full-join",
        "`(full-join keys l r [{on: p}])`: the left join, and the right rows with no match.",
    ),
    ("semi-join", "`(semi-join keys l r [{on: p}])`: the left rows with a match."),
    ("anti-join", "`(anti-join keys l r [{on: p}])`: the left rows with no match."),
    ("cross-join", "`(cross-join l r [{on: p}])`: every pair of rows."),
    (
        "asof-join",
        "`(asof-join [k .. time] l r)`: each left row with the latest right row of its keys, or nulls.",
    ),
    (
        "inner-asof-join",
        "`(inner-asof-join [k .. time] l r)`: the as-of join, without the rows that have no match.",
    ),
    (
        "window-join",
        "`(window-join [k .. time] (list lo hi) l r {name: x})`: `window-join1`, from the last right row at or before lo.",
    ),
    (
        "window-join1",
        "`(window-join1 [k .. time] (list lo hi) l r {name: x})`: l with aggregates of the right rows from lo to hi.",
    ),
    (".db.splayed.delete", "`(.db.splayed.delete dir {where: p})`: `delete` on a splayed table."),
    (
        ".db.parted.delete",
        "`(.db.parted.delete root 'name {where: p})`: `delete` on a parted table.",
    ),
    ("scalar", "`(scalar query)`: in a query, the one value of another."),
    ("exists", "`(exists keys query [{on: p}])`: in a query, whether another has a matching row."),
    ("->", "`(-> t step ..)`: each step in turn, written without its table."),
];
