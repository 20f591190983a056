//! The shape of an element-wise kernel.

use smallvec::SmallVec;

use crate::data::word::{Bounds, Interval};
use crate::data::{DataType, Mask, Value, Vector};
use crate::runtime::Result;

/// The most arguments that a kernel, or a Rust function in a query, can take.
pub(crate) const MAX_ARGS: usize = 12;

/// What is known of an argument when its kernel is chosen.
#[derive(Clone, Copy)]
pub(crate) struct Operand<'v> {
    pub(crate) dtype: DataType,
    pub(crate) nullable: bool,
    pub(crate) constant: Option<&'v Value>,
    /// The bounds of an integer or temporal argument. Finding them may read a column.
    pub(crate) bounds: &'v dyn Fn() -> Bounds,
}

/// One morsel's arguments.
pub(crate) struct Call<'c, 'a> {
    pub(crate) args: &'c [&'c Vector<'a>],
    /// The lanes whose results matter. Only these may raise an error or reach a Rust function.
    pub(crate) live: Mask,
}

type Body = dyn for<'a> Fn(&Call<'_, 'a>, &mut Vector<'a>) -> Result<()> + Send + Sync;

/// What a test does, in terms that stored columns can answer without being read into vectors. A
/// number is an argument's position.
pub(crate) enum Shortcut {
    Within(usize, SmallVec<[Interval; 1]>),
    /// Whether the first is less than the second or, if `negated`, is not.
    Less {
        pair: [usize; 2],
        negated: bool,
    },
}

/// An element-wise function, chosen for its argument types.
pub(crate) struct Kernel {
    body: Box<Body>,
    /// Whether it can raise an error.
    pub(crate) fallible: bool,
    /// Whether it is much dearer than arithmetic, and so should see only rows that are wanted.
    pub(crate) costly: bool,
    /// Whether a null argument makes a null result.
    strict: bool,
    /// Whether it makes nulls of its own or, if it is not strict, any at all.
    pub(crate) makes_nulls: bool,
    /// The bounds of its result, if it is an integer and they are known.
    pub(crate) bounds: Option<Bounds>,
    /// Every result is a multiple of this above the lower bound.
    pub(crate) step: u64,
    pub(crate) shortcut: Option<Shortcut>,
}

impl Kernel {
    /// A kernel that cannot fail. `body` finds its output reset to the arguments' length and null
    /// wherever an argument is, and writes every lane.
    pub(crate) fn new(
        body: impl for<'a> Fn(&Call<'_, 'a>, &mut Vector<'a>) + Send + Sync + 'static,
    ) -> Kernel {
        let kernel = Kernel::fallible(move |call, out| {
            body(call, out);
            Ok(())
        });
        Kernel { fallible: false, ..kernel }
    }

    /// Like [`Self::new`], for a body that can fail on a live lane.
    pub(crate) fn fallible(
        body: impl for<'a> Fn(&Call<'_, 'a>, &mut Vector<'a>) -> Result<()> + Send + Sync + 'static,
    ) -> Kernel {
        Kernel {
            body: Box::new(body),
            fallible: true,
            costly: false,
            strict: true,
            makes_nulls: false,
            bounds: None,
            step: 1,
            shortcut: None,
        }
    }

    /// The body sees null arguments for itself, and its output starts out all valid.
    pub(crate) fn handling_nulls(self) -> Kernel {
        Kernel { strict: false, ..self }
    }

    pub(crate) fn costly(self, costly: bool) -> Kernel {
        Kernel { costly, ..self }
    }

    pub(crate) fn making_nulls(self, makes_nulls: bool) -> Kernel {
        Kernel { makes_nulls, ..self }
    }

    pub(crate) fn bounded(self, bounds: impl Into<Option<Bounds>>) -> Kernel {
        Kernel { bounds: bounds.into(), ..self }
    }

    pub(crate) fn with_shortcut(self, shortcut: Option<Shortcut>) -> Kernel {
        Kernel { shortcut, ..self }
    }

    pub(crate) fn stepping(self, step: u64) -> Kernel {
        Kernel { step, ..self }
    }

    /// Whether its result may be null, given whether any argument may be.
    pub(crate) fn is_nullable(&self, any_argument: bool) -> bool {
        self.makes_nulls || (self.strict && any_argument)
    }

    /// Computes `len` lanes, of which only those in `guard` can raise.
    #[inline]
    pub(crate) fn run<'a>(
        &self,
        args: &[&Vector<'a>],
        len: usize,
        guard: Mask,
        out: &mut Vector<'a>,
    ) -> Result<()> {
        out.reset(len);
        if self.strict {
            args.iter().for_each(|arg| out.valid &= arg.valid);
        }
        (self.body)(&Call { args, live: out.valid & guard }, out)
    }
}
