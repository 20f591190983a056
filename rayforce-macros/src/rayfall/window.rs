//! `window` and `pivot`.

use std::cmp::Ordering;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use rayforce_syntax::{Builtin, Class, Frame, Literal, NodeKind, Pivot, Window};
use syn::Result;

use super::column::Source;
use super::expr::{Clause, Names, Operand};
use super::{At, Expansion, Node, borrow, call, literal, placed};
use crate::names::private;

/// Which side of the row an end of a frame is on, if that is known now.
fn side(end: &Node) -> Option<Ordering> {
    let NodeKind::Literal(distance) = &end.kind else { return None };
    match *distance {
        Literal::U8(n) => Some(n.cmp(&0)),
        Literal::I16(n) => Some(n.cmp(&0)),
        Literal::I32(n) | Literal::Time(n) => Some(n.cmp(&0)),
        Literal::I64(n) | Literal::Timespan(n) => Some(n.cmp(&0)),
        Literal::Decimal(decimal) => Some(decimal.units().cmp(&0)),
        Literal::F64(x) => x.partial_cmp(&0.0),
        _ => None,
    }
}

/// Whether each row is sure to be in its own frame.
fn holds_own_row(frame: Frame<'_, At>) -> bool {
    let (Frame::Rows([start, end]) | Frame::Range([start, end])) = frame else { return true };
    start.is_none_or(|start| side(start).is_some_and(Ordering::is_le))
        && end.is_none_or(|end| side(end).is_some_and(Ordering::is_ge))
}

fn option(value: Option<TokenStream>) -> TokenStream {
    match value {
        Some(value) => quote!(::core::option::Option::Some(#value)),
        None => quote!(::core::option::Option::None),
    }
}

impl Expansion {
    pub(super) fn window(&mut self, window: &Window<'_, At>, span: Span) -> Result<Ident> {
        let named: Vec<_> = window.outputs.iter().map(|output| output.name).collect();
        let (source, plan) = (self.enter(window.from, &named, None)?, self.plan());
        for key in &window.partition {
            self.group_key(key, Names::new(&source, Clause::By), &plan)?;
        }
        self.sort(&window.order, &[], Some(&source), &plan)?;
        let frame = self.frame(window, &source, span)?;
        let (clause, mut new) =
            (Clause::Framed { may_be_empty: !holds_own_row(window.frame) }, Vec::new());
        for output in &window.outputs {
            let value = self.scalar(&output.expr, Names::new(&source, clause))?;
            new.push(self.output(output, value, &plan));
        }
        let input = &source.input;
        self.extend(call(span, "window", quote!(&#input, #plan, #frame)), new, window.into, span)
    }

    /// A `Result<WindowFrame>`.
    fn frame(
        &mut self,
        window: &Window<'_, At>,
        source: &Source,
        span: Span,
    ) -> Result<TokenStream> {
        let frame = match window.frame {
            Frame::Whole => quote!(WHOLE),
            Frame::Running => quote!(RUNNING),
            Frame::Last(count) => {
                if side(count).is_some_and(Ordering::is_le) {
                    return self.refuse(count.span, "a frame needs at least 1 row");
                }
                let count = self.rows(count)?;
                return Ok(quote!(::rayforce::WindowFrame::last(#count)));
            }
            Frame::Rows(ends) => {
                let [start, end] = ends.map(|end| end.map(|end| self.rows(end)).transpose());
                let (start, end) = (option(start?), option(end?));
                quote!(Rows(#start, #end))
            }
            Frame::Range(ends) => {
                let [key] = &window.order[..] else {
                    return Err(syn::Error::new(span, "`range:` needs exactly one order key"));
                };
                let key = self.column(source, key.name, key.span)?.local;
                let [start, end] =
                    ends.map(|end| end.map(|end| self.distance(&key, end)).transpose());
                let (start, end) = (option(start?), option(end?));
                return Ok(call(Span::call_site(), "range", quote!(#start, #end)));
            }
        };
        Ok(quote!(::core::result::Result::Ok(::rayforce::WindowFrame::#frame)))
    }

    /// A reference to a literal or a `#value`.
    fn frame_value(&self, node: &Node) -> Result<TokenStream> {
        match &node.kind {
            NodeKind::Literal(atom) => {
                Ok(placed(self.span(node.span), borrow(literal::atom(atom))))
            }
            NodeKind::Host(at) => Ok(borrow(self.host(*at))),
            _ => self.refuse(Self::focus(node), "a frame is made of literals and `#values`"),
        }
    }

    fn rows(&self, count: &Node) -> Result<TokenStream> {
        Ok(call(self.span(count.span), "row_count", self.frame_value(count)?))
    }

    fn distance(&self, key: &Ident, end: &Node) -> Result<TokenStream> {
        let (span, end) = (self.span(end.span), self.frame_value(end)?);
        Ok(call(span, "distance", call(span, "range_end", quote!(&#key, #end))))
    }

    pub(super) fn pivot(&mut self, pivot: &Pivot<'_, At>, span: Span) -> Result<Ident> {
        let source = self.enter(pivot.from, &[], None)?;
        let index = self.written(&pivot.index, "`'shop` or `[shop day]`")?;
        let index =
            index.iter().map(|key| self.key_name(&source, key)).collect::<Result<Vec<_>>>()?;
        let across = self.key_name(&source, self.written(&pivot.across, "`'item`")?)?;
        let values = self.written(&pivot.values, "`'amount`")?;
        let value = self.column(&source, values.text, values.span)?;

        let is_fit = |builtin: &Builtin| {
            builtin.signature().class == Class::Aggregate && builtin.signature().rule.arity() == 1
        };
        let at = Self::focus(pivot.function);
        let Some(function) = pivot.function.as_name().and_then(Builtin::from_name).filter(is_fit)
        else {
            return self.refuse(at, "expected an aggregate of one column, such as `sum`");
        };
        let operands = vec![Operand { value, written: None }];
        let (cell, input) =
            (self.apply(function, self.span(at), operands, false).local, source.input);
        let args = quote!(&#input, &[#(#index),*], #across, #cell.plan());
        let table = self.bind_call(span, "pivot", args);
        let Some(target) = pivot.into else { return Ok(table) };
        let (ty, span) = (self.struct_name(target)?, self.span(target.span));
        let module = private(span);
        Ok(self.bind(quote_spanned!(span=> #module::pivot_into::<#ty>(&#table))))
    }
}
