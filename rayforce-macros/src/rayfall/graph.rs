//! Traversals, patterns and graph algorithms.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use rayforce_syntax::{
    Algorithm, Argument, Direction, Edges, Form, Gives, GraphForm, Link, Literal, Name, NodeKind,
    Takes, Walk, resolve,
};
use syn::Result;

use super::column::{Source, alias_type};
use super::expr::{Clause, Level, Names, Operand, Resolved, Value};
use super::select::Bound;
use super::{At, Expansion, Node, borrow, call, literal, placed, variant};
use crate::names::{name_type, private};

/// The locals for the library's `Way`, and for the row types of its edges and nodes.
struct Way {
    way: Ident,
    edge: Ident,
    near: Ident,
    far: Ident,
}

/// A standard column, and the type of the nodes that it would have keys of.
type Standard<'a> = (&'a str, Gives, &'a Ident);

impl Expansion {
    pub(super) fn graph_form(&mut self, form: &GraphForm<'_, At>, at: At) -> Result<Ident> {
        match form {
            GraphForm::Walk { walk, edges, from, column, depths, direction, filters } => {
                let way = self.way(edges, direction, walk.has_depths())?;
                let start = self.start(&way, from, column.as_ref())?;
                let depths = depths.iter().map(|depth| self.argument(Takes::Integer, depth, &way));
                let depths = depths.collect::<Result<Vec<_>>>()?;
                let filters = self.hop_conditions(*walk, filters, &way, at)?;
                let (rows, way) = (self.walk_rows(*walk, &way, at)?, way.way);
                let (walk, lists) = (variant("Walk", walk), [list(&depths), list(&filters)]);
                let args = quote!(#walk, #way, #start, [#(#lists),*], #rows);
                Ok(self.bind_call(self.span(at), "walk", args))
            }
            GraphForm::Algorithm(algorithm, edges, args) => {
                self.algorithm(*algorithm, edges, args, at)
            }
            GraphForm::Match(links) => self.pattern(links, at),
        }
    }

    /// Binds the `Graph` that a whole `(.graph.where g condition)` gives.
    pub(super) fn view(&mut self, node: &Node) -> Result<Ident> {
        let edges = self.checked(Edges::parse(node))?;
        let way = self.way(&edges, &Argument::Written(Direction::Out), false)?.way;
        Ok(self.bind(quote!(#way.into_graph())))
    }

    /// `repeats` says that the edges are followed more than once.
    fn way(
        &mut self,
        &Edges { graph, ref filters }: &Edges<'_, At>,
        direction: &Argument<'_, At, Direction>,
        repeats: bool,
    ) -> Result<Way> {
        let (at, direction) = (Self::focus(graph), *self.written(direction, "`0`, `1` or `2`")?);
        if !matches!(graph.kind, NodeKind::Name(_) | NodeKind::Host(_)) {
            return self.refuse(at, "expected a graph, or `(.graph.where graph condition)`");
        }
        let span = self.span(at);
        let mut way = self.bind_call(span, "graph", borrow(self.host(at)));
        if repeats || direction == Direction::Both {
            self.bind_call(span, "within", placed(span, quote!(&#way)));
        }
        let [edge, near, far] = [0, 1, 2].map(|position| {
            let position = syn::Index::from(position);
            self.bind(quote!(#way.rows().#position))
        });
        for filter in filters {
            let source = self.local_source(&edge, span);
            let condition = self.condition(filter, Names::new(&source, Clause::Hop))?;
            way = self.bind(quote!(#way.filter(#condition)));
        }
        Ok(match direction {
            Direction::Out => Way { way, edge, near, far },
            Direction::In => {
                Way { way: self.bind(quote!(#way.backward())), edge, near: far, far: near }
            }
            Direction::Both => Way { way: self.bind(quote!(#way.both_ways())), edge, near, far },
        })
    }

    fn local_source(&mut self, rows: &Ident, span: Span) -> Source {
        let input = self.bind_call(span, "local", rows);
        self.open(input, span)
    }

    fn beside(&mut self, first: &Ident, second: &Ident) -> Ident {
        self.bind_call(Span::call_site(), "beside", quote!(#first, #second))
    }

    /// Binds the row type whose columns are those of `rows`, as `alias.column`.
    fn dotted(&mut self, alias: &str, rows: &Ident) -> Ident {
        let (private, name, text) =
            (private(Span::call_site()), alias_type(alias), format!("{alias}."));
        self.bind(quote!({
            pub enum Prefix {}

            impl #private::Prefix for Prefix {
                type Name = #name;
                const TEXT: &'static str = #text;
            }

            #private::dotted::<Prefix, _>(#rows)
        }))
    }

    /// Binds the row type with the columns of `rows`, and those of `other` under each of the `roles`.
    fn with_roles(&mut self, rows: &Ident, roles: &[&str], other: &Ident) -> Ident {
        roles.iter().fold(rows.clone(), |rows, role| {
            let dotted = self.dotted(role, other);
            self.beside(&rows, &dotted)
        })
    }

    /// Binds the library's `Start`, with its node and its key checked.
    fn start(
        &mut self,
        Way { way, near, .. }: &Way,
        from: &Node,
        column: Option<&Argument<'_, At, Name<'_, At>>>,
    ) -> Result<Ident> {
        let mut span = self.span(Self::focus(from));
        let start = match column {
            Some(column) => {
                let column = self.written(column, "`'buyer`")?;
                let source = self.enter(from, &[], None)?;
                let (key, input) = (self.locate(&source, column.text, column.span)?, source.input);
                span = self.span(column.span);
                self.bind_call(span, "start_at", quote!(&#input, #key, #near))
            }
            None => {
                self.check_key_variants(from, near)?;
                let rows = placed(span, borrow(self.seeds(from, span)?));
                let start = self.bind_call(span, "start", quote!(#rows, #near));
                self.bind_call(
                    span,
                    "follow",
                    call(span, "against", quote!(#start, &#way.leaving())),
                )
            }
        };
        Ok(self.bind_call(span, "keyed", placed(span, start)))
    }

    /// Checks keys that are written as text against the nodes' key, which may be an enum.
    fn check_key_variants(&mut self, keys: &Node, nodes: &Ident) -> Result<()> {
        if let NodeKind::Literal(Literal::Sym(_) | Literal::Str(_)) | NodeKind::Vector(_) =
            keys.kind
        {
            let (private, keys) = (private(Span::call_site()), self.checked(resolve(keys))?);
            let mut operand = |value, written| Operand {
                value: Value { local: self.bind(value), level: Level::Constant },
                written,
            };
            let key = operand(quote!(#private::gives_key(#nodes)), None);
            let text = operand(quote!(#private::gives::<::rayforce::Sym>()), Some(&keys));
            self.check_variants(&mut [key, text]);
        }
        Ok(())
    }

    /// A `Query` of the keys or rows that a traversal starts from.
    fn seeds(&mut self, from: &Node, span: Span) -> Result<TokenStream> {
        let seed = match &from.kind {
            NodeKind::Literal(key) => borrow(literal::atom(key)),
            NodeKind::Vector(keys) => self.vector(span, keys)?,
            NodeKind::Host(at) => borrow(self.host(*at)),
            _ => return self.table(from).map(|rows| quote!(#rows)),
        };
        let rows = self.bind_call(span, "seed", placed(span, seed));
        Ok(quote!(#rows))
    }

    fn hop_conditions(
        &mut self,
        walk: Walk,
        filters: &[Resolved<'_>],
        Way { edge, far, .. }: &Way,
        at: At,
    ) -> Result<Vec<Ident>> {
        if filters.is_empty() {
            return Ok(Vec::new());
        }
        let roles: &[&str] = match walk {
            Walk::Paths | Walk::Rings => &["_edge", "_prev", "_first"],
            _ => &["_edge"],
        };
        let rows = self.with_roles(far, roles, edge);
        let source = self.local_source(&rows, self.span(at));
        let condition = |filter| {
            let condition = self.condition(filter, Names::new(&source, Clause::Hop))?;
            Ok(self.bind(condition))
        };
        filters.iter().map(condition).collect()
    }

    /// Binds the plan of an argument that is not the graph.
    fn argument(&mut self, takes: Takes, node: &Node, way: &Way) -> Result<Ident> {
        let (at, expr, nodes) = (Self::focus(node), self.checked(resolve(node))?, &way.near);
        let span = self.span(at);
        let value = match (takes, &expr.form) {
            (Takes::Estimate, _) => {
                let rows = self.with_roles(nodes, &["_goal"], nodes);
                let source = self.local_source(&rows, span);
                self.scalar(&expr, Names::new(&source, Clause::Hop))?.local
            }
            (_, Form::Literal(atom)) => {
                self.bind_call(span, "literal", borrow(literal::atom(atom)))
            }
            (_, Form::Host(at)) => self.bind_call(span, "param", borrow(self.host(*at))),
            _ => return self.refuse(at, "this argument is a literal or a `#value`"),
        };
        let may_be_null = matches!(takes, Takes::NodeOrNull | Takes::Estimate);
        let setting = if may_be_null { "setting_or_null" } else { "setting" };
        let setting = call(span, setting, call(span, "one", value));
        Ok(match takes {
            Takes::Node | Takes::NodeOrNull => {
                self.check_key_variants(node, nodes)?;
                self.bind_call(span, "node", call(span, "against", quote!(#setting, &#nodes)))
            }
            Takes::Integer => self.bind_call(span, "integer", setting),
            Takes::Number | Takes::Estimate => self.bind_call(span, "number", setting),
        })
    }

    /// Binds a new row type with these columns, each of which has its errors at a token.
    fn standard_row(&mut self, columns: Vec<(Standard<'_>, At)>) -> Result<Ident> {
        let private = private(Span::call_site());
        let fields = columns.into_iter().map(|((name, gives, nodes), at)| {
            let local = self.bind(match gives {
                Gives::Node => quote!(#private::gives_key(#nodes)),
                Gives::NodeOrNull => quote!(#private::gives_key_or_null(#nodes)),
                Gives::Integer => quote!(#private::gives::<::core::primitive::i64>()),
                Gives::Number => quote!(#private::gives::<::core::primitive::f64>()),
            });
            Bound { name, at, value: Value { local, level: Level::Row } }
        });
        let fields = fields.collect();
        self.row(fields)
    }

    /// Binds the standard columns' row type, and the node that they are at: `_node`, or else the last.
    fn standard(&mut self, columns: Vec<Standard<'_>>, at: At) -> Result<(Ident, TokenStream)> {
        let keys = columns.iter().filter(|(_, gives, _)| *gives == Gives::Node);
        let module = private(self.span(at));
        let here = keys.max_by_key(|(name, ..)| *name == "_node").map_or(
            quote!(::core::marker::PhantomData::<#module::Missing>),
            |(name, _, nodes)| {
                let name = name_type(name);
                quote_spanned!(self.span(at)=> #module::here::<#name, _>(#nodes))
            },
        );
        Ok((self.standard_row(columns.into_iter().map(|column| (column, at)).collect())?, here))
    }

    /// The row type of a traversal's own columns, and the node that it ends at.
    fn walk_rows(&mut self, walk: Walk, way: &Way, at: At) -> Result<TokenStream> {
        let reached = if walk == Walk::At { &way.near } else { &way.far };
        let columns = walk.columns().iter().map(|&name| match name {
            "_src" | "_start" => (name, Gives::Node, &way.near),
            "_dst" | "_end" | "_node" => (name, Gives::Node, reached),
            _ => (name, Gives::Integer, reached),
        });
        let (standard, here) = self.standard(columns.collect(), at)?;
        let rows = self.beside(&standard, reached);
        let roles: &[&str] = if let Walk::At | Walk::Reach = walk { &[] } else { &["_edge"] };
        let rows = self.with_roles(&rows, roles, &way.edge);
        Ok(quote!((#rows, #here)))
    }

    fn algorithm(
        &mut self,
        algorithm: Algorithm,
        edges: &Edges<'_, At>,
        args: &[Node],
        at: At,
    ) -> Result<Ident> {
        let signature = algorithm.signature();
        let way = self.way(edges, &Argument::Written(Direction::Out), true)?;
        let Way { way: graph, near: nodes, .. } = &way;
        if signature.is_weighted {
            let span = self.span(Self::focus(edges.graph));
            self.bind_call(span, "weighted", placed(span, quote!(&#graph)));
        }
        let args = signature.takes.iter().zip(args);
        let args = args.map(|(&takes, arg)| self.argument(takes, arg, &way));
        let args = list(&args.collect::<Result<Vec<_>>>()?);
        let columns = signature.gives.iter().map(|&(name, gives)| (name, gives, nodes));
        let (mut rows, here) = self.standard(columns.collect(), at)?;
        if signature.gives.iter().any(|(name, _)| *name == "_node") {
            rows = self.beside(&rows, nodes);
        }
        let algorithm = variant("Algorithm", &algorithm);
        let args = quote!(#algorithm, #graph, #args, (#rows, #here));
        Ok(self.bind_call(self.span(at), "algorithm", args))
    }

    fn pattern(&mut self, links: &[Link<'_, At>], at: At) -> Result<Ident> {
        let (mut variables, mut bound) = (Vec::<(Name<'_, At>, Ident)>::new(), Vec::new());
        for Link { edges, ends, direction } in links {
            let Way { way, near, far, .. } = self.way(edges, direction, false)?;
            for (end, nodes) in ends.iter().zip([near, far]) {
                let span = self.span(end.span);
                match variables.iter().find(|(known, _)| known.text == end.text) {
                    Some((_, earlier)) => {
                        let both = call(span, "beside", quote!(#nodes, #earlier));
                        self.bind_call(span, "rebind", both);
                    }
                    None => variables.push((*end, nodes)),
                }
            }
            let [from, to] = ends.map(|end| end.text);
            bound.push(self.bind(quote!(#way.link(#from, #to))));
        }
        let private = private(Span::call_site());
        let mut all = self.bind(quote!(::core::marker::PhantomData::<#private::NoColumns>));
        for (variable, nodes) in &variables {
            self.declare_alias(variable)?;
            all = self.with_roles(&all, &[variable.text], nodes);
        }
        let keys = variables.iter().map(|(it, nodes)| ((it.text, Gives::Node, nodes), it.span));
        let (keys, links) = (self.standard_row(keys.collect())?, list(&bound));
        Ok(self.bind_call(self.span(at), "pattern", quote!(#links, (#keys, #all))))
    }
}

fn list(locals: &[Ident]) -> TokenStream {
    quote!(::std::vec![#(#locals),*])
}
