//! Joins and subqueries.

use proc_macro2::{Ident, Span};
use quote::{format_ident, quote, quote_spanned};
use rayforce_syntax::{Builtin, Join, JoinKind, Keys, Name, Rule, Subquery, WindowJoin};
use syn::Result;

use super::column::Source;
use super::expr::{Clause, Level, Names, Operand, Resolved, Value};
use super::select::Bound;
use super::{At, Expansion, Node, call, placed};
use crate::names::{name_type, private};
use crate::rules::checker;

type Key<'n> = [Name<'n, At>; 2];

/// The locals for the values of one key.
struct KeyValues {
    right: Ident,
    either: Ident,
}

fn column_part(name: &str) -> &str {
    name.rsplit('.').next().unwrap_or(name)
}

impl Expansion {
    fn keys<'k, 'n>(&self, keys: &'k Keys<'n, At>) -> Result<&'k [Key<'n>]> {
        Ok(self.written(keys, "`[a b]` or `{left: right}`")?)
    }

    /// Binds the library's `Matching`.
    fn matching(
        &mut self,
        [left, right]: [&Source; 2],
        keys: &[Key<'_>],
        on: Option<&Resolved<'_>>,
        span: Span,
    ) -> Result<(Ident, Vec<KeyValues>)> {
        let inputs = [&left.input, &right.input];
        let mut matching = self.bind_call(span, "matching", quote!(#(&#inputs),*));
        let mut values = Vec::new();
        for [ours, theirs] in keys {
            let a = self.locate(left, ours.text, ours.span)?;
            let b = self.locate(right, theirs.text, theirs.span)?;
            let (left, right) =
                (self.values(&a, ours.span).local, self.values(&b, theirs.span).local);
            let span = self.span(ours.span);
            let either =
                self.bind_call(span, "join_key", call(span, "two", quote!(#left, #right.clone())));
            values.push(KeyValues { right, either });
            let name = column_part(ours.text);
            let shared = name_type(if name == column_part(theirs.text) { name } else { "" });
            matching = self.bind(quote!(#matching.key::<#shared, _, _, _, _>(#a, #b)));
        }
        if let Some(on) = on {
            let pair = self.bind(quote!(#matching.pair()));
            let pair = self.open(pair, span);
            let condition = self.condition(on, Names::new(&pair, Clause::On))?;
            matching = self.bind(quote!(#matching.on(#condition)));
        }
        Ok((matching, values))
    }

    /// Checks that the last key is a number or a time, and binds its values on the right.
    fn time(&mut self, keys: &[Key<'_>], values: &[KeyValues]) -> Option<Value> {
        let (span, time) = (self.span(keys.last()?[1].span), &values.last()?.right);
        let (module, check) = (private(span), checker(Rule::Delta, span));
        let operand = call(span, "one", quote!(#time.clone()));
        self.bind(quote_spanned!(span=> #module::rules::#check(#operand)));
        Some(Value { local: time.clone(), level: Level::Row })
    }

    pub(super) fn join(&mut self, join: &Join<'_, At>, span: Span) -> Result<Ident> {
        let keys = self.keys(&join.keys)?;
        let merged = keys.iter().filter(|_| join.kind == JoinKind::Full).map(|[key, _]| key.text);
        let merged: Vec<_> = merged.collect();
        let left = self.enter(join.left, &merged, None)?;
        let right = self.enter(join.right, &merged, Some(&left))?;
        let (matching, values) = self.matching([&left, &right], keys, join.on.as_ref(), span)?;
        if let JoinKind::Asof | JoinKind::InnerAsof = join.kind {
            self.time(keys, &values);
        }
        let (method, row) = match join.kind {
            JoinKind::Inner | JoinKind::Cross => ("inner", None),
            JoinKind::Left => ("left", None),
            JoinKind::Full => ("full", Some(self.merged_keys(keys, values)?)),
            JoinKind::Semi => ("semi", None),
            JoinKind::Anti => ("anti", None),
            JoinKind::Asof => ("asof", None),
            JoinKind::InnerAsof => ("inner_asof", None),
        };
        let method = format_ident!("{method}");
        Ok(self.bind(quote!(#matching.#method(#row))))
    }

    /// Binds the row type of a full join's keys, which come from whichever side has the row.
    fn merged_keys(&mut self, keys: &[Key<'_>], values: Vec<KeyValues>) -> Result<Ident> {
        let mut merged: Vec<Bound<'_>> = Vec::new();
        for ([Name { text: name, span: at }, _], KeyValues { either: local, .. }) in
            keys.iter().zip(values)
        {
            if merged.iter().any(|key| key.name == *name) {
                return self.refuse(*at, format!("`{name}` is a key of this full join twice"));
            }
            merged.push(Bound { name, at: *at, value: Value { local, level: Level::Row } });
        }
        self.row(merged)
    }

    pub(super) fn window_join(&mut self, join: &WindowJoin<'_, At>, span: Span) -> Result<Ident> {
        let keys = self.keys(&join.keys)?;
        let bounds = self.written(&join.bounds, "`(list (- ts 00:01:00) ts)`")?;
        let named: Vec<_> = join.outputs.iter().map(|output| output.name).collect();
        let left = self.enter(join.left, &named, None)?;
        let right = self.enter(join.right, &named, None)?;
        let (matching, values) = self.matching([&left, &right], keys, None, span)?;

        let (mut within, mut ends) = (Vec::from_iter(self.time(keys, &values)), Vec::new());
        for bound in bounds {
            let value = self.scalar(bound, Names::new(&left, Clause::Where))?;
            let local = &value.local;
            ends.push(self.bind(quote!(#local.plan())));
            within.push(value);
        }
        let within = within.into_iter().map(|value| Operand { value, written: None }).collect();
        self.apply(Builtin::Within, self.span(Self::focus(bounds[0].node)), within, false);

        let (plan, mut new, prevailing) = (self.plan(), Vec::new(), join.prevailing);
        self.outputs(&join.outputs, Names::new(&right, Clause::JoinOutput), &mut new, &plan)?;
        self.extend(quote!(#matching.window([#(#ends),*], #prevailing, #plan)), new, None, span)
    }

    pub(super) fn subquery(
        &mut self,
        table: &Node,
        asked: &Subquery<'_, At>,
        at: At,
        names: Names<'_>,
    ) -> Result<Value> {
        if let Some(why) = names.clause.narrowness() {
            return self.refuse(at, format!("{why}, so it cannot hold a subquery"));
        }
        let (query, span) = (self.table(table)?, self.span(Self::focus(table)));
        if let Subquery::Exists(keys, on) = asked {
            let (keys, right) =
                (self.keys(keys)?, self.enter_query(&query, span, &[], Some(names.source)));
            let (matching, _) = self.matching([names.source, &right], keys, on.as_ref(), span)?;
            return Ok(Value { local: self.bind(quote!(#matching.exists())), level: Level::Row });
        }
        let item = self.bind_call(span, "scalar", placed(span, quote!(&#query)));
        let Subquery::In(x) = asked else {
            return Ok(Value { local: item, level: Level::Queried });
        };
        let (Value { local: x, level }, span) = (self.scalar(x, names)?, self.span(at));
        let (module, check) = (private(span), checker(Rule::Compare, span));
        let operands = call(span, "two", quote!(#x, #item));
        let args = quote_spanned!(span=> #module::rules::#check(#operands), &#query);
        Ok(Value {
            local: self.bind_call(span, "in_query", args),
            level: level.max(Level::Queried),
        })
    }
}
