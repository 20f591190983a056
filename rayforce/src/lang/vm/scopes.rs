//! Which slot each local has while its code is compiled.

use rayforce_syntax::NodeKind;

use super::Visible;
use crate::data::Sym;
use crate::lang::Node;

#[derive(Default)]
pub(super) struct Scopes {
    /// Outermost first.
    locals: Vec<Local>,
    /// Where each open scope's locals start.
    starts: Vec<usize>,
    pub(super) slots: usize,
}

struct Local {
    name: Sym,
    slot: u32,
    /// Whether it has a value wherever the code being compiled can run.
    is_certain: bool,
}

impl Scopes {
    pub(super) fn is_open(&self) -> bool {
        !self.starts.is_empty()
    }

    pub(super) fn declare(&mut self, name: Sym, is_certain: bool) -> u32 {
        self.locals.push(Local { name, slot: self.slots as u32, is_certain });
        self.slots += 1;
        self.slots as u32 - 1
    }

    /// Opens a scope over the last `params` locals and the `let`s of `body`, and gives the new slots.
    /// A loop may read a local before the `let` that sets it, so all are declared at once.
    pub(super) fn open(&mut self, params: usize, body: &[Node]) -> Vec<u32> {
        self.starts.push(self.locals.len() - params);
        let mut names = Vec::new();
        body.iter().for_each(|node| lets(node, &mut names));
        let first = self.slots as u32;
        for name in names {
            if self.own(name).is_none() {
                self.declare(name.into(), false);
            }
        }
        (first..self.slots as u32).collect()
    }

    pub(super) fn close(&mut self) {
        self.locals.truncate(self.starts.pop().unwrap_or(0));
    }

    fn own(&mut self, name: &str) -> Option<&mut Local> {
        self.locals[*self.starts.last()?..].iter_mut().rev().find(|local| local.name == name)
    }

    /// The slot that a `let` sets. If the `let` always runs, the local is certain from here on.
    pub(super) fn assign(&mut self, name: &str, always_runs: bool) -> Option<u32> {
        let local = self.own(name)?;
        local.is_certain |= always_runs;
        Some(local.slot)
    }

    /// The slots to try for a name, and whether the last of them is sure to be set.
    pub(super) fn find(&self, name: &str) -> (Vec<u32>, bool) {
        let mut slots = Vec::new();
        for local in self.locals.iter().rev().filter(|local| local.name == name) {
            slots.push(local.slot);
            if local.is_certain {
                return (slots, true);
            }
        }
        (slots, false)
    }

    /// The locals that these nodes mention; with none, all locals.
    pub(super) fn visible(&self, nodes: Option<&[Node]>) -> Vec<Visible> {
        let mut names: Vec<&str> = match nodes {
            Some(nodes) => nodes.iter().flat_map(mentions).collect(),
            None => self.locals.iter().map(|local| local.name.as_str()).collect(),
        };
        names.sort_unstable();
        names.dedup();
        names
            .into_iter()
            .map(|name| (name.into(), self.find(name).0))
            .filter(|(_, slots)| !slots.is_empty())
            .collect()
    }
}

fn lets<'n>(node: &'n Node, names: &mut Vec<&'n str>) {
    match (node.as_call(), &node.kind) {
        (Some(("do" | "fn" | "quote", _)), _) => {}
        (call, NodeKind::Call(items)) => {
            names.extend(
                call.filter(|(head, _)| *head == "let")
                    .and_then(|(_, args)| args.first()?.as_name_or_symbol()),
            );
            items.iter().for_each(|item| lets(item, names));
        }
        _ => {}
    }
}

/// The first part of every name in a tree.
pub(in crate::lang) fn mentions(node: &Node) -> Vec<&str> {
    match &node.kind {
        NodeKind::Name(name) => vec![super::compile::parts(name).0],
        NodeKind::Call(items) => items.iter().flat_map(mentions).collect(),
        NodeKind::Dict(entries) => {
            entries.iter().flat_map(|entry| mentions(&entry.value)).collect()
        }
        _ => Vec::new(),
    }
}
