//! The Rayfall grammar and builtin signatures, shared by the macro and the engine.

#![deny(missing_docs)]

mod advice;
mod algorithms;
mod builtins;
pub mod calendar;
mod chain;
mod change;
pub mod decimal;
mod error;
mod forms;
mod graph;
mod joins;
mod literal;
mod measures;
mod parser;
mod resolve;
mod rules;
mod select;
pub mod temporal;
mod text;
mod tree;
mod types;
mod window;

pub use advice::Advice;
pub use algorithms::{Algorithm, AlgorithmSignature, Gives, Takes};
pub use builtins::{Builtin, Class, Nulls, Signature};
pub use change::{Delete, Update};
pub use error::{ErrorClass, SyntaxError};
pub use forms::{Argument, Name, Pivot, TABLE_FORMS, TableForm};
pub use graph::{Direction, Edges, GraphForm, Link, Walk, graph_forms};
pub use joins::{Join, JoinKind, Keys, WindowJoin};
pub use literal::{Literal, classify};
pub use measures::{Measure, Metric, Nearest, Search};
pub use parser::{Bracket, Lexed, Token, parse_next};
pub use resolve::{Form, Resolved, Subquery, resolve, vector_item};
pub use rules::{Rule, can_assign, can_cast};
pub use select::{Clauses, Order, Output};
pub use text::{ByteSpan, Reader};
pub use tree::{Entry, Node, NodeKind, Span, vector_literal};
pub use types::DataType;
pub use window::{Frame, Window};

/// How deeply expressions may nest, in text, in the macro and in the builder.
pub const MAX_DEPTH: usize = 128;
