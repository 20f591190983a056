//! `(-> t step ..)`, in which each step is a call with its table left out.

use crate::error::refuse;
use crate::joins::are_keys_last;
use crate::{Entry, JoinKind, MAX_DEPTH, Node, NodeKind, Span, SyntaxError, Walk};

/// The node with every chain in it written as nested calls. Inner chains are rewritten too, so
/// that the depth limit holds for them all together.
pub(crate) fn expand<S: Span>(node: &Node<S>) -> Result<Node<S>, SyntaxError<S>> {
    let mut node = node.clone();
    rewrite(&mut node)?;
    Ok(node)
}

fn rewrite<S: Span>(node: &mut Node<S>) -> Result<(), SyntaxError<S>> {
    match &mut node.kind {
        NodeKind::Call(items) => items.iter_mut().try_for_each(rewrite)?,
        NodeKind::Dict(entries) => entries.iter_mut().try_for_each(|e| rewrite(&mut e.value))?,
        _ => {}
    }
    if let Some(("->", [table, steps @ ..])) = node.as_call() {
        *node = steps.iter().try_fold(table.clone(), apply)?;
    }
    Ok(())
}

fn apply<S: Span>(table: Node<S>, step: &Node<S>) -> Result<Node<S>, SyntaxError<S>> {
    let (NodeKind::Call(items), Some((head, args))) = (&step.kind, step.as_call()) else {
        refuse!(Domain, step.span, "a step is a call without its table, such as `(select {{..}})`")
    };
    let mut items = items.clone();
    match (head, &mut items[1..]) {
        (
            "select" | "update" | "delete" | "window",
            [Node { kind: NodeKind::Dict(entries), span }],
        ) => {
            if let Some(from) = entries.iter().find(|entry| entry.clause() == "from") {
                refuse!(Domain, from.span, "a step of `->` reads the step before, not a `from:`");
            }
            let key = "from".to_owned();
            entries.insert(0, Entry { key, is_string: false, span: *span, value: table });
        }
        _ => items.insert(1 + arguments_before_table(head, args).min(args.len()), table),
    }
    let applied = Node { kind: NodeKind::Call(items), span: step.span };
    if depth(&applied) > MAX_DEPTH {
        refuse!(Limit, step.span, "written out, these steps nest more than {MAX_DEPTH} deep");
    }
    Ok(applied)
}

fn arguments_before_table<S>(head: &str, args: &[Node<S>]) -> usize {
    match (head, JoinKind::from_name(head), args) {
        ("window-join" | "window-join1", ..) => 2,
        ("alias", ..) => 1,
        _ if Walk::ALL.iter().any(|(name, _)| *name == head) => 1,
        (_, None | Some(JoinKind::Cross), _) => 0,
        (_, _, [first, second, ..]) if are_keys_last(first, second) => 0,
        _ => 1,
    }
}

fn depth<S>(node: &Node<S>) -> usize {
    let inner = match &node.kind {
        NodeKind::Call(items) | NodeKind::Vector(items) => items.iter().map(depth).max(),
        NodeKind::Dict(entries) => entries.iter().map(|entry| depth(&entry.value)).max(),
        _ => return 0,
    };
    1 + inner.unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ErrorClass;
    use crate::text::tests::read;

    #[test]
    fn puts_the_table_where_each_form_wants_it() {
        for (chain, nested) in [
            ("(-> t)", "t"),
            ("(-> t (select {by: k}) (ungroup))", "(ungroup (select {from: t by: k}))"),
            ("(-> t (alias 'a) (left-join [k] r))", "(left-join [k] (alias 'a t) r)"),
            ("(-> t (left-join r [k] {on: c}))", "(left-join t r [k] {on: c})"),
            ("(-> t (cross-join (-> r (distinct))))", "(cross-join t (distinct r))"),
            ("(-> t (window-join [k] w r {}))", "(window-join [k] w t r {})"),
        ] {
            assert_eq!(expand(&read(chain)).unwrap(), read(nested));
        }
    }

    #[test]
    fn refuses_bad_steps_and_too_many() {
        let steps = "(ungroup) ".repeat(100);
        for (chain, class) in [
            ("(-> t ungroup)", ErrorClass::Domain),
            ("(-> t (select {from: u}))", ErrorClass::Domain),
            (&format!("(-> (-> t {steps}) {steps})"), ErrorClass::Limit),
        ] {
            assert_eq!(expand(&read(chain)).unwrap_err().class, class);
        }
    }
}
