//! Decides which columns of a file are read, under which names and as which types.

use hashbrown::HashMap;

use super::CsvOptions;
use super::cell::Cell;
use super::column::Target;
use super::infer::Guess;
use super::layout::TITLE_HINT;
use super::scan::Scan;
use crate::data::{Column, ColumnType, DataType, Domain, Field, Sym};
use crate::plan::suggestion;
use crate::runtime::{Result, bail};

/// For each target, what a pass over the file made of it, or else cells that refute its guessed type.
pub(super) type Outcomes<'a, T> = Vec<Result<T, Vec<Cell<'a>>>>;

/// What a column's field depends on, apart from its type.
#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    has_nulls: bool,
    has_values: bool,
    /// Whether a value is anything but empty text.
    has_content: bool,
}

impl Tally {
    pub(super) fn add(&mut self, column: &Column) {
        let has_values = column.null_count() < column.len();
        self.has_nulls |= column.null_count() > 0;
        self.has_values |= has_values;
        self.has_content |=
            has_values && column.iter().any(|value| !value.is_null() && value.as_str() != Some(""));
    }
}

/// What a pass over the file keeps of a column.
pub(super) trait Tallied {
    fn tally(&self) -> Tally;
}

impl Tallied for Tally {
    fn tally(&self) -> Tally {
        *self
    }
}

impl Tallied for Column {
    fn tally(&self) -> Tally {
        let mut tally = Tally::default();
        tally.add(self);
        tally
    }
}

/// The columns that have the names of these fields.
pub(super) fn of_fields(
    scan: &Scan<'_>,
    options: &CsvOptions,
    wanted: &[(Field, Domain)],
) -> Result<(Vec<Field>, Vec<Target>)> {
    if options.types.is_some() {
        bail!(Domain, "the row type gives the column types, so the option `types` cannot");
    }
    let (file, names) = (scan.file(), &scan.layout.names);
    let target = |(field @ Field { name, ty }, domain): &(Field, Domain)| {
        let mut positions = (0..names.len()).filter(|&position| names[position] == *name);
        match (positions.next(), positions.next()) {
            (Some(position), None) => Ok((field.clone(), stated(scan, position, *ty, *domain)?)),
            (Some(_), Some(_)) => bail!(Schema, "{file}: two columns are named `{name}`"),
            (None, _) => {
                let hint = suggestion(name, names.iter().map(Sym::as_str));
                bail!(Schema, "{file}: there is no column `{name}`{hint}")
            }
        }
    };
    wanted.iter().map(target).collect()
}

/// Every column of the file, of the stated types or of inferred ones, with what `pass` made of it.
pub(super) fn of_file<'a, T: Tallied>(
    scan: &Scan<'a>,
    options: &CsvOptions,
    pass: impl Fn(&[Target]) -> Result<Outcomes<'a, T>>,
) -> Result<Vec<(Field, Target, T)>> {
    let columns = match &options.types {
        Some(types) => {
            let targets = by_position(scan, types)?;
            let outcomes = pass(&targets)?;
            targets.into_iter().zip(outcomes.into_iter().flatten()).collect()
        }
        None => infer(scan, options, pass)?,
    };
    let (file, mut named, mut numbers) = (scan.file(), Vec::new(), HashMap::new());
    for ((name, (target, outcome)), number) in scan.layout.names.iter().zip(columns).zip(1..) {
        let tally = outcome.tally();
        let name = match name.as_str() {
            // Other programs leave a first column of row labels unnamed.
            "" if number == 1 => Sym::new("column1"),
            // A delimiter at the end of each line makes a column of nothing.
            "" if !tally.has_content => continue,
            "" => bail!(Schema, "{file}: column {number} has no name in the header{TITLE_HINT}"),
            _ => name.clone(),
        };
        if let Some(earlier) = numbers.insert(name.clone(), number) {
            bail!(Schema, "{file}: columns {earlier} and {number} are both named `{name}`");
        }
        let field = Field { name, ty: ColumnType::new(target.ty.dtype, tally.has_nulls) };
        named.push((field, target, outcome));
    }
    Ok(named)
}

fn stated(scan: &Scan<'_>, position: usize, ty: ColumnType, domain: Domain) -> Result<Target> {
    if !ty.dtype.is_atom() {
        let (name, dtype) = (&scan.layout.names[position], ty.dtype);
        bail!(Type, "the column `{name}` cannot be read as `{dtype}`: a CSV field holds one atom");
    }
    Ok(Target::stated(position, ty, domain))
}

fn by_position(scan: &Scan<'_>, types: &[DataType]) -> Result<Vec<Target>> {
    // Unnamed columns at the end need no type, as they are dropped if they are empty.
    let names = &scan.layout.names;
    let named = names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
    if !(named..=names.len()).contains(&types.len()) {
        let (file, stated) = (scan.file(), types.len());
        bail!(Length, "{file}: the number of types is {stated}, but that of columns is {named}");
    }
    let target = |position| {
        let dtype = types.get(position).copied().unwrap_or(DataType::Sym);
        stated(scan, position, ColumnType::new(dtype, true), Domain::Any)
    };
    (0..names.len()).map(target).collect()
}

/// Reads each column as the type that its first rows suggest. If a later cell rules that type out,
/// the column is read again as the next, so no value is ever converted from a wrong guess.
fn infer<'a, T: Tallied>(
    scan: &Scan<'a>,
    options: &CsvOptions,
    pass: impl Fn(&[Target]) -> Result<Outcomes<'a, T>>,
) -> Result<Vec<(Target, T)>> {
    let (sample, names) = (scan.sample(), &scan.layout.names);
    let may_have_decimal_commas =
        options.decimal_comma.is_none() && scan.layout.dialect.delimiter == b';';
    let mut guesses = scan.ctx.map(0..names.len(), |position| {
        let cells = sample.column(position);
        let guess = Guess::new(cells.clone(), sample.rows_in_file, &scan.spelling);
        if may_have_decimal_commas && guess.wants_decimal_comma(cells, &scan.spelling) {
            let (file, name) = (scan.file(), &names[position]);
            bail!(
                Domain,
                "{file}: the column `{name}` seems to hold numbers with decimal commas; say whether \
                 it does with `CsvOptions::decimal_comma`"
            );
        }
        Ok(guess)
    })?;
    let mut columns: Vec<Option<(Target, T)>> = guesses.iter().map(|_| None).collect();
    loop {
        let unread = (0..columns.len()).filter(|&position| columns[position].is_none());
        let targets: Vec<Target> =
            unread.map(|position| Target::guessed(position, guesses[position].dtype())).collect();
        if targets.is_empty() {
            return Ok(columns.into_iter().flatten().collect());
        }
        for (outcome, target) in pass(&targets)?.into_iter().zip(targets) {
            let (position, is_text) = (target.position, target.ty.dtype.is_text());
            let guess = &mut guesses[position];
            match outcome {
                Ok(column) if !is_text && !column.tally().has_values => guess.make_text(),
                Ok(column) => columns[position] = Some((target, column)),
                Err(misfits) => misfits.iter().for_each(|&cell| guess.admit(cell, &scan.spelling)),
            }
        }
    }
}
