//! Rust's types for nodes, edges and graphs.

mod build;
pub(super) mod keys;
pub(super) mod steps;
pub(super) mod trail;

use std::marker::PhantomData;
use std::path::Path;

use self::keys::NodeKey;
use super::record::Record;
use crate::query::Graph;
use crate::runtime::Result;

/// A row type with a `#[key]` field, so that its rows can be the nodes of a [`Graph`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a node type",
    label = "this needs `#[derive(Table)]` and a `#[key]` field"
)]
pub trait Node: Record + 'static {
    /// The type of that field.
    type Key: NodeKey;
    #[doc(hidden)]
    const KEY: usize;
}

/// A row type with [`#[derive(Edge)]`](derive@crate::Edge), so that its rows can be the edges of a [`Graph`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an edge type",
    label = "this needs `#[derive(Table, Edge)]`"
)]
pub trait Edge: Record {
    /// The nodes that its edges start at.
    type From: Node;
    /// The nodes that they end at.
    type To: Node;
    #[doc(hidden)]
    type Weight: Weighing;
    #[doc(hidden)]
    const ENDS: [usize; 2];

    /// [`Graph::load`], and then [`Graph::typed`].
    fn load_graph(dir: impl AsRef<Path>) -> Result<Graph<Self>> {
        Graph::load(dir)?.typed()
    }

    /// [`Graph::map`], and then [`Graph::typed`].
    fn map_graph(dir: impl AsRef<Path>) -> Result<Graph<Self>> {
        Graph::map(dir)?.typed()
    }
}

/// The edges of [`Graph::foreign_key`]: one from each `From` to the `To` whose key it holds.
pub struct ForeignKey<From, To>(PhantomData<(From, To)>);

/// The `E` of a typed [`Graph<E>`]: an [`Edge`] or a [`ForeignKey`].
#[diagnostic::on_unimplemented(
    message = "the columns of `{Self}` edges are not known at compile time",
    label = "this needs an edge type",
    note = "a struct needs `#[derive(Table, Edge)]`, and a dynamic graph needs `.typed::<Edge>()`"
)]
pub trait EdgeType {
    /// The columns of an edge.
    type Row: Record;
    /// The nodes that edges start at.
    type From: Node;
    /// The nodes that they end at.
    type To: Node;
    #[doc(hidden)]
    type Weight: Weighing;
    /// The positions in `Row` of the two keys, where the type fixes them.
    #[doc(hidden)]
    const ENDS: [Option<usize>; 2];
}

#[diagnostic::do_not_recommend]
impl<E: Edge> EdgeType for E {
    type Row = E::This;
    type From = E::From;
    type To = E::To;
    type Weight = E::Weight;
    const ENDS: [Option<usize>; 2] = [Some(E::ENDS[0]), Some(E::ENDS[1])];
}

#[diagnostic::do_not_recommend]
impl<From: Node, To: Node> EdgeType for ForeignKey<From, To> {
    type Row = From;
    type From = From;
    type To = To;
    type Weight = Unweighted;
    const ENDS: [Option<usize>; 2] = [Some(From::KEY), None];
}

/// Whether edges have a weight, as a type.
pub trait Weighing {
    /// The position of its column.
    const POSITION: Option<usize>;
}

/// No field is a `#[weight]`.
pub enum Unweighted {}

/// The field at this position is.
pub enum WeightAt<const POSITION: usize> {}

impl Weighing for Unweighted {
    const POSITION: Option<usize> = None;
}

impl<const POSITION: usize> Weighing for WeightAt<POSITION> {
    const POSITION: Option<usize> = Some(POSITION);
}
