//! Expressions in a query.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use rayforce_syntax::decimal::AnyDecimal;
use rayforce_syntax::{
    Builtin, Class, Form, Literal, Measure, NodeKind, Rule, Subquery, resolve, vector_item,
    vector_literal,
};
use syn::Result;

use super::column::Source;
use super::select::Bound;
use super::{At, Expansion, Node, borrow, call, literal, variant};
use crate::names::{hash, private};
use crate::rules::{checker, null_marker, nullability};

pub type Resolved<'n> = rayforce_syntax::Resolved<'n, At>;

/// The most arguments that the library has an `apply` function for.
const MAX_FUNCTION_ARGS: usize = 12;

/// How often an expression's value changes. A call has the greatest level of its arguments.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Constant,
    /// One value, but from a subquery.
    Queried,
    Group,
    Row,
    Collection,
}

/// A local that holds a typed expression.
pub struct Value {
    pub local: Ident,
    pub level: Level,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Clause {
    Where,
    By,
    Output,
    GroupedOutput,
    /// An output of a window join.
    JoinOutput,
    /// A join's condition.
    On,
    /// A condition or an estimate inside a graph step.
    Hop,
    /// An output of `update` or `window`, whose aggregates cover the row's group or frame.
    Framed {
        may_be_empty: bool,
    },
}

impl Clause {
    /// Whether it has one value for many rows.
    pub fn is_grouped(self) -> bool {
        matches!(self, Clause::GroupedOutput | Clause::JoinOutput)
    }

    /// Why it can look at no other rows, if that is so.
    pub fn narrowness(self) -> Option<&'static str> {
        match self {
            Clause::On => Some("`on:` sees one pair of rows"),
            Clause::Hop => Some("an expression in a graph step sees one edge or node"),
            _ => None,
        }
    }

    fn may_be_empty(self) -> bool {
        !matches!(self, Clause::GroupedOutput | Clause::Framed { may_be_empty: false })
    }
}

/// What the names in an expression can mean.
#[derive(Clone, Copy)]
pub struct Names<'a> {
    pub source: &'a Source,
    pub clause: Clause,
    /// The keys and earlier outputs.
    pub bound: &'a [Bound<'a>],
    /// The aggregate that this is an argument of.
    pub inside: Option<Builtin>,
    /// Whether this is an argument of a running function.
    pub running: bool,
}

impl<'a> Names<'a> {
    /// The source's columns, and no outputs.
    pub fn new(source: &'a Source, clause: Clause) -> Self {
        Names { source, clause, bound: &[], inside: None, running: false }
    }
}

/// An argument, with what was written for it.
pub struct Operand<'r> {
    pub value: Value,
    /// `None` for the result of folding earlier arguments.
    pub written: Option<&'r Resolved<'r>>,
}

impl Expansion {
    pub(super) fn expr(&mut self, expr: &Resolved<'_>, names: Names<'_>) -> Result<Value> {
        let at = Self::focus(expr.node);
        let span = self.span(at);
        match &expr.form {
            Form::Literal(atom) => Ok(self.constant(span, "literal", borrow(literal::atom(atom)))),
            Form::Host(at) => Ok(self.constant(span, "param", borrow(self.host(*at)))),
            Form::Name(name) => self.name(name, at, names),
            // `q.time` is a column of `q`, although `time` is also a suffix.
            Form::Call(suffix, args)
                if let [Resolved { form: Form::Name(base), node }] = &args[..]
                    && std::ptr::eq(*node, expr.node)
                    && self.aliases.iter().any(|alias| alias == base) =>
            {
                self.name(&format!("{base}.{}", suffix.name()), at, names)
            }
            Form::Call(builtin @ (Builtin::In | Builtin::NotIn), args)
                if let [x, Resolved { form: Form::Name(_), node: table }] = &args[..] =>
            {
                let value = self.subquery(table, &Subquery::In(x.clone()), at, names)?;
                Ok(match builtin {
                    Builtin::In => value,
                    _ => self.apply(
                        Builtin::Not,
                        span,
                        vec![Operand { value, written: None }],
                        false,
                    ),
                })
            }
            Form::Subquery(table, asked) => self.subquery(table, asked, at, names),
            Form::Call(builtin, args) => self.builtin(*builtin, args, expr.node, names),
            Form::Cast(to, arg) => {
                let Value { local, level } = self.of_any_scale(arg, names)?;
                let (module, to) = (private(span), literal::rust_type(*to));
                let operand = call(span, "one", local);
                let local = self.bind(quote_spanned!(span=> #module::cast::<#to, _, _>(#operand)));
                Ok(Value { local, level })
            }
            Form::Vector(_) => self.refuse(at, "a vector belongs in `in`, `not-in` or `within`"),
            Form::Other => self.other(expr.node, names),
        }
    }

    /// An expression that can be computed with.
    pub(super) fn scalar(&mut self, expr: &Resolved<'_>, names: Names<'_>) -> Result<Value> {
        let value = self.expr(expr, names)?;
        if value.level == Level::Collection {
            let message = "this gives a list, so it can only be a whole output; \
                           compute with it in a second select";
            return self.refuse(Self::focus(expr.node), message);
        }
        Ok(value)
    }

    /// An operand whose scale does not shape the result, so that a `#value` need not state one.
    fn of_any_scale(&mut self, expr: &Resolved<'_>, names: Names<'_>) -> Result<Value> {
        let Form::Host(at) = expr.form else { return self.scalar(expr, names) };
        Ok(self.constant(
            self.span(Self::focus(expr.node)),
            "param_of_any_scale",
            borrow(self.host(at)),
        ))
    }

    /// What to round to a multiple of, where an integer literal counts digits.
    fn step(&mut self, expr: &Resolved<'_>, names: Names<'_>) -> Result<Value> {
        let Form::Literal(Literal::I64(digits)) = expr.form else {
            return self.scalar(expr, names);
        };
        match AnyDecimal::step(digits) {
            Ok(step) => {
                self.expr(&Resolved { form: Form::Literal(Literal::Decimal(step)), ..*expr }, names)
            }
            Err(message) => self.refuse(Self::focus(expr.node), message),
        }
    }

    fn constant(&mut self, span: Span, function: &str, value: TokenStream) -> Value {
        Value { local: self.bind_call(span, function, value), level: Level::Constant }
    }

    fn name(&mut self, name: &str, at: At, names: Names<'_>) -> Result<Value> {
        match (names.bound.iter().find(|output| output.name == name), names.inside) {
            (_, Some(_)) if names.clause == Clause::GroupedOutput => {}
            (Some(output), Some(_)) if output.value.level == Level::Group => {}
            (Some(output), _) => return Ok(self.mention(output)),
            (None, None) if names.clause.is_grouped() && !names.running => {
                let why = match names.clause {
                    Clause::GroupedOutput => "is not in `by:`",
                    _ => "has many values in a window",
                };
                let message =
                    format!("`{name}` {why}, so it needs an aggregate such as `(first {name})`");
                return self.refuse(at, message);
            }
            (None, _) => {}
        }
        self.column(names.source, name, at)
    }

    pub(super) fn mention(&mut self, Bound { name, value, .. }: &Bound<'_>) -> Value {
        let local = &value.local;
        Value { local: self.bind(quote!(#local.named(#name))), level: value.level }
    }

    fn builtin(
        &mut self,
        builtin: Builtin,
        args: &[Resolved<'_>],
        node: &Node,
        names: Names<'_>,
    ) -> Result<Value> {
        let (at, name, class) = (Self::focus(node), builtin.name(), builtin.signature().class);
        let aggregates = matches!(class, Class::Aggregate | Class::Collection);
        if aggregates && names.inside.is_some() {
            let message = format!("`{name}` is inside another aggregate; aggregate in two selects");
            return self.refuse(at, message);
        } else if aggregates && names.clause == Clause::By {
            return self
                .refuse(at, format!("a key cannot use `{name}`; compute it in an inner select"));
        } else if (aggregates || class == Class::Running)
            && let Some(why) = names.clause.narrowness()
        {
            return self.refuse(at, format!("{why}, so it cannot use `{name}`"));
        } else if class == Class::Variadic && args.len() < 2 {
            return self.refuse(at, format!("`{name}` needs at least two arguments"));
        }
        // A suffix is the last token of its name.
        let last = self.sources[at].last().filter(|_| node.as_name().is_some());
        let span = last.map_or(self.span(at), |suffix| suffix.span());
        let (inside, running) = (aggregates.then_some(builtin), class == Class::Running);
        let inner =
            Names { inside: names.inside.or(inside), running: names.running || running, ..names };
        let mut operands = Vec::new();
        for (position, arg) in args.iter().enumerate() {
            let value = match position == args.len() - 1 {
                true if builtin.ends_with_setting() => self.setting(builtin, arg, inner)?,
                true if builtin.ends_with_step() => self.step(arg, inner)?,
                _ if builtin.ends_with_step() => self.of_any_scale(arg, inner)?,
                _ if matches!(builtin.signature().rule, Rule::Compare | Rule::Between) => {
                    self.of_any_scale(arg, inner)?
                }
                _ => self.scalar(arg, inner)?,
            };
            if builtin.row_count_argument() == Some(position) && value.level != Level::Constant {
                let message = format!("the count of `{name}` is a literal or a `#value`");
                return self.refuse(Self::focus(arg.node), message);
            }
            operands
                .push(Operand { value: self.avoid_traps(builtin, arg, value), written: Some(arg) });
        }

        let mut apply = |operands| self.apply(builtin, span, operands, names.clause.may_be_empty());
        let Value { local, level } = match builtin {
            _ if args.is_empty() => self.constant(span, "count_rows", variant("Builtin", &builtin)),
            Builtin::If => self.branches(span, operands),
            _ if class == Class::Variadic => {
                let first = operands.remove(0);
                let fold =
                    |folded, next| Operand { value: apply(vec![folded, next]), written: None };
                operands.into_iter().fold(first, fold).value
            }
            _ => apply(operands),
        };
        Ok(match class {
            Class::Aggregate => Value { local, level: Level::Group },
            Class::Running => Value { local, level: Level::Row },
            Class::Collection if names.clause.is_grouped() => {
                Value { local: self.bind_call(span, "listed", local), level: Level::Collection }
            }
            Class::Collection => Value { local, level: Level::Collection },
            _ => Value { local, level },
        })
    }

    /// `(if c a c2 b ..)` as nested calls. With no last branch, that branch is 0.
    fn branches(&mut self, span: Span, mut operands: Vec<Operand<'_>>) -> Value {
        if operands.len().is_multiple_of(2) {
            let value = self.constant(span, "literal", quote!(&0_i64));
            operands.push(Operand { value, written: None });
        }
        while operands.len() > 1 {
            let last = operands.split_off(operands.len() - 3);
            operands
                .push(Operand { value: self.apply(Builtin::If, span, last, false), written: None });
        }
        operands.remove(0).value
    }

    pub(super) fn apply(
        &mut self,
        builtin: Builtin,
        span: Span,
        mut operands: Vec<Operand<'_>>,
        may_be_empty: bool,
    ) -> Value {
        let signature = builtin.signature();
        match signature.rule {
            Rule::Compare | Rule::Between | Rule::Extreme | Rule::Fill => {
                self.check_variants(&mut operands);
            }
            Rule::Branch => self.check_variants(&mut operands[1..]),
            _ => {}
        }
        let level = highest(operands.iter().map(|operand| &operand.value));
        let locals = operands.iter().map(|operand| &operand.value.local);
        let operands =
            call(span, ["one", "two", "three"][operands.len() - 1], quote!(#(#locals),*));
        let (module, checker) = (private(span), checker(signature.rule, span));
        let checked = quote_spanned!(span=> #module::rules::#checker(#operands));
        let (nulls, empty) = (null_marker(signature.nulls), nullability(may_be_empty));
        let (module, builtin) = (private(Span::call_site()), variant("Builtin", &builtin));
        let local = self.bind(quote! {
            #module::call::<#module::rules::#nulls, #module::#empty, _, _>(#builtin, #checked)
        });
        Value { local, level }
    }

    /// Checks each text literal against the operand beside it, which may be an enum.
    pub(super) fn check_variants(&mut self, operands: &mut [Operand<'_>]) {
        let is_literal = |operand: &&Operand<'_>| {
            operand.written.is_some_and(|w| matches!(w.form, Form::Literal(_) | Form::Vector(_)))
        };
        let Some(subject) = operands.iter().find(|operand| !is_literal(operand)) else { return };
        let subject = subject.value.local.clone();
        for Operand { value, written } in operands {
            let Some(written) = written else { continue };
            let mut check = |text: &str, at: At| {
                let (span, hash) = (self.span(at), hash(text));
                let module = private(span);
                self.bind(quote_spanned!(span=> #module::variant::<#hash, _, _, _>(&#subject)))
            };
            match &written.form {
                Form::Literal(Literal::Sym(text)) => {
                    let (ty, symbol) = (check(text, written.node.span), &value.local);
                    value.local =
                        self.bind_call(Span::call_site(), "as_variant", quote!(#symbol, #ty));
                }
                Form::Literal(Literal::Str(text)) => drop(check(text, written.node.span)),
                Form::Vector(items) => {
                    for item in *items {
                        if let NodeKind::Name(text)
                        | NodeKind::Literal(Literal::Sym(text) | Literal::Str(text)) = &item.kind
                        {
                            check(text, item.span);
                        }
                    }
                }
                _ => {}
            }
        }
    }

    /// Refuses two things that are well typed, but seldom meant.
    fn avoid_traps(&mut self, builtin: Builtin, arg: &Resolved<'_>, value: Value) -> Value {
        let check = match (builtin, &arg.form) {
            (Builtin::Count, _) => "countable",
            (Builtin::Eq | Builtin::Ne, Form::Host(_)) => "definite",
            _ => return value,
        };
        let span = self.span(Self::focus(arg.node));
        Value { local: self.bind_call(span, check, call(span, "one", value.local)), ..value }
    }

    /// The last argument of a builtin that takes one value for the whole query.
    fn setting(&mut self, builtin: Builtin, arg: &Resolved<'_>, names: Names<'_>) -> Result<Value> {
        let (name, at) = (builtin.name(), Self::focus(arg.node));
        let (span, is_set) = (self.span(at), matches!(builtin, Builtin::In | Builtin::NotIn));
        match &arg.form {
            Form::Host(at) if is_set => {
                Ok(self.constant(span, "param_set", borrow(self.host(*at))))
            }
            Form::Vector(items) if is_set => self.written_set(span, items),
            _ if is_set => self.refuse(
                at,
                format!(
                    "`{name}` searches a vector or a query: `[1 2]`, `#items` or `(select ..)`"
                ),
            ),
            Form::Literal(_) | Form::Host(_) => self.expr(arg, names),
            _ => {
                self.refuse(at, format!("the last argument of `{name}` is a literal or a `#value`"))
            }
        }
    }

    fn written_set(&mut self, span: Span, items: &[Node]) -> Result<Value> {
        let function = if items.iter().any(is_host) { "param_set" } else { "literal_set" };
        Ok(self.constant(span, function, self.vector(span, items)?))
    }

    /// A reference to the items of `[a #b]`.
    pub(super) fn vector(&self, span: Span, items: &[Node]) -> Result<TokenStream> {
        if !items.iter().any(is_host) {
            let (dtype, atoms) = self.checked(vector_literal(items))?;
            return Ok(literal::vector(dtype, &atoms));
        }
        let item = |node| match self.checked(vector_item(node))?.form {
            Form::Literal(atom) => Ok(borrow(literal::atom(&atom))),
            _ => Ok(borrow(self.host(node.span))),
        };
        let items = items.iter().map(item).collect::<Result<Vec<_>>>()?;
        Ok(quote_spanned!(span=> &[#(#items),*]))
    }

    /// A call of a Rust function, or a mistake.
    fn other(&mut self, node: &Node, names: Names<'_>) -> Result<Value> {
        let at = Self::focus(node);
        let args = match (&node.kind, node.as_call()) {
            (NodeKind::Call(items), _)
                if let [Node { kind: NodeKind::Host(_), .. }, args @ ..] = &items[..] =>
            {
                args
            }
            (_, Some((name, args))) if let Some(measure) = Measure::from_name(name) => {
                return self.measure(measure, args, at, names);
            }
            (_, Some(("within", _))) => {
                return self.refuse(
                    at,
                    "`within` needs its bounds written out: `[1 9]` or `[#low #high]`",
                );
            }
            (_, Some(("as", _))) => {
                return self.refuse(at, "`as` needs a quoted type: `(as 'f64 x)`");
            }
            _ if node.is_query() => {
                return self.refuse(at, "a table belongs in `from:`, `in`, `exists` or `scalar`");
            }
            (_, Some((name, _))) => return self.refuse(at, unknown_function(name)),
            _ => return self.refuse(at, "expected a column, a literal, a `#value` or a call"),
        };
        if !(1..=MAX_FUNCTION_ARGS).contains(&args.len()) {
            return self.refuse(
                at,
                format!("a Rust function takes 1 to {MAX_FUNCTION_ARGS} arguments here"),
            );
        }
        let mut values = Vec::new();
        for arg in args {
            values.push(self.scalar(&self.checked(resolve(arg))?, names)?);
        }
        let (function, locals) = (self.host(at), values.iter().map(|value| &value.local));
        let name = match self.sources[at].last() {
            Some(proc_macro2::TokenTree::Ident(name)) => name.to_string(),
            _ => "closure".to_owned(),
        };
        let args = quote!(#name, (#(#locals,)*), #function);
        let local = self.bind_call(self.span(at), &format!("apply{}", values.len()), args);
        Ok(Value { local, level: highest(values.iter()) })
    }
}

fn is_host(node: &Node) -> bool {
    matches!(node.kind, NodeKind::Host(_))
}

fn highest<'v>(values: impl Iterator<Item = &'v Value>) -> Level {
    values.map(|value| value.level).max().unwrap_or(Level::Constant)
}

fn unknown_function(name: &str) -> String {
    let distances = Builtin::names().map(|(known, _)| (strsim::osa_distance(name, known), known));
    match distances.min() {
        Some((distance, known)) if distance <= name.len() / 3 => {
            format!("there is no function `{name}`; did you mean `{known}`?")
        }
        _ => format!("there is no function `{name}`; a Rust function is called as `(#f x)`"),
    }
}
