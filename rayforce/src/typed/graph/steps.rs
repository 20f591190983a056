//! Traversals, patterns and algorithms.
//!
//! Row types are passed as `PhantomData`s, which the macro puts together into a step's own columns.
//! Those are laid out, and named, as the binder gives them.

use std::marker::PhantomData;
use std::rc::Rc;
use std::sync::Arc;

use rayforce_syntax::{Algorithm, Direction, Walk};

use super::keys::{Against, Names};
use super::trail::{Dotted, Stepped, Trail};
use super::{EdgeType, Node, WeightAt};
use crate::data::{Frame, Sym};
use crate::plan::graph::{GraphKind, GraphStep, View};
use crate::plan::{Expr, Relation, Step};
use crate::query::{Graph, Query, Seeds, Table};
use crate::typed::cell::{Cell, Param};
use crate::typed::codec::to_value;
use crate::typed::compound::Joined;
use crate::typed::input::{Input, Located, Wiring, arrange};
use crate::typed::into::NoColumns;
use crate::typed::layout::{Layout, Name, free_name};
use crate::typed::lookup::{At, Find, Hit, Missing, Or, Place, Single};
use crate::typed::scope::Scope;
use crate::typed::select::Source;

/// What a graph step can read.
#[diagnostic::on_unimplemented(
    message = "expected a graph, found `{Self}`",
    label = "not a `Graph<Edge>`",
    note = "`Graph::build(&edges, &from_nodes, &to_nodes)` makes one of tables"
)]
pub trait GraphSource {
    /// Its edge type.
    type Edges;

    /// A snapshot of it.
    fn to_graph(&self) -> Graph<Self::Edges>;
}

#[diagnostic::do_not_recommend]
impl<E> GraphSource for Graph<E> {
    type Edges = E;

    fn to_graph(&self) -> Graph<E> {
        self.clone()
    }
}

macro_rules! pointers {
    ($($pointer:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: GraphSource> GraphSource for $pointer {
            type Edges = T::Edges;

            fn to_graph(&self) -> Graph<T::Edges> {
                (**self).to_graph()
            }
        }
    )*};
}

pointers!(&T, &mut T, Box<T>, Rc<T>, Arc<T>);

/// Edges of type `E`, which are rows of `Row`, followed from `Near` nodes to `Far` ones.
pub struct Way<E, Row, Near, Far, Weight> {
    view: View,
    direction: Direction,
    types: PhantomData<(E, Row, Near, Far, Weight)>,
}

/// Edges of type `E`, from `Near` nodes.
pub struct Leaving<E, Near>(PhantomData<(E, Near)>);

type Forward<E> = Way<
    E,
    <E as EdgeType>::Row,
    <E as EdgeType>::From,
    <E as EdgeType>::To,
    <E as EdgeType>::Weight,
>;

/// A graph, going out.
pub fn graph<G: GraphSource<Edges: EdgeType>>(graph: &G) -> Forward<G::Edges> {
    Way { view: graph.to_graph().view().clone(), direction: Direction::Out, types: PhantomData }
}

impl<E, Row, Near, Far, W> Way<E, Row, Near, Far, W> {
    /// `.graph.where`.
    pub fn filter(mut self, condition: Expr) -> Self {
        self.view.filters.push(condition);
        self
    }

    /// Direction 1.
    pub fn backward(self) -> Way<E, Row, Far, Near, W> {
        Way { view: self.view, direction: Direction::In, types: PhantomData }
    }

    /// Direction 2.
    pub fn both_ways(self) -> Self {
        Way { direction: Direction::Both, ..self }
    }

    /// The graph, with its conditions.
    pub fn into_graph(self) -> Graph<E> {
        Graph::from_view(self.view)
    }

    /// Its row types.
    pub fn rows(&self) -> (PhantomData<Row>, PhantomData<Near>, PhantomData<Far>) {
        Default::default()
    }

    /// What the rows of a traversal are checked against.
    pub fn leaving(&self) -> Leaving<E, Near> {
        Leaving(PhantomData)
    }

    /// One edge of a pattern.
    pub fn link(&self, from: &str, to: &str) -> Link {
        Link((self.view.clone(), [from.into(), to.into()], self.direction))
    }
}

/// The type of node that `E` edges start at, if they also end at it.
#[diagnostic::on_unimplemented(
    message = "this needs edges within one node type, but `{E}` goes from `{Self}` to `{To}`",
    label = "these edges cannot be followed twice"
)]
pub trait Within<E, To> {}

#[diagnostic::do_not_recommend]
impl<E, N> Within<E, N> for N {}

/// Refuses edges between two node types.
pub fn within<From: Within<E, To>, E, R, To, W>(_: &Way<E, R, From, To, W>) {}

/// The weight of `E` edges, if they have one.
#[diagnostic::on_unimplemented(
    message = "`{E}` edges have no weight",
    label = "this needs a `#[weight]` field"
)]
pub trait Weighs<E> {}

#[diagnostic::do_not_recommend]
impl<E, const POSITION: usize> Weighs<E> for WeightAt<POSITION> {}

/// Refuses edges with no weight.
pub fn weighted<W: Weighs<E>, E, R, From, To>(_: &Way<E, R, From, To, W>) {}

/// The columns of `A`, and then those of `B`.
pub fn beside<A, B>(_: PhantomData<A>, _: PhantomData<B>) -> PhantomData<Joined<A, B, ()>> {
    PhantomData
}

/// The columns of `S`, after the prefix `P`.
pub fn dotted<P, S>(_: PhantomData<S>) -> PhantomData<Dotted<S, P>> {
    PhantomData
}

/// A node of type `N`, whose key is in the column called `Name`.
pub fn here<Name, N>(_: PhantomData<N>) -> PhantomData<Hit<(N, Name), At<0>>> {
    PhantomData
}

/// What a condition or an estimate inside a step can name. The step supplies the rows.
pub fn local<S: Scope>(_: PhantomData<S>) -> Input<S::This> {
    let nothing = Relation::scan(Frame::from_parts(Arc::default(), Vec::new(), 0));
    Input::new(Wiring::new(&nothing, S::layout(), &[]))
}

/// The rows of some keys of type `K`.
pub struct SeedKeys<K>(PhantomData<K>);

/// What a traversal can start from as `#x`.
#[diagnostic::on_unimplemented(
    message = "a traversal cannot start from `{Self}`",
    label = "expected a key, a collection of keys, a `Table<Row>` or a `Query<Row>`"
)]
pub trait Seed {
    /// Its row type.
    type Row;

    /// A query of its rows.
    fn to_rows(&self) -> Query<Self::Row>;
}

#[diagnostic::do_not_recommend]
impl<T: Param + ?Sized> Seed for T {
    type Row = SeedKeys<<T::Cell as Cell>::Item>;

    fn to_rows(&self) -> Query<Self::Row> {
        let rows = to_value(self).map(|keys| Seeds::from(keys).into_relation());
        Query::from_relation(rows.unwrap_or_else(Relation::invalid))
    }
}

macro_rules! row_seeds {
    ($($rows:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<S> Seed for $rows {
            type Row = S;

            fn to_rows(&self) -> Query<S> {
                self.to_query()
            }
        }
    )*};
}

row_seeds!(Table<S>, &Table<S>, Arc<Table<S>>, Query<S>, &Query<S>);

/// A literal or a `#x` that a traversal starts from.
pub fn seed<T: Seed + ?Sized>(seed: &T) -> Query<T::Row> {
    seed.to_rows()
}

/// The rows that a traversal starts from. They are at an `N`, by a key of type `K`.
pub struct Start<N, K, Kept>(Origin, PhantomData<(N, K, Kept)>);

/// A [`Start`] without its types.
pub struct Origin {
    relation: Relation,
    layout: Layout,
    /// The positions of the keys, and of the columns that have an alias.
    key: usize,
    kept: Vec<usize>,
}

/// Rows that are at one node each.
#[diagnostic::on_unimplemented(
    message = "these rows are at no node, or at more than one",
    label = "expected rows with one `#[key]`, or from a graph step",
    note = "name their column of keys with `(.graph.at graph rows 'column)`"
)]
pub trait AtNode: Sized {
    /// The type of that node. Bare keys are those of the `Wanted` one.
    type Node<Wanted>;
    /// The type of the column that names it.
    type Key;
    /// Their columns that have an alias.
    type Kept;

    /// The rows, as the start of a traversal.
    fn origin(rows: &Query<Self>) -> Origin;
}

#[diagnostic::do_not_recommend]
impl<K: Cell> AtNode for SeedKeys<K> {
    type Node<Wanted> = Wanted;
    type Key = K::Base;
    type Kept = NoColumns;

    fn origin(rows: &Query<Self>) -> Origin {
        let layout = Layout::of(&[Name { field: "_node", column: "_node" }]);
        Origin { relation: rows.relation().clone(), layout, key: 0, kept: Vec::new() }
    }
}

/// The key is looked up by its name, so that an `update` of it moves the row.
#[diagnostic::do_not_recommend]
impl<S, N, KeyName, T: Cell, P: Place> AtNode for S
where
    S: Trail + Find<KeyName, Found: Single<Item = T, Place = P>>,
    Or<S::Reached, S::Keyed>: Single<Item = (N, KeyName)>,
{
    type Node<Wanted> = N;
    type Key = <P::View<T> as Cell>::Base;
    type Kept = S::Kept;

    fn origin(rows: &Query<Self>) -> Origin {
        Origin {
            relation: rows.relation().clone(),
            layout: S::layout(),
            key: P::OFFSET,
            kept: S::kept(),
        }
    }
}

/// Starts at the node that the rows are at.
pub fn start<S: AtNode, Near>(
    rows: &Query<S>,
    _: PhantomData<Near>,
) -> Start<S::Node<Near>, S::Key, S::Kept> {
    Start(S::origin(rows), PhantomData)
}

/// Starts at the node that a column names.
pub fn start_at<S: Trail, T: Cell, P: Place, Near>(
    input: &Input<S>,
    _: Located<T, P>,
    _: PhantomData<Near>,
) -> Start<Near, <P::View<T> as Cell>::Base, S::Kept> {
    let (relation, layout) = (input.0.relation.clone(), S::layout());
    Start(Origin { relation, layout, key: P::OFFSET, kept: S::kept() }, PhantomData)
}

/// The type of node that `E` edges are followed from.
#[diagnostic::on_unimplemented(
    message = "`{E}` edges are followed from `{Near}`, but these rows are `{Self}`",
    label = "these rows are at the wrong type of node",
    note = "direction 1 follows edges backwards"
)]
pub trait Follows<E, Near> {
    /// `K`. For the wrong node this is unknown, which silences the check of its key.
    type Key<K>;
}

#[diagnostic::do_not_recommend]
impl<E, N> Follows<E, N> for N {
    type Key<K> = K;
}

/// Refuses rows that are at the wrong type of node.
pub fn follow<N: Follows<E, Near>, E, Near, K, Kept>(
    start: Against<Start<N, K, Kept>, Leaving<E, Near>>,
) -> Start<Near, N::Key<K>, Kept> {
    Start(start.0.0, PhantomData)
}

/// Refuses keys of the wrong type.
pub fn keyed<K: Names<N, N::Key>, N: Node, Kept>(start: Start<N, K, Kept>) -> Start<N, (), Kept> {
    Start(start.0, PhantomData)
}

/// A traversal, with its depths and its conditions on each hop.
pub fn walk<Own: Scope, Kept: Scope, Here, E, R, Near, Far, W>(
    walk: Walk,
    Way { view, direction, .. }: Way<E, R, Near, Far, W>,
    start: Start<Near, (), Kept>,
    [depths, filters]: [Vec<Expr>; 2],
    _: (PhantomData<Own>, PhantomData<Here>),
) -> Query<Stepped<Own, Kept, Here>> {
    let kind = move |column| GraphKind::Walk { walk, view, direction, column, depths, filters };
    let layouts = [Own::layout(), Stepped::<Own, Kept, Here>::layout()];
    Query::from_relation(start.0.walked(Box::new(kind), layouts))
}

impl Origin {
    fn walked(
        self,
        kind: Box<dyn FnOnce(Option<Sym>) -> GraphKind>,
        [own, result]: [Layout; 2],
    ) -> Relation {
        let outputs = result.columns();
        let input = Wiring::new(
            &self.relation,
            self.layout,
            &Vec::from_iter(outputs.iter().map(Sym::as_str)),
        );
        let is_taken = |prefix: &Sym| {
            input.names.iter().chain(&outputs).any(|name| name.starts_with(prefix.as_str()))
        };
        let prefix = free_name(&"hop ".into(), "'", is_taken);
        let own = own.columns().into_iter().map(|name| Sym::from(format!("{prefix}{name}")));
        let names: Vec<Sym> =
            own.chain(self.kept.iter().map(|&at| input.names[at].clone())).collect();
        let kind = kind(Some(input.names[self.key].clone()));
        let step = Step::Graph(GraphStep { kind, prefix: Some(prefix) });
        arrange(input.relation.then(step), &result, &names, &[])
    }
}

/// A step with no input, which gives every column of `S`.
fn whole<S: Scope>(kind: GraphKind) -> Query<S> {
    let step = Step::Graph(GraphStep { kind, prefix: Some("".into()) });
    Query::from_relation(Relation::new(step, Vec::new()))
}

/// An algorithm, with its arguments after the graph.
pub fn algorithm<Own: Scope, Here, E, R, Near, Far, W>(
    algorithm: Algorithm,
    way: Way<E, R, Near, Far, W>,
    args: Vec<Expr>,
    _: (PhantomData<Own>, PhantomData<Here>),
) -> Query<Stepped<Own, NoColumns, Here>> {
    whole(GraphKind::Algorithm(algorithm, way.view, args))
}

/// An edge of a pattern.
pub struct Link((View, [Sym; 2], Direction));

/// The type of a pattern's variable.
#[diagnostic::on_unimplemented(
    message = "this variable is a `{Earlier}` in an earlier edge, but a `{Self}` here",
    label = "a variable has one node type",
    note = "direction 1 follows edges backwards"
)]
pub trait Rebinds<Earlier> {}

#[diagnostic::do_not_recommend]
impl<N> Rebinds<N> for N {}

/// Refuses a variable that would be two types of node.
pub fn rebind<N: Rebinds<Earlier>, Earlier>(_: PhantomData<Joined<N, Earlier, ()>>) {}

/// `.graph.match`, with a column of `Keys` for each variable, and its node among `Nodes`.
pub fn pattern<Keys: Scope, Nodes: Scope>(
    links: Vec<Link>,
    _: (PhantomData<Keys>, PhantomData<Nodes>),
) -> Query<Stepped<Keys, Nodes, Missing>> {
    whole(GraphKind::Match(links.into_iter().map(|link| link.0).collect()))
}
