//! The impls that type each combination of `DataType`s.
//!
//! One generic impl serves the decimals of every scale. Where its result depends on the scales, it
//! looks that up in a table of impls, which the rules that scale alike share.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use rayforce_syntax::decimal::MAX_SCALE;
use rayforce_syntax::{Advice, Class, DataType, Signature, can_assign, can_cast};

use crate::names;
use crate::rules::operand_types;

/// The type of a result, and the advice that refuses it after all.
type Outcome = Option<(DataType, Option<Advice>)>;

/// The outcome for each combination of the scales of some decimals.
type Table = Vec<(Vec<u8>, Outcome)>;

#[derive(Default)]
pub struct Kinds {
    items: TokenStream,
    tables: Vec<Table>,
}

pub fn tuples<T: Copy>(items: &[T], len: usize) -> Vec<Vec<T>> {
    (0..len).fold(vec![Vec::new()], |shorter, _| {
        let extend = |start: Vec<T>| items.iter().map(move |&item| [&start[..], &[item]].concat());
        shorter.into_iter().flat_map(extend).collect()
    })
}

/// The type that stands for some advice, or for none.
pub fn verdict(advice: Option<Advice>) -> Ident {
    format_ident!("{}", advice.map_or("Sound".to_owned(), |advice| format!("{advice:?}")))
}

/// One list type stands for all, and so does one decimal.
fn all_kinds() -> Vec<DataType> {
    let others = [DataType::Decimal(0), DataType::Null, DataType::I64.list()];
    DataType::ATOMS.into_iter().chain(others).collect()
}

fn kind(dtype: DataType) -> TokenStream {
    names::kind(dtype, &quote!(crate))
}

fn outcome_items((out, advice): (DataType, Option<Advice>)) -> TokenStream {
    let (out, verdict) = (kind(out), verdict(advice));
    quote!(type Out = #out; type Verdict = super::#verdict;)
}

fn tabulate(args: &[DataType], typing: &dyn Fn(&[DataType]) -> Outcome) -> Table {
    let decimals = args.iter().filter(|arg| arg.is_decimal()).count();
    let entry = |scales: Vec<u8>| {
        let (mut args, types) = (args.to_vec(), scales.iter().map(|&s| DataType::Decimal(s)));
        args.iter_mut().filter(|arg| arg.is_decimal()).zip(types).for_each(|(arg, to)| *arg = to);
        (scales, typing(&args))
    };
    tuples(&Vec::from_iter(0..=MAX_SCALE), decimals).into_iter().map(entry).collect()
}

/// Leaves out the scales that make no difference, since rustc is slow with thousands of impls.
fn without_idle_scales(mut table: Table, scales: &[Ident]) -> (Table, Vec<Ident>) {
    let mut used = scales.to_vec();
    for position in (0..scales.len()).rev() {
        let at = |scale: u8| table.iter().filter(move |(scales, _)| scales[position] == scale);
        let outcomes = |scale: u8| at(scale).map(|(_, outcome)| outcome);
        if (1..=MAX_SCALE).all(|scale| outcomes(scale).eq(outcomes(0))) {
            table = at(0).cloned().collect();
            table.iter_mut().for_each(|(scales, _)| _ = scales.remove(position));
            used.remove(position);
        }
    }
    (table, used)
}

impl Kinds {
    /// Adds a rule's trait, and gives the advice that it may have.
    pub fn add_rule(&mut self, &Signature { rule, class, .. }: &Signature) -> Vec<Advice> {
        let name = format_ident!("{}", format!("{rule:?}"));
        self.add_trait(&name, &operand_types(rule)[1..], &|args| match rule.result(args) {
            // A collection is typed by its items until it is known to be under `by:`.
            Some(DataType::List(item)) if class == Class::Collection => Some((*item, None)),
            Some(whole) => Some((whole, None)),
            // The build fails, but this type keeps the rest of the query from adding errors.
            None => Advice::of(rule, args).map(|advice| {
                let whole = |&arg: &DataType| if arg.is_decimal() { DataType::I64 } else { arg };
                let on_integers = rule.result(&args.iter().map(whole).collect::<Vec<_>>());
                (on_integers.unwrap_or(DataType::F64), Some(advice))
            }),
        })
    }

    fn add_trait(
        &mut self,
        name: &Ident,
        others: &[Ident],
        typing: &dyn Fn(&[DataType]) -> Outcome,
    ) -> Vec<Advice> {
        self.items.extend(quote!(pub trait #name<#(#others),*> { type Out; type Verdict; }));
        let mut given = Vec::new();
        for args in tuples(&all_kinds(), 1 + others.len()) {
            let Some(outcome) = typing(&args) else { continue };
            let table = tabulate(&args, typing);
            given.extend(table.iter().filter_map(|(_, outcome)| outcome.as_ref()?.1));
            let (mut scales, mut types) = (Vec::new(), Vec::new());
            for arg in args {
                let scale = format_ident!("S{}", scales.len());
                types.push(if arg.is_decimal() {
                    quote!(crate::Decimal<#scale>)
                } else {
                    kind(arg)
                });
                scales.extend(arg.is_decimal().then_some(scale));
            }
            let (bound, items) = match table.iter().all(|(_, other)| *other == Some(outcome)) {
                true => (quote!(), outcome_items(outcome)),
                false => {
                    let (table, scales) = without_idle_scales(table, &scales);
                    let table = self.table(table);
                    let entry = quote!(<() as #table<#(#scales),*>>);
                    let items = quote!(type Out = #entry::Out; type Verdict = #entry::Verdict;);
                    (quote!(where (): #table<#(#scales),*>), items)
                }
            };
            let (first, rest) = (&types[0], &types[1..]);
            self.items.extend(quote! {
                impl<#(const #scales: u8),*> #name<#(#rest),*> for #first #bound { #items }
            });
        }
        Advice::ALL.into_iter().filter(|advice| given.contains(advice)).collect()
    }

    /// The trait that holds a table.
    fn table(&mut self, table: Table) -> Ident {
        let known = self.tables.iter().position(|known| *known == table);
        let name = format_ident!("ByScale{}", known.unwrap_or(self.tables.len()));
        if known.is_none() {
            let params = (0..table[0].0.len()).map(|position| format_ident!("S{position}"));
            let impls = table.iter().filter_map(|(scales, outcome)| {
                let items = outcome_items((*outcome)?);
                Some(quote!(impl #name<#(#scales),*> for () { #items }))
            });
            self.items.extend(quote! {
                pub trait #name<#(const #params: u8),*> { type Out; type Verdict; }
                #(#impls)*
            });
            self.tables.push(table);
        }
        name
    }

    /// The traits of the rules so far, and those of casts, assignments and sameness.
    pub fn finish(mut self) -> TokenStream {
        let mut of_pairs = |name: &str, typing: fn(DataType, DataType) -> Option<DataType>| {
            let (name, other) = (format_ident!("{name}"), format_ident!("B"));
            self.add_trait(&name, &[other], &|pair| Some((typing(pair[0], pair[1])?, None)));
        };
        of_pairs("CastsTo", |from, to| can_cast(from, to).then_some(DataType::Null));
        // A column that an update adds was null before, and takes the type of its value.
        of_pairs("GoesInto", |new, old| match old {
            DataType::Null => Some(new),
            _ => can_assign(new, old).then_some(old),
        });
        of_pairs("Equals", |a, b| Some(if a == b { DataType::B8 } else { DataType::Null }));
        self.items
    }
}
