//! The arguments of query forms that may be written out or computed.

use rayforce_syntax::{self as syntax, Argument, ByteSpan, Frame, Name};

use super::Lowering;
use crate::data::{Sym, Value};
use crate::lang::{Node, functions};
use crate::plan::{Keys, Take, WindowFrame};
use crate::runtime::{Result, bail, error};

/// `'a`, `[a b]`, or a dict from left names to right names.
pub(super) fn key_pairs(keys: &Value) -> Result<Keys> {
    let (left, right) = match keys {
        Value::Dict(dict) => (dict.keys().clone().into(), dict.values().clone().into()),
        names => (names.clone(), names.clone()),
    };
    let pairs: Keys =
        functions::symbols(&left)?.into_iter().zip(functions::symbols(&right)?).collect();
    if pairs.is_empty() {
        bail!(Domain, "a join needs at least one key; `cross-join` takes none");
    }
    Ok(pairs)
}

impl Lowering<'_> {
    pub(super) fn name(
        &mut self,
        name: &Argument<'_, ByteSpan, Name<'_, ByteSpan>>,
    ) -> Result<Sym> {
        match name {
            Argument::Written(name) => Ok(name.text.into()),
            Argument::Computed(node) => functions::symbol(&self.value(node)?).cloned(),
        }
    }

    pub(super) fn names(
        &mut self,
        names: &Argument<'_, ByteSpan, Vec<Name<'_, ByteSpan>>>,
    ) -> Result<Vec<Sym>> {
        match names {
            Argument::Written(names) => Ok(names.iter().map(|name| name.text.into()).collect()),
            Argument::Computed(node) => functions::symbols(&self.value(node)?),
        }
    }

    pub(super) fn key_pairs(&mut self, keys: &syntax::Keys<'_, ByteSpan>) -> Result<Keys> {
        match keys {
            Argument::Written(pairs) => Ok(pairs
                .iter()
                .map(|[left, right]| (left.text.into(), right.text.into()))
                .collect()),
            Argument::Computed(node) => key_pairs(&self.value(node)?),
        }
    }

    pub(super) fn take(&mut self, node: &Node) -> Result<Take> {
        let value = self.value(node)?;
        let take = value.as_i64().map(Take::signed).or_else(|| {
            functions::start_and_count(&value).map(|(start, count)| Take::Range { start, count })
        });
        take.ok_or_else(|| {
            error!(Domain, "`take:` wants a count or `[start count]`, not {value:40}")
        })
    }

    pub(super) fn frame(&mut self, frame: Frame<'_, ByteSpan>) -> Result<WindowFrame> {
        let mut ends = |ends: [Option<&Node>; 2]| {
            let [start, end] = ends.map(|end| end.map(|end| self.value(end)).transpose());
            Ok::<_, crate::runtime::RayError>(
                [start?, end?].map(|end| end.filter(|end| !end.is_null())),
            )
        };
        let in_rows = |ends: [Option<Value>; 2]| {
            let [start, end] = ends.map(|end| end.map(|end| functions::integer(&end)).transpose());
            Ok(WindowFrame::Rows(start?, end?))
        };
        match frame {
            Frame::Whole => Ok(WindowFrame::WHOLE),
            Frame::Running => Ok(WindowFrame::RUNNING),
            Frame::Rows(rows) => in_rows(ends(rows)?),
            Frame::Range(range) => ends(range).map(|[start, end]| WindowFrame::Range(start, end)),
            Frame::Last(node) => match self.value(node)? {
                Value::Sym(name) if name == "whole" => Ok(WindowFrame::WHOLE),
                Value::Sym(name) if name == "running" => Ok(WindowFrame::RUNNING),
                pair @ Value::Vector(_) => in_rows(
                    functions::pair("a frame", &pair)?
                        .map(|end| Some(end).filter(|end| !end.is_null())),
                ),
                count if let Some(count) = count.as_i64() => WindowFrame::last(count),
                _ => bail!(Domain, "`frame:` is `'whole`, `'running`, a count or `[low high]`"),
            },
        }
    }
}
