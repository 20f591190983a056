//! Turns a plan's expressions into flows over a stream.

use rayforce_syntax::Builtin;

use super::Run;
use super::collect::collect_as;
use super::flow::Flow;
use super::memo::Memo;
use super::stream::{Rows, Stream};
use crate::data::{Column, DataType, Value};
use crate::plan::{Bound, ExprId, Scalar};
use crate::runtime::Result;

pub(super) struct Lowering<'l> {
    run: &'l Run<'l>,
    stream: &'l Stream,
    /// By expression and the id of its guard, which is kept alive beside the result.
    lowered: Memo<(ExprId, Option<usize>), (Flow, Option<Flow>)>,
}

impl<'l> Lowering<'l> {
    pub(super) fn new(run: &'l Run<'l>, stream: &'l Stream) -> Lowering<'l> {
        Lowering { run, stream, lowered: Memo::default() }
    }

    pub(super) fn all(&mut self, exprs: impl IntoIterator<Item = ExprId>) -> Result<Vec<Flow>> {
        exprs.into_iter().map(|expr| self.lower(expr, None)).collect()
    }

    /// `guard` holds in the rows that the enclosing branches let through.
    fn lower(&mut self, id: ExprId, guard: Option<&Flow>) -> Result<Flow> {
        let expr = &self.run.plan[id];
        if let Scalar::Column(column) = &expr.scalar {
            return Ok(self.stream.columns[column].clone());
        }
        let guard = guard.filter(|_| expr.can_fail);
        let key = (id, guard.map(Flow::id));
        if let Some((flow, _)) = self.lowered.get(&key) {
            return Ok(flow.clone());
        }
        let mut args: Vec<Flow> = Vec::with_capacity(expr.args.len());
        for (index, &arg) in expr.args.iter().enumerate() {
            let branch =
                args.first().filter(|_| expr.can_fail).and_then(|test| reaches(expr, index, test));
            let within = branch.map(|branch| branch.and(guard));
            let arg = self.lower(arg, within.as_ref().or(guard))?;
            let is_branch = index > 0 && matches!(expr.scalar, Scalar::Call(Builtin::If));
            args.push(if is_branch {
                arg.cast_within(expr.ty.dtype, within.as_ref())
            } else {
                arg
            });
        }
        let flow = self.operation(expr, args, guard)?;
        self.lowered.insert(key, (flow.clone(), guard.cloned()));
        Ok(flow)
    }

    fn operation(&self, expr: &Bound, args: Vec<Flow>, guard: Option<&Flow>) -> Result<Flow> {
        let (dtype, inputs) = (expr.ty.dtype, self.run.inputs);
        Ok(match &expr.scalar {
            Scalar::Column(_) => unreachable!("a column needs no operation"),
            Scalar::Literal(value) => Flow::constant(value.clone()),
            Scalar::Param(slot) if inputs.params[*slot].is_null() => {
                Flow::constant(Value::Null(dtype))
            }
            Scalar::Param(slot) => Flow::constant(inputs.params[*slot].clone()),
            Scalar::Measure(measure) => super::measure::flow(&self.run.ctx, *measure, args, guard),
            Scalar::Cast => args[0].cast_within(dtype, guard),
            Scalar::Function(slot) => {
                let kernel = inputs.functions[*slot].kernel(self.run.ctx.controls().clone());
                Flow::guarded(kernel, args.iter().map(Flow::decoded).collect(), guard, dtype)
            }
            Scalar::Call(builtin) => {
                let args = settle_setting(*builtin, args, self.run)?;
                match on_codes(*builtin, &args) {
                    Some(flow) => flow,
                    None => self
                        .on_dictionary(*builtin, &args, dtype)
                        .unwrap_or_else(|| Flow::call(*builtin, &args, dtype, guard)),
                }
            }
        })
    }

    /// Computes a function of one symbol column once for each symbol, and looks the rows up.
    fn on_dictionary(&self, builtin: Builtin, args: &[Flow], result: DataType) -> Option<Flow> {
        let mut varying = args.iter().filter(|arg| arg.as_constant().is_none());
        let codes = varying.next().filter(|_| varying.next().is_none())?;
        let dictionary = codes.dictionary.as_ref()?;
        if dictionary.len() * 2 > self.stream.rows.range.len()
            || matches!(builtin, Builtin::IsNull | Builtin::Must)
        {
            return None;
        }
        let syms = dictionary.iter().map(|sym| Some(sym.as_str()));
        let each = Flow::column(syms.chain([None]).collect());
        let args: Vec<Flow> = args
            .iter()
            .map(|arg| if arg.id() == codes.id() { &each } else { arg }.clone())
            .collect();
        // Bytes are quicker to look up than bits.
        let stored = if result == DataType::B8 { DataType::U8 } else { result };
        let answers = Flow::call(builtin, &args, result, None).cast(stored);
        // An error here may be for a symbol that no row has.
        let rows = Rows::all(dictionary.len() + usize::from(codes.nullable));
        let (mut answers, _) = collect_as(&self.run.ctx, &rows, &[(answers, stored)]).ok()?;
        let answers = answers.remove(0).contiguous(&self.run.ctx).ok()?;
        let codes = codes.read_as(DataType::I64).or_else(dictionary.len() as i64);
        Some(Flow::gather(answers, &codes).cast(result))
    }
}

/// The rows in which a branching call needs an argument, given its first.
fn reaches(expr: &Bound, index: usize, test: &Flow) -> Option<Flow> {
    let test = || test.cast(DataType::B8);
    match (&expr.scalar, index) {
        (Scalar::Call(Builtin::If), 1) => Some(test()),
        (Scalar::Call(Builtin::If | Builtin::Or), _) => Some(test().or_else(false).not()),
        (Scalar::Call(Builtin::And), _) => Some(test().or_else(true)),
        _ => None,
    }
}

/// Makes sure that a builtin's setting is a constant. It may have been left to a kernel because it
/// fails, or calls a Rust function.
pub(super) fn settle_setting(
    builtin: Builtin,
    mut args: Vec<Flow>,
    run: &Run,
) -> Result<Vec<Flow>> {
    if let Some(setting) =
        args.last_mut().filter(|arg| builtin.ends_with_setting() && arg.as_constant().is_none())
    {
        *setting = Flow::constant(Rows::all(1).column(&run.ctx, setting)?.value(0));
    }
    Ok(args)
}

/// Tests symbols for equality by their codes.
fn on_codes(builtin: Builtin, args: &[Flow]) -> Option<Flow> {
    let ([a, b], Builtin::Eq | Builtin::Ne | Builtin::In | Builtin::NotIn) = (args, builtin) else {
        return None;
    };
    let (syms, other) = if a.dictionary.is_some() { (a, b) } else { (b, a) };
    let dictionary = syms.dictionary.as_ref()?;
    let code = |value: &Value| {
        value.bytes().map(|text| dictionary.find(text).map_or(-1, |code| code as i64))
    };
    let other = match (other.as_constant(), &other.dictionary) {
        (Some(Value::Vector(set)), _) => {
            Flow::constant(set.iter().map(|item| code(&item)).collect::<Column>())
        }
        (Some(value), _) => Flow::constant(code(value)),
        (_, Some(same)) if std::sync::Arc::ptr_eq(same, dictionary) => other.read_as(DataType::I64),
        _ => return None,
    };
    Some(Flow::call(builtin, &[syms.read_as(DataType::I64), other], DataType::B8, None))
}
