//! Three-valued logic, branches and the handling of nulls.

use rayforce_syntax::Builtin;

use super::{Kernel, Operand, cast, loops};
use crate::data::word::{Bounds, KeyMap};
use crate::data::{Layout, Mask, Vector};
use crate::runtime::bail;

pub(super) fn kernel(builtin: Builtin, operands: &[Operand]) -> Kernel {
    let last = &operands[operands.len() - 1];
    let layout = Layout::of(last.dtype);
    let bounds_from = |first: usize| {
        let is_integer = layout == Layout::Words && KeyMap::of(last.dtype) == KeyMap::Signed;
        let values = operands[first..].iter().filter(|_| is_integer);
        values.map(|operand| (operand.bounds)()).reduce(Bounds::union)
    };
    let any_nullable = |first: usize| operands[first..].iter().any(|operand| operand.nullable);
    match builtin {
        Builtin::Not => Kernel::new(|call, out| out.bits = !call.args[0].bits),
        Builtin::And | Builtin::Or => {
            // The value that decides the result whatever the other side is.
            let flip = if builtin == Builtin::And { Mask::ALL } else { Mask::NONE };
            Kernel::new(move |call, out| {
                let (a, b) = (call.args[0], call.args[1]);
                let decided = (a.bits ^ flip) & a.valid | (b.bits ^ flip) & b.valid;
                out.bits = decided ^ flip;
                out.valid = decided | a.valid & b.valid;
            })
            .handling_nulls()
            .making_nulls(any_nullable(0))
        }
        Builtin::If => Kernel::new(move |call, out| {
            let (taken, a, b) = (call.args[0].truths(), call.args[1], call.args[2]);
            choose(layout, &taken, a, b, out);
            out.valid = taken & a.valid | !taken & b.valid;
        })
        .handling_nulls()
        .making_nulls(any_nullable(1))
        .bounded(bounds_from(1)),
        Builtin::Fill => Kernel::new(move |call, out| {
            let (fallback, x) = (call.args[0], call.args[1]);
            choose(layout, &x.valid, x, fallback, out);
            out.valid = x.valid | fallback.valid;
        })
        .handling_nulls()
        .making_nulls(operands.iter().all(|operand| operand.nullable))
        .bounded(bounds_from(0)),
        Builtin::IsNull => Kernel::new(|call, out| out.bits = !call.args[0].valid).handling_nulls(),
        _ => Kernel::fallible(move |call, out| {
            if !(call.live & !call.args[0].valid).is_empty() {
                bail!(Domain, "`must` met a null");
            }
            cast::copy_lanes(layout, call.args[0], out);
            Ok(())
        })
        .handling_nulls()
        .bounded(bounds_from(0)),
    }
}

/// The first argument, made null wherever the second is.
pub(crate) fn masked_by_nulls(layout: Layout) -> Kernel {
    Kernel::new(move |call, out| cast::copy_lanes(layout, call.args[0], out))
}

/// Null where an integer is zero, for [`masked_by_nulls`].
pub(crate) fn null_if_zero() -> Kernel {
    Kernel::new(|call, out| {
        let counts = call.args[0].words::<u64>();
        out.valid &= Mask::of_words(counts, counts, |count, _| count != 0);
        out.words_mut::<u64>();
    })
    .making_nulls(true)
}

/// Writes `a`'s values in the lanes of `mask`, and `b`'s in the others.
pub(super) fn choose<'a>(
    layout: Layout,
    mask: &Mask,
    a: &Vector<'a>,
    b: &Vector<'a>,
    out: &mut Vector<'a>,
) {
    let sources = (0..out.len()).map(|lane| (lane, if mask.get(lane) { a } else { b }));
    match layout {
        Layout::Bits => out.bits = *mask & a.bits | !*mask & b.bits,
        Layout::Words => loops::blend(mask, a.words(), b.words(), out.words_mut()),
        Layout::Bytes => sources.for_each(|(lane, from)| out.texts.push_from(&from.texts, lane)),
        Layout::Boxed => out.values.extend(sources.map(|(lane, from)| from.values[lane].clone())),
    }
}
