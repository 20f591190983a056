//! Rust functions called from a query.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use super::{Call, Kernel};
use crate::data::{ColumnType, DataType, Layout, Sym, Value, Vector};
use crate::runtime::{Controls, RayError, Result, bail};

/// Computes one lane from that lane of each argument. Symbols come and go as text.
type LaneBody = dyn Fn(&[&Vector<'_>], usize) -> Result<Value> + Send + Sync;

/// A Rust function with its signature. It is called once for each row that has no null argument.
pub(crate) struct UserFunction {
    /// For plans and errors.
    pub(crate) name: Sym,
    /// The types that its arguments are cast to.
    pub(crate) params: Vec<DataType>,
    /// `nullable` says whether the function itself may give a null.
    pub(crate) result: ColumnType,
    pub(crate) body: Box<LaneBody>,
}

impl UserFunction {
    pub(crate) fn kernel(self: &Arc<Self>, controls: Controls) -> Kernel {
        let function = self.clone();
        let kernel = Kernel::fallible(move |call, out| {
            catch_unwind(AssertUnwindSafe(|| function.run(&controls, call, out)))
                .unwrap_or_else(|panic| Err(RayError::of_panic(&function.name, &*panic)))
        });
        kernel.making_nulls(self.result.nullable)
    }

    fn run(&self, controls: &Controls, call: &Call<'_, '_>, out: &mut Vector<'_>) -> Result<()> {
        let ColumnType { dtype, nullable, .. } = self.result;
        let layout = if dtype == DataType::Sym { Layout::Bytes } else { Layout::of(dtype) };
        let mut calls = 0;
        for lane in 0..out.len() {
            let mut value = Value::NULL;
            if call.live.get(lane) {
                // A function may be slow, and reading the clock costs as much as a quick one.
                if calls % 8 == 0 {
                    controls.check()?;
                }
                calls += 1;
                value = (self.body)(call.args, lane)?;
                let fits = if value.is_null() { nullable } else { value.dtype() == dtype };
                if !fits {
                    bail!(Type, "`{}` gave {value}, which is no `{dtype}`", self.name);
                }
                out.valid.set(lane, !value.is_null());
            }
            match layout {
                Layout::Bits => out.bits.set(lane, value.word() == Some(1)),
                Layout::Words => out.words_mut()[lane] = value.word().unwrap_or(0),
                Layout::Bytes => out.texts.push(value.bytes().unwrap_or_default()),
                Layout::Boxed => out.values.push(value),
            }
        }
        Ok(())
    }
}
