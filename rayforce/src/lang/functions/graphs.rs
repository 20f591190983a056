//! Graphs as values.

use super::arguments::{self, symbol};
use super::files::{readable, writable};
use super::system::record;
use super::{natives, tables};
use crate::data::{Frame, Handle, Value};
use crate::lang::Session;
use crate::plan::graph::View;
use crate::query::{Graph, load, save};
use crate::runtime::Result;
use crate::store::tables::Holding;

natives! {
    ".graph.info" [1] info, "`(.graph.info g)`: a dict of its sizes, and whether it has weights.";
    ".graph.free" [1] |_, args| arguments::free(&args[0], KIND), "`(.graph.free g)`: releases a graph now; using it afterwards is an error.";
    ".graph.nodes" [2] key_first, "`(.graph.nodes t 'key)`: t with its key first, as `.graph.build` wants it.";
    ".graph.save" [2] |session, args| save(session.context(), &view(&args[0])?, writable(session, &args[1])?).map(|()| Value::NULL), "`(.graph.save g dir)`: stores a graph and its index.";
    ".graph.load" [1] |session, args| open(session, &args[0], Holding::Copied), "`(.graph.load dir)`: a stored graph, read into memory.";
    ".graph.map" [1] |session, args| open(session, &args[0], Holding::Mapped), "`(.graph.map dir)`: a stored graph, mapped.";
}

const KIND: &str = "graph";

impl<E> From<Graph<E>> for Value {
    fn from(graph: Graph<E>) -> Value {
        Value::Handle(Handle::new(KIND, graph.view().clone()))
    }
}

pub(in crate::lang) fn handle(view: View) -> Value {
    <Graph>::from_view(view).into()
}

pub(in crate::lang) fn view(value: &Value) -> Result<View> {
    arguments::held(value, KIND)
}

fn info(_: &mut Session, args: &[Value]) -> Result<Value> {
    let graph = <Graph>::from_view(view(&args[0])?);
    Ok(record([
        ("n_nodes", Value::I64(graph.node_count() as i64)),
        ("n_edges", Value::I64(graph.edge_count() as i64)),
        ("sorted", true.into()),
        ("has_weights", graph.view().network.weights.is_some().into()),
    ]))
}

fn key_first(_: &mut Session, args: &[Value]) -> Result<Value> {
    let (table, key) = (arguments::table(&args[0])?, symbol(&args[1])?);
    let (keys, rest) = (tables::column(table, key)?.clone(), table.without(Some(key))?);
    let rest =
        rest.fields().iter().map(|field| field.name.clone()).zip(rest.held().iter().cloned());
    Frame::new([(key.clone(), keys)].into_iter().chain(rest)).map(Value::Table)
}

fn open(session: &Session, dir: &Value, holding: Holding) -> Result<Value> {
    Ok(<Graph>::of(load(&session.options, readable(session, dir)?, holding)?).into())
}
