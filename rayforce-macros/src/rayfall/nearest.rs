//! The `nearest:` clause, and measures of vectors.

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use rayforce_syntax::{Literal, Measure, Metric, Nearest, NodeKind, Search, resolve};
use syn::Result;

use super::column::Source;
use super::expr::{Clause, Level, Names, Value};
use super::{At, Expansion, Node, borrow, call, variant};

impl Expansion {
    /// A vector that is the same for every row, if the node is one.
    fn whole_vector(&mut self, node: &Node) -> Result<Option<Value>> {
        let number = |item: &Node| match item.kind {
            NodeKind::Literal(Literal::F64(x)) => Ok(x),
            NodeKind::Literal(Literal::I64(n)) => Ok(n as f64),
            _ => self.refuse(item.span, "expected a number"),
        };
        let vector = match &node.kind {
            NodeKind::Host(at) => self.host(*at),
            NodeKind::Vector(items) => {
                let numbers = items.iter().map(number).collect::<Result<Vec<_>>>()?;
                quote!([#(#numbers),*])
            }
            _ => return Ok(None),
        };
        Ok(Some(Value {
            local: self.bind_call(self.span(node.span), "param", borrow(vector)),
            level: Level::Constant,
        }))
    }

    pub(super) fn measure(
        &mut self,
        measure: Measure,
        args: &[Node],
        at: At,
        names: Names<'_>,
    ) -> Result<Value> {
        if args.len() != measure.arity() {
            return self.refuse(
                at,
                format!(
                    "`{}` takes {}",
                    measure.name(),
                    ["one vector", "two vectors"][measure.arity() - 1]
                ),
            );
        }
        let (span, mut locals, mut level) = (self.span(at), Vec::new(), Level::Constant);
        for arg in args {
            let value = match self.whole_vector(arg)? {
                Some(value) => value,
                None => self.scalar(&self.checked(resolve(arg))?, names)?,
            };
            level = level.max(value.level);
            locals.push(value.local);
        }
        let (kind, operands) = (
            variant("Measure", &measure),
            call(span, ["one", "two"][args.len() - 1], quote!(#(#locals),*)),
        );
        let local = match measure {
            Measure::Norm => self.bind_call(span, "norm_of", operands),
            _ => self.bind_call(span, "measure_of", quote!(#kind, #operands)),
        };
        Ok(Value { local, level })
    }

    pub(super) fn nearest(
        &mut self,
        nearest: &Nearest<'_, At>,
        take: Option<&Node>,
        source: &Source,
        plan: &Ident,
    ) -> Result<()> {
        let (at, default) = (Self::focus(nearest.query), Nearest::<At>::COUNT);
        let Some(Value { local: query, .. }) = self.whole_vector(nearest.query)? else {
            return self.refuse(at, "the vector to search for is a `#value`, or is written out");
        };
        let count = take.map_or(Ok(quote!(#default)), |take| self.positive(take))?;
        let (span, searched) = (self.span(at), |span, vectors: Ident| {
            call(span, "searchable", call(span, "two", quote!(#vectors, #query)))
        });
        let step = match &nearest.search {
            Search::Exact(vectors, metric) => {
                let metric = match metric
                    .as_ref()
                    .map(|metric| self.written(metric, "`'l2`"))
                    .transpose()?
                {
                    Some(name) => Metric::from_name(name.text)
                        .map_or_else(|| self.refuse(name.span, Metric::USAGE), Ok)?,
                    None => Metric::default(),
                };
                let vectors = self.scalar(vectors, Names::new(source, Clause::Where))?.local;
                let (vectors, metric) =
                    (self.bind(searched(span, vectors)), variant("Metric", &metric));
                quote!(#plan.exact(&#vectors, #metric, #count);)
            }
            Search::Indexed(index, width) => {
                if !matches!(index.kind, NodeKind::Name(_) | NodeKind::Host(_)) {
                    return self
                        .refuse(Self::focus(index), "expected a variable that holds an index");
                }
                let width = width.map(|width| self.positive(width)).transpose()?.into_iter();
                let (width, held) = (
                    quote!(::core::option::Option::None #(.or(::core::option::Option::Some(#width)))*),
                    self.bind(borrow(self.host(index.span))),
                );
                let vectors = self.bind_call(self.span(index.span), "indexed_vectors", &held);
                let vectors = self.bind(searched(span, vectors));
                quote!(#plan.indexed(&#vectors, #held, #width, #count);)
            }
        };
        self.steps.push(step);
        Ok(())
    }

    fn positive(&mut self, count: &Node) -> Result<TokenStream> {
        match count.kind {
            NodeKind::Literal(Literal::I64(count @ 1..)) => Ok(quote!(#count)),
            NodeKind::Host(at) => Ok(call(self.span(at), "row_count", borrow(self.host(at)))),
            _ => self.refuse(Self::focus(count), "expected a count of at least 1, or a `#value`"),
        }
    }
}
