//! `select`.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use rayforce_syntax::{Clauses, Form, Literal, NodeKind, Order, Output};
use syn::Result;

use super::expr::{Clause, Level, Names, Value};
use super::row::row_type;
use super::{At, Expansion, Node, borrow, call};
use crate::names::{field, hash, private};

/// A key or an output that has been bound.
pub struct Bound<'n> {
    pub name: &'n str,
    pub at: At,
    pub value: Value,
}

impl Expansion {
    pub(super) fn select(&mut self, args: &[Node], at: At) -> Result<Ident> {
        let clauses = self.checked(Clauses::parse(args, at))?;
        let (span, private) = (self.span(at), private(Span::call_site()));
        let input = self.table(clauses.from)?;
        let columns = self.bind_call(span, "columns", quote!(&#input));
        let plan = self.local();
        self.steps.push(quote!(let mut #plan = #private::Clauses::default();));
        let over_source = |clause| Names { columns: &columns, clause, bound: &[], inside: None };

        for filter in &clauses.filters {
            let test = self.scalar(filter, over_source(Clause::Where))?;
            let test = self.checked_plan("condition", Self::focus(filter.node), test);
            self.steps.push(quote!(#plan.filter(#test);));
        }
        let mut bound = Vec::new();
        for Output { name, span: at, expr } in &clauses.by {
            let Value { local, .. } =
                self.scalar(expr, Names { bound: &bound, ..over_source(Clause::By) })?;
            let mention = self.bind(quote!(#local.named(#name)));
            let key = self.checked_plan("key", *at, Value { local, level: Level::Row });
            self.steps.push(quote!(#plan.by(#name, #key);));
            bound.push(Bound {
                name,
                at: *at,
                value: Value { local: mention, level: Level::Group },
            });
        }
        let grouped = !clauses.by.is_empty();
        let clause = if grouped { Clause::GroupedOutput } else { Clause::Output };
        for Output { name, span: at, expr } in &clauses.outputs {
            let value = self.expr(expr, Names { bound: &bound, ..over_source(clause) })?;
            let local = &value.local;
            self.steps.push(quote!(#plan.output(#name, #local.plan());));
            bound.push(Bound { name, at: *at, value });
        }
        if clauses.outputs.is_empty() {
            self.check_plain_keys(&clauses.by)?;
            bound.clear();
        }

        let has = |level| bound.iter().any(|output| output.value.level == level);
        let keeps_rows = bound.is_empty()
            || (!grouped && !has(Level::Collection) && (has(Level::Row) || !has(Level::Group)));
        for order in &clauses.order {
            let key = self.sort_key(order, &bound, keeps_rows.then_some(&columns))?;
            let descending = order.descending;
            self.steps.push(quote!(#plan.sort(#key, #descending);));
        }
        if let Some(take) = clauses.take {
            self.take(take, &plan)?;
        }

        match clauses.into {
            Some(target) => {
                let (span, unfilled) = (self.span(target.span), self.target(target, &bound)?);
                let select = if keeps_rows { "select_filling" } else { "select_exactly" };
                // A call, so that a missing field is reported at the struct's name.
                let unfilled = quote_spanned!(span=> ::core::convert::identity(#unfilled));
                Ok(self.bind_call(span, select, quote!(&#input, #plan, #unfilled)))
            }
            None if bound.is_empty() => {
                Ok(self.bind_call(span, "select_rows", quote!(&#input, #plan)))
            }
            None => {
                let output = |Bound { name, at, value }| {
                    Ok((name.to_owned(), field(name, self.span(at))?, value.local))
                };
                let row = row_type(bound.into_iter().map(output).collect::<Result<_>>()?);
                let row = self.bind(row);
                Ok(self.bind_call(span, "select", quote!(&#input, #plan, #row)))
            }
        }
    }

    /// The plan of a value that passes one of the library's checks.
    fn checked_plan(&self, check: &str, at: At, value: Value) -> TokenStream {
        call(self.span(at), check, call(self.span(at), "one", value.local))
    }

    /// With no outputs the result has the source's type, which has no room for a new column.
    fn check_plain_keys(&self, keys: &[Output<'_, At>]) -> Result<()> {
        let is_plain =
            |key: &&Output<'_, At>| matches!(key.expr.form, Form::Name(name) if name == key.name);
        match keys.iter().find(|key| !is_plain(key)) {
            Some(key) => {
                self.refuse(key.span, "a computed key needs an output, such as `n: (count)`")
            }
            None => Ok(()),
        }
    }

    fn sort_key(
        &mut self,
        &Order { name, span: at, .. }: &Order<'_, At>,
        bound: &[Bound<'_>],
        columns: Option<&Ident>,
    ) -> Result<TokenStream> {
        let value = match (bound.iter().find(|output| output.name == name), columns) {
            (Some(output), _) => self.mention(output),
            (None, Some(columns)) => self.column(columns, name, at)?,
            (None, None) => {
                let known: Vec<_> = bound.iter().map(|output| output.name).collect();
                let known = known.join("`, `");
                return self
                    .refuse(at, format!("the result has no `{name}` to sort by, only `{known}`"));
            }
        };
        Ok(self.checked_plan("key", at, value))
    }

    fn take(&mut self, take: &Node, plan: &Ident) -> Result<()> {
        let count = |node: &Node, least: i64| match node.kind {
            NodeKind::Literal(Literal::I64(n)) if n >= least => Ok(quote!(#n)),
            NodeKind::Literal(Literal::I64(_)) => {
                self.refuse(node.span, "`take: [start count]` cannot be negative")
            }
            NodeKind::Host(at) => Ok(call(self.span(at), "row_count", borrow(self.host(at)))),
            _ => self.refuse(node.span, "`take:` needs an integer, `#n` or `[start count]`"),
        };
        let step = match &take.kind {
            NodeKind::Vector(pair) => {
                let (start, count) = (count(&pair[0], 0)?, count(&pair[1], 0)?);
                quote!(#plan.take_range(#start, #count);)
            }
            _ => count(take, i64::MIN).map(|count| quote!(#plan.take(#count);))?,
        };
        self.steps.push(step);
        Ok(())
    }

    /// Binds the struct of `into:`, with its fields for these outputs struck off.
    fn target(&mut self, target: &Node, outputs: &[Bound<'_>]) -> Result<Ident> {
        let NodeKind::Host(at) = target.kind else {
            return self.refuse(target.span, "`into:` takes the name of a struct");
        };
        let (ty, module) = (self.source(at), private(self.span(at)));
        let mut unfilled = self.bind(quote_spanned!(self.span(at)=> #module::target::<#ty>()));
        for Bound { name, at, value: Value { local, .. } } in outputs {
            let (span, hash) = (self.span(*at), hash(name));
            let (module, cell) = (private(span), call(span, "cell", quote!(&#local)));
            let assignment =
                quote_spanned!(span=> #module::field::<#hash, _, _, _>(&#unfilled, #cell));
            unfilled = self.bind_call(span, "assign", quote!(&#unfilled, #assignment));
        }
        Ok(unfilled)
    }
}
