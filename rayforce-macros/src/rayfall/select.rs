//! `select`, and the clauses that other forms share with it.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use rayforce_syntax::{Clauses, Form, Literal, NodeKind, Order, Output, resolve};
use syn::Result;

use super::column::Source;
use super::expr::{Clause, Level, Names, Resolved, Value};
use super::row::row_type;
use super::{At, Expansion, Node, borrow, call, placed};
use crate::names::{field, hash, private};

/// A key or an output that has been bound.
pub struct Bound<'n> {
    pub name: &'n str,
    pub at: At,
    pub value: Value,
}

impl Expansion {
    pub(super) fn select(&mut self, clauses: &Clauses<'_, At>, span: Span) -> Result<Ident> {
        let is_bare =
            |key: &&Output<'_, At>| matches!(key.expr.form, Form::Name(name) if name == key.name);
        let (bare, computed): (Vec<_>, Vec<_>) = clauses.by.iter().partition(is_bare);
        let others = computed.into_iter().chain(&clauses.outputs).map(|output| output.name);
        let bare = bare.iter().map(|key| key.name);
        let (from, at) = (self.table(clauses.from)?, self.span(Self::focus(clauses.from)));
        let (from, names) = (placed(at, quote!(&#from)), quote!(&[#(#bare),*], &[#(#others),*]));
        let input = self.bind_call(at, "enter_select", quote!(#from, #names));
        let mut source = self.open(input, at);
        let (input, plan, mut take) = (source.input.clone(), self.plan(), clauses.take);
        self.filters(&clauses.filters, &source, &plan)?;
        if let Some(nearest) = &clauses.nearest {
            self.nearest(nearest, take.take(), &source, &plan)?;
            source.is_searched = true;
        }
        let mut bound = Vec::new();
        for key @ &Output { name, span: at, .. } in &clauses.by {
            let names = Names { bound: &bound, ..Names::new(&source, Clause::By) };
            let mention = self.group_key(key, names, &plan)?;
            bound.push(Bound { name, at, value: Value { local: mention, level: Level::Group } });
        }
        let grouped = !clauses.by.is_empty();
        let clause = if grouped { Clause::GroupedOutput } else { Clause::Output };
        self.outputs(&clauses.outputs, Names::new(&source, clause), &mut bound, &plan)?;
        if clauses.outputs.is_empty() {
            self.check_plain_keys(&clauses.by)?;
            bound.clear();
        }

        let has = |level| bound.iter().any(|output| output.value.level == level);
        let keeps_rows = bound.is_empty()
            || (!grouped && !has(Level::Collection) && (has(Level::Row) || !has(Level::Group)));
        self.sort(&clauses.order, &bound, keeps_rows.then_some(&source), &plan)?;
        if let Some(take) = take {
            self.take(take, &plan)?;
        }

        match clauses.into {
            Some(target) => {
                let (span, unfilled) = (self.span(target.span), self.target(target, &bound)?);
                let select = if keeps_rows { "select_filling" } else { "select_exactly" };
                Ok(self.bind_call(span, select, quote!(&#input, #plan, #unfilled)))
            }
            None if bound.is_empty() => {
                Ok(self.bind_call(span, "select_rows", quote!(&#input, #plan)))
            }
            None => {
                let row = self.row(bound)?;
                Ok(self.bind_call(span, "select", quote!(&#input, #plan, #row)))
            }
        }
    }

    /// Binds the library's `Clauses`, with none in it yet.
    pub(super) fn plan(&mut self) -> Ident {
        let (plan, private) = (self.local(), private(Span::call_site()));
        self.steps.push(quote!(let mut #plan = #private::Clauses::default();));
        plan
    }

    pub(super) fn condition(
        &mut self,
        test: &Resolved<'_>,
        names: Names<'_>,
    ) -> Result<TokenStream> {
        let value = self.scalar(test, names)?;
        Ok(self.checked_plan("condition", Self::focus(test.node), value))
    }

    /// `(condition Row test)`, which stands apart from any table.
    pub(super) fn free_condition(&mut self, args: &[Node], at: At) -> Result<Ident> {
        let [row @ Node { kind: NodeKind::Name(_) | NodeKind::Host(_), .. }, test] = args else {
            return self
                .refuse(at, "expected a struct and a test: `(condition Trade (> price 0))`");
        };
        let (span, row) = (self.span(row.span), self.host(row.span));
        let module = private(span);
        let input =
            self.bind(quote_spanned!(span=> #module::local::<#row>(::core::marker::PhantomData)));
        let source = self.open(input.clone(), span);
        let test = self.checked(resolve(test))?;
        let test = self.condition(&test, Names::new(&source, Clause::Where))?;
        Ok(self.bind_call(self.span(at), "condition_of", quote!(&#input, #test)))
    }

    pub(super) fn filters(
        &mut self,
        filters: &[Resolved<'_>],
        source: &Source,
        plan: &Ident,
    ) -> Result<()> {
        for filter in filters {
            let test = self.condition(filter, Names::new(source, Clause::Where))?;
            self.steps.push(quote!(#plan.filter(#test);));
        }
        Ok(())
    }

    /// Adds a key to the plan, and binds a mention of it.
    pub(super) fn group_key(
        &mut self,
        key: &Output<'_, At>,
        names: Names<'_>,
        plan: &Ident,
    ) -> Result<Ident> {
        let (value, name) = (self.scalar(&key.expr, names)?, key.name);
        let local = &value.local;
        let mention = self.bind(quote!(#local.named(#name)));
        let key = self.checked_plan("key", key.span, value);
        self.steps.push(quote!(#plan.by(#name, #key);));
        Ok(mention)
    }

    /// Adds outputs that may name each other to the plan, and to `bound`.
    pub(super) fn outputs<'n>(
        &mut self,
        outputs: &[Output<'n, At>],
        names: Names<'_>,
        bound: &mut Vec<Bound<'n>>,
        plan: &Ident,
    ) -> Result<()> {
        for output in outputs {
            let value = self.expr(&output.expr, Names { bound, ..names })?;
            bound.push(self.output(output, value, plan));
        }
        // Later outputs have seen each row's value, but the result has a list for each group.
        for Bound { at, value, .. } in bound.iter_mut().filter(|_| names.clause.is_grouped()) {
            if value.level == Level::Row {
                value.local = self.bind_call(self.span(*at), "listed", &value.local);
            }
        }
        Ok(())
    }

    pub(super) fn output<'n>(
        &mut self,
        output: &Output<'n, At>,
        value: Value,
        plan: &Ident,
    ) -> Bound<'n> {
        let (name, local) = (output.name, &value.local);
        self.steps.push(quote!(#plan.output(#name, #local.plan());));
        Bound { name, at: output.span, value }
    }

    /// Binds a new row type with these fields.
    pub(super) fn row(&mut self, fields: Vec<Bound<'_>>) -> Result<Ident> {
        let output = |Bound { name, at, value }| {
            Ok((name.to_owned(), field(name, self.span(at))?, value.local))
        };
        let row = row_type(fields.into_iter().map(output).collect::<Result<_>>()?);
        Ok(self.bind(row))
    }

    /// Ends a step that has added the `new` columns to its source's.
    pub(super) fn extend(
        &mut self,
        step: TokenStream,
        new: Vec<Bound<'_>>,
        into: Option<&Node>,
        span: Span,
    ) -> Result<Ident> {
        let Some(target) = into else {
            let row = self.row(new)?;
            return Ok(self.bind_call(span, "extend", quote!(#step, #row)));
        };
        let (unfilled, names) = (self.target(target, &new)?, new.iter().map(|output| output.name));
        let args = quote!(#step, &[#(#names),*], #unfilled);
        Ok(self.bind_call(self.span(target.span), "extend_into", args))
    }

    pub(super) fn sort(
        &mut self,
        order: &[Order<'_, At>],
        bound: &[Bound<'_>],
        source: Option<&Source>,
        plan: &Ident,
    ) -> Result<()> {
        for order in order {
            let (key, descending) = (self.sort_key(order, bound, source)?, order.descending);
            self.steps.push(quote!(#plan.sort(#key, #descending);));
        }
        Ok(())
    }

    /// The plan of a value that passes one of the library's checks.
    fn checked_plan(&self, check: &str, at: At, value: Value) -> TokenStream {
        call(self.span(at), check, call(self.span(at), "one", value.local))
    }

    /// With no outputs the result has the source's type, which has no room for a new column.
    fn check_plain_keys(&self, keys: &[Output<'_, At>]) -> Result<()> {
        let is_plain = |key: &&Output<'_, At>| matches!(key.expr.form, Form::Name(name) if name.rsplit('.').next() == Some(key.name));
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
        source: Option<&Source>,
    ) -> Result<TokenStream> {
        let value = match (bound.iter().find(|output| output.name == name), source) {
            (Some(output), _) => self.mention(output),
            (None, Some(source)) => self.column(source, name, at)?,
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
    fn target(&mut self, target: &Node, outputs: &[Bound<'_>]) -> Result<TokenStream> {
        let at = target.span;
        let (ty, module) = (self.struct_name(target)?, private(self.span(at)));
        let mut unfilled = self.bind(quote_spanned!(self.span(at)=> #module::target::<#ty>()));
        for Bound { name, at, value: Value { local, .. } } in outputs {
            let (span, hash) = (self.span(*at), hash(name));
            let (module, cell) = (private(span), call(span, "cell", quote!(&#local)));
            let assignment =
                quote_spanned!(span=> #module::into_field::<#hash, _, _, _>(&#unfilled, #cell));
            unfilled = self.bind_call(span, "assign", quote!(&#unfilled, #assignment));
        }
        Ok(placed(self.span(at), unfilled))
    }

    pub(super) fn struct_name(&self, target: &Node) -> Result<TokenStream> {
        match target.kind {
            NodeKind::Host(at) => Ok(self.source(at)),
            _ => self.refuse(target.span, "`into:` takes the name of a struct"),
        }
    }
}
