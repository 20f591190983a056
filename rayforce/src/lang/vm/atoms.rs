//! Numbers and truths on the machine's stack. They move by their parts, since copying a whole
//! value that was just written in parts stalls the processor.

use rayforce_syntax::Builtin;

use crate::data::Value;

#[derive(Clone, Copy)]
pub(super) enum Atom {
    I64(i64),
    F64(f64),
    B8(bool),
}

impl Atom {
    #[inline(always)]
    pub(super) fn of(value: &Value) -> Option<Atom> {
        match *value {
            Value::I64(n) => Some(Atom::I64(n)),
            Value::F64(x) => Some(Atom::F64(x)),
            Value::B8(truth) => Some(Atom::B8(truth)),
            _ => None,
        }
    }

    #[inline(always)]
    pub(super) fn value(self) -> Value {
        match self {
            Atom::I64(n) => Value::I64(n),
            Atom::F64(x) => Value::F64(x),
            Atom::B8(truth) => Value::B8(truth),
        }
    }

    #[inline(always)]
    pub(super) fn push_onto(self, stack: &mut Vec<Value>) {
        match self {
            Atom::I64(n) => stack.extend(std::iter::once_with(|| Value::I64(n))),
            Atom::F64(x) => stack.extend(std::iter::once_with(|| Value::F64(x))),
            Atom::B8(truth) => stack.extend(std::iter::once_with(|| Value::B8(truth))),
        }
    }
}

#[inline(always)]
pub(super) fn push_clone(stack: &mut Vec<Value>, value: &Value) {
    match Atom::of(value) {
        Some(atom) => atom.push_onto(stack),
        None => stack.extend_from_slice(std::slice::from_ref(value)),
    }
}

/// `truncate`, with no call to drop an atom.
#[inline(always)]
pub(super) fn cut_to(stack: &mut Vec<Value>, len: usize) {
    while stack.len() > len {
        match stack.last().and_then(Atom::of) {
            Some(_) => std::mem::forget(stack.pop()),
            None => stack.truncate(stack.len() - 1),
        }
    }
}

/// What the machine does on atoms that is too common to leave to a kernel. `None` leaves it.
#[inline(always)]
pub(super) fn quickly(operator: Builtin, a: &Value, b: &Value) -> Option<Atom> {
    use Builtin::*;
    fn compared<T: PartialOrd>(operator: Builtin, a: T, b: T) -> Option<Atom> {
        Some(Atom::B8(match operator {
            Eq => a == b,
            Ne => a != b,
            Lt => a < b,
            Le => a <= b,
            Gt => a > b,
            Ge => a >= b,
            _ => return None,
        }))
    }
    match (a, b, operator) {
        (&Value::I64(a), &Value::I64(b), _) => match operator {
            Add => a.checked_add(b).map(Atom::I64),
            Subtract => a.checked_sub(b).map(Atom::I64),
            Multiply => a.checked_mul(b).map(Atom::I64),
            FloorDivide if b > 0 => Some(Atom::I64(a.div_euclid(b))),
            Remainder if b > 0 => Some(Atom::I64(a.rem_euclid(b))),
            _ => compared(operator, a, b),
        },
        (&Value::F64(a), &Value::F64(b), _) => match operator {
            Add => Some(Atom::F64(a + b)),
            Subtract => Some(Atom::F64(a - b)),
            Multiply => Some(Atom::F64(a * b)),
            Divide => Some(Atom::F64(a / b)),
            _ => compared(operator, a, b),
        },
        (Value::B8(a), Value::B8(b), And | Or) => {
            Some(Atom::B8(if operator == And { a & b } else { a | b }))
        }
        _ => None,
    }
}
