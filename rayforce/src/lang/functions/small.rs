//! Runs the engine's kernels straight on atoms and on vectors of one morsel, where making a plan
//! would cost fifty times the work. Whatever this declines is left to a plan.

use hashbrown::HashMap;
use rayforce_syntax::{Builtin, Class, Nulls};

use crate::data::word::{Bounds, KeyMap};
use crate::data::{Column, DataType, Layout, MORSEL, Mask, Value, Vector};
use crate::kernel::{Kernel, Operand, cast, scalar};
use crate::runtime::Result;

const MOST_ARGS: usize = 3;

#[derive(Default)]
pub(in crate::lang) struct Cache {
    /// By builtin and argument types. `None` if the rule refuses them.
    calls: HashMap<(Builtin, [DataType; MOST_ARGS]), Option<Compiled>>,
    casts: HashMap<[DataType; 2], Kernel>,
}

struct Compiled {
    casts: Vec<Option<Kernel>>,
    kernel: Kernel,
    result: DataType,
}

impl Compiled {
    /// For any values of these types, so it knows no bounds and no constants.
    fn new(builtin: Builtin, types: &[DataType]) -> Option<Compiled> {
        let result = builtin.signature().rule.result(types)?;
        let describe = |types: &[DataType], choose: &mut dyn FnMut(&[Operand])| {
            let bounds: Vec<_> =
                types.iter().map(|&dtype| move || Bounds::of_type(dtype)).collect();
            let operands = types.iter().zip(&bounds).map(|(&dtype, bounds)| Operand {
                dtype,
                nullable: true,
                constant: None,
                bounds,
            });
            choose(&operands.collect::<Vec<_>>());
        };
        // Symbols are loaded as text.
        let loaded: Vec<DataType> = types
            .iter()
            .map(|&dtype| if dtype == DataType::Sym { DataType::Str } else { dtype })
            .collect();
        let (mut wanted, mut casts, mut kernel) = (Vec::new(), Vec::new(), None);
        describe(&loaded, &mut |operands| {
            wanted = (0..types.len())
                .map(|index| scalar::operand_type(builtin, operands, index, result))
                .collect();
            let cast = |(from, &to): (&Operand, &DataType)| {
                (!cast::is_free(from.dtype, to)).then(|| cast::kernel(from, to))
            };
            casts = operands.iter().zip(&wanted).map(cast).collect();
        });
        describe(&wanted, &mut |operands| kernel = Some(scalar::kernel(builtin, operands, result)));
        Some(Compiled { casts, kernel: kernel?, result })
    }
}

/// Loads an atom or a short vector, with symbols as text.
fn load<'a>(value: &'a Value, len: usize, into: &mut Vector<'a>) {
    match value {
        Value::Vector(items) if items.dtype() == DataType::Sym => {
            into.reset(len);
            for lane in 0..len {
                let text = items.bytes(lane);
                into.texts.lend(text.unwrap_or_default());
                into.valid.set(lane, text.is_some());
            }
        }
        Value::Vector(items) => items.read(0..len, into),
        _ if value.dtype() == DataType::Sym => into.splat(value, Layout::Bytes, len),
        _ => into.splat(value, Layout::of(value.dtype()), len),
    }
}

impl Cache {
    pub(super) fn builtin(&mut self, builtin: Builtin, args: &[Value]) -> Option<Result<Value>> {
        let signature = builtin.signature();
        match (signature.class, args) {
            // Outside a query, these do not work item by item.
            _ if builtin.ends_with_setting() || signature.nulls == Nulls::Branches => None,
            (Class::Scalar | Class::Variadic, _) if args.len() == signature.rule.arity() => {
                self.scalar(builtin, args)
            }
            _ => None,
        }
    }

    fn scalar(&mut self, builtin: Builtin, args: &[Value]) -> Option<Result<Value>> {
        let (mut types, mut len) = ([DataType::Null; MOST_ARGS], None);
        for (arg, dtype) in args.iter().zip(&mut types) {
            *dtype = match arg {
                Value::Vector(items)
                    if *len.get_or_insert(items.len()) != items.len() || items.len() > MORSEL =>
                {
                    return None;
                }
                Value::Vector(items) => items.dtype(),
                atom => atom.dtype(),
            };
            if !dtype.is_atom() {
                return None;
            }
        }
        let compiled = self
            .calls
            .entry((builtin, types))
            .or_insert_with(|| Compiled::new(builtin, &types[..args.len()]));
        let (compiled, lanes) = (compiled.as_ref()?, len.unwrap_or(1));
        Some(run(compiled, args, lanes, &[], &mut |inputs| {
            let mut out = Vector::default();
            compiled.kernel.run(inputs, lanes, Mask::ALL, &mut out)?;
            Ok(match len {
                Some(_) => Column::from_vector(compiled.result, &out)?.into(),
                None => out.value(0, compiled.result),
            })
        }))
    }

    /// A cast of a short vector of numbers to other numbers, or to strings.
    pub(super) fn cast(&mut self, items: &Column, to: DataType) -> Option<Result<Value>> {
        let (from, len) = (items.dtype(), items.len());
        if !from.is_number()
            || !(to.is_number() || to == DataType::Str)
            || len > MORSEL
            || cast::is_free(from, to)
        {
            return None;
        }
        let operand = Operand {
            dtype: from,
            nullable: true,
            constant: None,
            bounds: &|| Bounds::of_type(from),
        };
        let kernel = self.casts.entry([from, to]).or_insert_with(|| cast::kernel(&operand, to));
        let (vector, mut out) = (loaded(items), Vector::default());
        let cast = kernel.run(&[&vector], len, Mask::ALL, &mut out);
        Some(cast.and_then(|()| Column::from_vector(to, &out)).map(Value::Vector))
    }

    /// Which of a few items are in a small set of their type.
    pub(super) fn contains(&mut self, items: &Column, set: &Column) -> Option<Result<Column>> {
        let is_plain = |column: &Column| {
            column.dtype() == items.dtype()
                && column.null_count() == 0
                && column.width().is_some()
                && column.dictionary().is_none()
        };
        if !is_plain(items) || !is_plain(set) || items.len().saturating_mul(set.len()) > MORSEL {
            return None;
        }
        let (mut vector, members, keys) = (loaded(items), loaded(set), KeyMap::of(items.dtype()));
        let (words, members) = (vector.words::<u64>(), members.words::<u64>());
        vector.bits = Mask::from_fn(words.len(), |lane| {
            members.iter().any(|&member| keys.key(member) == keys.key(words[lane]))
        });
        Some(Column::from_vector(DataType::B8, &vector))
    }

    /// The items at these positions, which are in range and at most a morsel.
    pub(super) fn gather(&mut self, items: &Column, positions: &[usize]) -> Option<Result<Column>> {
        if let Some(words) = items.plain_words() {
            return Some(Ok(Column::from_word_vec(
                items.dtype(),
                positions.iter().map(|&row| words[row]).collect(),
            )));
        }
        if items.dtype() == DataType::Sym {
            return items.symbols_at(positions).map(Ok);
        }
        items.dtype().is_atom().then(|| {
            let vector = &mut Vector::default();
            items.gather(positions, vector);
            Column::from_vector(items.dtype(), vector)
        })
    }

    /// The order keys of a short vector of numbers or times.
    pub(super) fn keys(&mut self, items: &Column) -> Option<Vec<Option<i64>>> {
        let is_words = Layout::of(items.dtype()) == Layout::Words && items.dtype() != DataType::Sym;
        (is_words && items.len() <= MORSEL).then(|| {
            let vector = &mut Vector::default();
            items.read(0..items.len(), vector);
            let map = KeyMap::of(items.dtype());
            vector
                .words()
                .iter()
                .enumerate()
                .map(|(lane, &word)| vector.valid.get(lane).then(|| map.key(word)))
                .collect()
        })
    }
}

fn loaded(items: &Column) -> Vector<'_> {
    let mut vector = Vector::default();
    items.read(0..items.len(), &mut vector);
    vector
}

/// Loads and casts each argument in turn, then hands them all to `finish`.
fn run<'a>(
    compiled: &Compiled,
    args: &'a [Value],
    len: usize,
    loaded: &[&Vector<'a>],
    finish: &mut dyn FnMut(&[&Vector<'a>]) -> Result<Value>,
) -> Result<Value> {
    let Some(arg) = args.get(loaded.len()) else {
        return finish(loaded);
    };
    let mut next = |input: &Vector<'a>| {
        let mut inputs = [input; MOST_ARGS];
        inputs[..loaded.len()].copy_from_slice(loaded);
        run(compiled, args, len, &inputs[..=loaded.len()], finish)
    };
    let mut vector = Vector::default();
    load(arg, len, &mut vector);
    let Some(cast) = &compiled.casts[loaded.len()] else { return next(&vector) };
    let mut converted = Vector::default();
    cast.run(&[&vector], len, Mask::ALL, &mut converted).and_then(|()| next(&converted))
}
