//! Finds the builtins that an expression in a query calls.

use crate::error::refuse;
use crate::joins::{condition, keys};
use crate::{
    Builtin, Class, DataType, Keys, Literal, MAX_DEPTH, Node, NodeKind, Span, SyntaxError,
    vector_literal,
};

/// An expression in a query, with its builtins found and their arguments counted.
#[derive(Clone, Debug)]
pub struct Resolved<'n, S> {
    /// What it is.
    pub form: Form<'n, S>,
    /// What was written. The parts of a dotted name share one node.
    pub node: &'n Node<S>,
}

/// The kinds of [`Resolved`] expression.
#[derive(Clone, Debug)]
pub enum Form<'n, S> {
    /// An atom.
    Literal(Literal),
    /// A name, less any temporal suffixes. It may still hold dots.
    Name(&'n str),
    /// `[item ..]`; see [`vector_literal`].
    Vector(&'n [Node<S>]),
    /// A Rust value.
    Host(usize),
    /// A builtin. `count` may have no argument, `if` has two or more, a variadic builtin one or
    /// more, and `within` has its bounds as two.
    Call(Builtin, Vec<Resolved<'n, S>>),
    /// `(as 'type x)`.
    Cast(DataType, Box<Resolved<'n, S>>),
    /// A question about a table, which is left as it was written. `not-in` is the `not` of `in`.
    Subquery(&'n Node<S>, Box<Subquery<'n, S>>),
    /// Left to the caller, with nothing inside it resolved: a dict, a call of anything but a
    /// builtin, an `as` whose type is computed, or a `within` whose bounds are not written out.
    Other,
}

/// What an expression asks of a table.
#[derive(Clone, Debug)]
pub enum Subquery<'n, S> {
    /// `(in x query)`, where [`Node::is_query`] holds. Any other `in` is a [`Form::Call`].
    In(Resolved<'n, S>),
    /// `(scalar query)`.
    Scalar,
    /// `(exists keys query [{on: condition}])`.
    Exists(Keys<'n, S>, Option<Resolved<'n, S>>),
}

impl<'n, S> Resolved<'n, S> {
    /// The expressions directly inside it.
    pub fn args(&self) -> &[Resolved<'n, S>] {
        match &self.form {
            Form::Call(_, args) => args,
            Form::Cast(_, arg) => std::slice::from_ref(arg),
            Form::Subquery(_, asked) if let Subquery::In(x) = &**asked => std::slice::from_ref(x),
            _ => &[],
        }
    }
}

/// Resolves an expression of a query. Fails on a wrong number of arguments or an unknown type.
pub fn resolve<S: Span>(node: &Node<S>) -> Result<Resolved<'_, S>, SyntaxError<S>> {
    let form = match &node.kind {
        NodeKind::Literal(literal) => Form::Literal(literal.clone()),
        NodeKind::Name(name) => return dotted(name, node, 0),
        NodeKind::Vector(items) => Form::Vector(items),
        NodeKind::Host(index) => Form::Host(*index),
        NodeKind::Call(items) if !items.is_empty() => call(node, &items[0], &items[1..])?,
        NodeKind::Call(_) | NodeKind::Dict(_) => Form::Other,
    };
    Ok(Resolved { form, node })
}

pub(crate) fn dotted<'n, S: Span>(
    name: &'n str,
    node: &'n Node<S>,
    depth: usize,
) -> Result<Resolved<'n, S>, SyntaxError<S>> {
    let split = name.rsplit_once('.').filter(|(base, _)| !base.is_empty());
    let form = match split.and_then(|(base, suffix)| Some((base, Builtin::from_suffix(suffix)?))) {
        Some(_) if depth == MAX_DEPTH => {
            refuse!(Limit, node.span, "a name may have {MAX_DEPTH} suffixes")
        }
        Some((base, field)) => Form::Call(field, vec![dotted(base, node, depth + 1)?]),
        None => Form::Name(name),
    };
    Ok(Resolved { form, node })
}

fn call<'n, S: Span>(
    node: &'n Node<S>,
    head: &Node<S>,
    args: &'n [Node<S>],
) -> Result<Form<'n, S>, SyntaxError<S>> {
    let name = head.as_name().unwrap_or_default();
    match (name, args) {
        ("as", _) => return cast(head, args),
        ("scalar", [query]) => return Ok(Form::Subquery(query, Box::new(Subquery::Scalar))),
        ("scalar", _) => refuse!(Arity, head.span, "`scalar` takes one query"),
        ("exists", [first, query, rest @ ..]) if rest.len() < 2 => {
            let asked = Subquery::Exists(keys(first)?, condition(rest)?);
            return Ok(Form::Subquery(query, Box::new(asked)));
        }
        ("exists", _) => refuse!(Arity, head.span, "`exists` is called as `(exists keys query)`"),
        _ => {}
    }
    let Some(builtin) = Builtin::from_name(name) else { return Ok(Form::Other) };
    let builtin = builtin.for_arguments(args.len());
    check_arity(builtin, head, args.len())?;
    Ok(match (builtin, args) {
        (Builtin::Count, [arg]) if let Some(("distinct", [x])) = arg.as_call() => {
            Form::Call(Builtin::CountDistinct, vec![resolve(x)?])
        }
        (Builtin::Lag | Builtin::Lead, [x]) => Form::Call(
            builtin,
            vec![resolve(x)?, Resolved { form: Form::Literal(Literal::I64(1)), node: x }],
        ),
        (Builtin::In | Builtin::NotIn, [x, query]) if query.is_query() => {
            let form = Form::Subquery(query, Box::new(Subquery::In(resolve(x)?)));
            match builtin {
                Builtin::In => form,
                _ => Form::Call(Builtin::Not, vec![Resolved { form, node }]),
            }
        }
        (Builtin::Within, [x, pair]) => match bounds("`within`", pair)? {
            Some([low, high]) => Form::Call(builtin, vec![resolve(x)?, low, high]),
            None => Form::Other,
        },
        _ => Form::Call(builtin, args.iter().map(resolve).collect::<Result<_, _>>()?),
    })
}

fn check_arity<S: Span>(
    builtin: Builtin,
    head: &Node<S>,
    given: usize,
) -> Result<(), SyntaxError<S>> {
    let (name, signature) = (builtin.name(), builtin.signature());
    let wanted = match builtin {
        Builtin::Count => given.min(1),
        _ if builtin.takes_no_argument() => 0,
        Builtin::Lag | Builtin::Lead => given.clamp(1, 2),
        Builtin::Within => 2,
        Builtin::If if given < 2 => refuse!(Domain, head.span, "`if` needs a test and a value"),
        Builtin::If => given,
        _ if signature.class != Class::Variadic => signature.rule.arity(),
        _ if given == 0 => refuse!(Arity, head.span, "`{name}` needs at least one argument"),
        _ => given,
    };
    if given != wanted {
        let plural = if wanted == 1 { "" } else { "s" };
        refuse!(Arity, head.span, "`{name}` takes {wanted} argument{plural}, not {given}");
    }
    Ok(())
}

fn cast<'n, S: Span>(head: &Node<S>, args: &'n [Node<S>]) -> Result<Form<'n, S>, SyntaxError<S>> {
    let [to, x] = args else {
        refuse!(Arity, head.span, "`as` takes 2 arguments, not {}", args.len())
    };
    let NodeKind::Literal(Literal::Sym(name)) = &to.kind else { return Ok(Form::Other) };
    match DataType::from_name(name) {
        Some(dtype) => Ok(Form::Cast(dtype, Box::new(resolve(x)?))),
        None => refuse!(Domain, to.span, "there is no type `{name}`"),
    }
}

/// The two ends in `[low high]` or `(list low high)`.
pub(crate) fn bounds<'n, S: Span>(
    taker: &str,
    pair: &'n Node<S>,
) -> Result<Option<[Resolved<'n, S>; 2]>, SyntaxError<S>> {
    let is_host = |item: &Node<S>| matches!(item.kind, NodeKind::Host(_));
    let ends: Vec<_> = match (&pair.kind, pair.as_call()) {
        (NodeKind::Vector(items), _) if items.iter().any(is_host) => {
            items.iter().map(vector_item).collect::<Result<_, _>>()?
        }
        (NodeKind::Vector(items), _) => {
            let atoms = vector_literal(items)?.1.into_iter().map(Form::Literal);
            atoms.zip(items).map(|(form, node)| Resolved { form, node }).collect()
        }
        (_, Some(("list", items))) => items.iter().map(resolve).collect::<Result<_, _>>()?,
        _ => return Ok(None),
    };
    match ends.try_into() {
        Ok(ends) => Ok(Some(ends)),
        Err(_) => refuse!(Length, pair.span, "{taker} takes two bounds, as in `[1 9]`"),
    }
}

/// One item of a vector that holds Rust values: such a value, or an atom.
pub fn vector_item<S: Span>(node: &Node<S>) -> Result<Resolved<'_, S>, SyntaxError<S>> {
    let form = match &node.kind {
        NodeKind::Host(index) => Form::Host(*index),
        NodeKind::Literal(atom) => Form::Literal(atom.clone()),
        _ => Form::Literal(vector_literal(std::slice::from_ref(node))?.1.remove(0)),
    };
    Ok(Resolved { form, node })
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;
    use crate::text::tests::read;
    use crate::{ByteSpan, ErrorClass};

    pub(crate) fn show(expr: &Resolved<'_, ByteSpan>) -> String {
        let args = expr.args().iter().map(show).collect::<Vec<_>>().join(" ");
        match &expr.form {
            Form::Literal(literal) => format!("{literal:?}"),
            Form::Name(name) => name.to_string(),
            Form::Call(builtin, _) => format!("{builtin:?}({args})"),
            Form::Cast(to, _) => format!("{to}({args})"),
            _ => "?".to_owned(),
        }
    }

    #[test]
    fn finds_builtins() {
        for (text, shown) in [
            ("(count)", "Count()"),
            ("(count (distinct x))", "CountDistinct(x)"),
            ("(within x [1 2.5])", "Within(x F64(1.0) F64(2.5))"),
            ("(within x (list a b))", "Within(x a b)"),
            ("(as 'F64 q.ts.date.mm)", "f64(Month(Date(q.ts)))"),
            ("(not-in x (select {from: t}))", "Not(?)"),
            ("(in x (distinct y))", "In(x Distinct(y))"),
            ("(dev (mine x))", "StddevPop(?)"),
        ] {
            assert_eq!(show(&resolve(&read(text)).unwrap()), shown);
        }
    }

    #[test]
    fn classes_its_errors() {
        for (text, class) in [
            ("(+ 1 2 3)", ErrorClass::Arity),
            ("(count a b)", ErrorClass::Arity),
            ("(within x [1])", ErrorClass::Length),
            ("(within x [1 a])", ErrorClass::Domain),
            ("(as 'real x)", ErrorClass::Domain),
            ("(if x)", ErrorClass::Domain),
        ] {
            assert_eq!(resolve(&read(text)).unwrap_err().class, class, "{text}");
        }
    }
}
