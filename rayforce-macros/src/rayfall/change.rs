//! `update`, `delete`, and the forms that add rows.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use rayforce_syntax::{Argument, Delete, Name, Output, Update};
use syn::Result;

use super::expr::{Clause, Level, Names, Operand, Value};
use super::{At, Expansion, Node, call};
use crate::names::{name_type, private};

impl Expansion {
    pub(super) fn update(&mut self, update: &Update<'_, At>, at: At) -> Result<Ident> {
        if update.assignments.is_empty() {
            return self.refuse(at, "`update` needs a column to set, as in `qty: (* qty 2)`");
        }
        let named: Vec<_> = update.assignments.iter().map(|output| output.name).collect();
        let (source, plan) = (self.enter(update.from, &named, None)?, self.plan());
        self.filters(&update.filters, &source, &plan)?;
        for key in &update.by {
            self.group_key(key, Names::new(&source, Clause::By), &plan)?;
        }
        let (names, mut new) =
            (Names::new(&source, Clause::Framed { may_be_empty: false }), Vec::new());
        for assignment in &update.assignments {
            let value = match self.scalar(&assignment.expr, names)? {
                value if !update.filters.is_empty() => {
                    self.fitted("replacing_some", assignment, value, names)
                }
                value if value.level == Level::Constant => {
                    self.fitted("replacing_all", assignment, value, names)
                }
                value => value,
            };
            new.push(self.output(assignment, value, &plan));
        }
        let (span, input) = (self.span(at), &source.input);
        self.extend(call(span, "update", quote!(&#input, #plan)), new, update.into, span)
    }

    /// A value that takes the type of the column it goes into.
    fn fitted(
        &mut self,
        function: &str,
        assignment: &Output<'_, At>,
        value: Value,
        names: Names<'_>,
    ) -> Value {
        let (span, level, input) = (self.span(assignment.span), value.level, &names.source.input);
        let (module, name) = (private(span), name_type(assignment.name));
        let local = self.bind(quote_spanned!(span=> #module::previous::<#name, _>(&#input)));
        let mut operands = [
            Operand { value, written: Some(&assignment.expr) },
            Operand { value: Value { local, level }, written: None },
        ];
        self.check_variants(&mut operands);
        let locals = operands.map(|operand| operand.value.local);
        Value {
            local: self.bind_call(span, function, call(span, "two", quote!(#(#locals),*))),
            level,
        }
    }

    pub(super) fn delete(&mut self, delete: &Delete<'_, At>, span: Span) -> Result<Ident> {
        let (source, plan) = (self.enter(delete.from, &[], None)?, self.plan());
        self.filters(&delete.filters, &source, &plan)?;
        let input = source.input;
        Ok(self.bind_call(span, "delete", quote!(&#input, #plan)))
    }

    /// The library's `Addition`, and where its errors point.
    fn addition(&mut self, table: &Ident, rows: &Node) -> Result<(Span, TokenStream)> {
        let (span, rows) = (self.span(Self::focus(rows)), self.table(rows)?);
        Ok((span, call(span, "addition", quote!(&#table, &#rows))))
    }

    /// `insert` or `union-all`.
    pub(super) fn append<'n>(
        &mut self,
        function: &str,
        first: &Node,
        others: impl IntoIterator<Item = &'n Node>,
    ) -> Result<Ident> {
        let mut table = self.table(first)?;
        for rows in others {
            let (span, addition) = self.addition(&table, rows)?;
            table = self.bind_call(span, function, addition);
        }
        Ok(table)
    }

    pub(super) fn upsert(
        &mut self,
        table: &Node,
        keys: &Argument<'_, At, Vec<Name<'_, At>>>,
        rows: &Node,
        span: Span,
    ) -> Result<Ident> {
        let (table, keys) = (self.table(table)?, self.written(keys, "`'id` or `[a b]`")?);
        if keys.is_empty() {
            return Err(syn::Error::new(span, "`upsert` needs a key"));
        }
        let source = self.enter_query(&table, span, &[], None);
        let keys =
            keys.iter().map(|key| self.key_name(&source, key)).collect::<Result<Vec<_>>>()?;
        let (span, addition) = self.addition(&table, rows)?;
        Ok(self.bind_call(span, "upsert", quote!(#addition, &[#(#keys),*])))
    }
}
