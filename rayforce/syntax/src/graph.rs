//! The arguments of traversals, patterns and graph algorithms.

use crate::error::refuse;
use crate::forms::{column, name};
use crate::{
    Algorithm, Argument, Literal, Name, Node, NodeKind, Resolved, Span, SyntaxError, resolve,
};

/// Which way edges are followed. Rayfall writes these as 0, 1 and 2.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// From their sources.
    Out,
    /// From their destinations.
    In,
    /// Out, and then in. A self-loop is followed once.
    Both,
}

impl Direction {
    /// What to say of a number that is no direction.
    pub const USAGE: &str = "a direction is 0 (out), 1 (in) or 2 (both)";

    /// The one that leads back.
    pub fn reversed(self) -> Direction {
        [Direction::In, Direction::Out, Direction::Both][self as usize]
    }

    /// The direction that a number stands for.
    pub fn from_number(number: i64) -> Option<Direction> {
        [Direction::Out, Direction::In, Direction::Both].get(usize::try_from(number).ok()?).copied()
    }
}

/// A step from each of some nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Walk {
    /// To the node that a column names.
    At,
    /// Along each edge.
    Expand,
    /// To each node within some hops.
    Reach,
    /// Along each path that repeats no node.
    Paths,
    /// Along each such path back to its start.
    Rings,
}

impl Walk {
    /// Each, with its name in Rayfall.
    pub const ALL: [(&str, Walk); 5] = [
        (".graph.at", Walk::At),
        (".graph.expand", Walk::Expand),
        (".graph.var-expand", Walk::Reach),
        (".graph.paths", Walk::Paths),
        (".graph.rings", Walk::Rings),
    ];

    /// The columns that it gives, before those of the node that it reaches.
    pub fn columns(self) -> &'static [&'static str] {
        match self {
            Walk::At => &["_node"],
            Walk::Expand => &["_src", "_dst"],
            Walk::Reach => &["_start", "_end", "_depth"],
            Walk::Paths | Walk::Rings => {
                &["_path_id", "_start", "_end", "_depth", "_step", "_src", "_dst"]
            }
        }
    }

    /// Whether it takes several hops, and so needs edges within one set of nodes.
    pub fn has_depths(self) -> bool {
        !matches!(self, Walk::At | Walk::Expand)
    }
}

/// A graph, inside any number of `(.graph.where g condition)`.
#[derive(Clone, Debug)]
pub struct Edges<'n, S> {
    /// The graph.
    pub graph: &'n Node<S>,
    /// Conditions on the columns of its edges.
    pub filters: Vec<Resolved<'n, S>>,
}

/// `(g from to [direction])`, in a pattern.
#[derive(Clone, Debug)]
pub struct Link<'n, S> {
    /// The graph.
    pub edges: Edges<'n, S>,
    /// The variables at its ends.
    pub ends: [Name<'n, S>; 2],
    /// Which way it goes from the first.
    pub direction: Argument<'n, S, Direction>,
}

/// A call that gives a table from graphs.
#[derive(Clone, Debug)]
pub enum GraphForm<'n, S> {
    /// `(f g from [min max] [direction] [{where: condition}])`, or `(.graph.at g rows 'column [direction])`.
    Walk {
        /// Which it is.
        walk: Walk,
        /// The graph.
        edges: Edges<'n, S>,
        /// A key, some keys, or rows.
        from: &'n Node<S>,
        /// For [`Walk::At`], the column that has the keys.
        column: Option<Argument<'n, S, Name<'n, S>>>,
        /// The least and most hops, if it takes several.
        depths: &'n [Node<S>],
        /// Which way it goes.
        direction: Argument<'n, S, Direction>,
        /// What each hop must pass.
        filters: Vec<Resolved<'n, S>>,
    },
    /// `(f g argument ..)`.
    Algorithm(Algorithm, Edges<'n, S>, &'n [Node<S>]),
    /// `(.graph.match link ..)`.
    Match(Vec<Link<'n, S>>),
}

/// The head of each [`GraphForm`] that is not an [`Algorithm`], and its help.
const TRAVERSALS: &[(&str, &str)] = &[
    (
        ".graph.at",
        "`(.graph.at g rows 'column [direction])`: the node that each row's column names, to go on from.",
    ),
    (
        ".graph.expand",
        "`(.graph.expand g from [direction] [{where: p}])`: a row for each edge of some keys or rows; direction is 0 (out), 1 (in) or 2.",
    ),
    (
        ".graph.var-expand",
        "`(.graph.var-expand g from min max [direction] [{where: p}])`: each other node whose least depth is from min to max.",
    ),
    (
        ".graph.paths",
        "`(.graph.paths g from min max [direction] [{where: p}])`: a row for each hop of each path that repeats no node; p may read `_prev` and `_first`.",
    ),
    (
        ".graph.rings",
        "`(.graph.rings g from min max [direction] [{where: p}])`: `.graph.paths`, for those that return to their start.",
    ),
    (
        ".graph.match",
        "`(.graph.match (g a b [direction]) ..)`: each way to bind the variables to different nodes that have these edges.",
    ),
];

/// The head of each [`GraphForm`], and its help.
pub fn graph_forms() -> impl Iterator<Item = (&'static str, &'static str)> {
    let algorithms = Algorithm::ALL.iter().map(|algorithm| algorithm.signature());
    TRAVERSALS.iter().copied().chain(algorithms.map(|signature| (signature.name, signature.help)))
}

pub(crate) fn help(head: &str) -> Option<&'static str> {
    head.starts_with(".graph.")
        .then(|| graph_forms().find(|(name, _)| *name == head))?
        .map(|(_, help)| help)
}

impl<'n, S: Span> Edges<'n, S> {
    /// Takes any `.graph.where` off a graph.
    pub fn parse(mut graph: &'n Node<S>) -> Result<Self, SyntaxError<S>> {
        let mut filters = Vec::new();
        while let Some((".graph.where", args)) = graph.as_call() {
            let [inner, condition] = args else {
                refuse!(
                    Arity,
                    graph.span,
                    "`.graph.where` is called as `(.graph.where g condition)`"
                )
            };
            filters.insert(0, resolve(condition)?);
            graph = inner;
        }
        Ok(Edges { graph, filters })
    }
}

impl<'n, S: Span> GraphForm<'n, S> {
    /// Gives `None` unless the head is one of the [`graph_forms`].
    pub(crate) fn parse(
        head: &str,
        args: &'n [Node<S>],
        span: S,
    ) -> Result<Option<Self>, SyntaxError<S>> {
        let Some(help) = help(head) else { return Ok(None) };
        let walk = Walk::ALL.into_iter().find(|(name, _)| *name == head);
        let form = match (walk, Algorithm::from_name(head), args) {
            (Some((_, walk)), _, [graph, from, rest @ ..]) => Self::walk(walk, graph, from, rest)?,
            (_, Some(algorithm), [graph, rest @ ..]) => {
                let signature = algorithm.signature();
                let fits = (signature.required..=signature.takes.len()).contains(&rest.len());
                fits.then_some(Self::Algorithm(algorithm, Edges::parse(graph)?, rest))
            }
            (None, None, [_, ..]) => {
                Some(Self::Match(args.iter().map(link).collect::<Result<_, _>>()?))
            }
            _ => None,
        };
        let usage = help.split_inclusive(")`").next().unwrap_or(help);
        if form.is_none() {
            refuse!(Arity, span, "`{head}` is called as {usage}")
        } else {
            Ok(form)
        }
    }

    fn walk(
        walk: Walk,
        graph: &'n Node<S>,
        from: &'n Node<S>,
        mut rest: &'n [Node<S>],
    ) -> Result<Option<Self>, SyntaxError<S>> {
        let mut filters = Vec::new();
        if let ([others @ .., Node { kind: NodeKind::Dict(entries), .. }], true) =
            (rest, walk != Walk::At)
        {
            for entry in entries {
                if entry.clause() != "where" {
                    refuse!(Domain, entry.span, "a traversal takes only `where:`");
                }
                filters.push(resolve(&entry.value)?);
            }
            rest = others;
        }
        let (column, depths, rest) = match rest {
            [column, rest @ ..] if walk == Walk::At => (Some(name(column)), &[][..], rest),
            [_, _, later @ ..] if walk.has_depths() => (None, &rest[..2], later),
            _ if walk == Walk::Expand => (None, &[][..], rest),
            _ => return Ok(None),
        };
        let (edges, direction) = (Edges::parse(graph)?, direction(rest.first())?);
        Ok((rest.len() < 2).then_some(Self::Walk {
            walk,
            edges,
            from,
            column,
            depths,
            direction,
            filters,
        }))
    }
}

fn direction<S: Span>(
    node: Option<&Node<S>>,
) -> Result<Argument<'_, S, Direction>, SyntaxError<S>> {
    let Some(node) = node else { return Ok(Argument::Written(Direction::Out)) };
    let NodeKind::Literal(Literal::I64(number)) = node.kind else {
        return Ok(Argument::Computed(node));
    };
    match Direction::from_number(number) {
        Some(direction) => Ok(Argument::Written(direction)),
        None => refuse!(Domain, node.span, "{}", Direction::USAGE),
    }
}

fn link<S: Span>(node: &Node<S>) -> Result<Link<'_, S>, SyntaxError<S>> {
    let NodeKind::Call(items) = &node.kind else {
        refuse!(Domain, node.span, "an edge of a pattern is written `(graph from to)`")
    };
    let ([graph, from, to] | [graph, from, to, _]) = &items[..] else {
        refuse!(Arity, node.span, "an edge of a pattern is written `(graph from to [direction])`")
    };
    Ok(Link {
        edges: Edges::parse(graph)?,
        ends: [column(from)?, column(to)?],
        direction: direction(items.get(3))?,
    })
}
