//! Decides which columns of a file are read, and under which names.

use hashbrown::HashMap;

use super::CsvOptions;
use super::margins::{self, TITLE_HINT};
use super::scan::Scan;
use super::settle::{Outcomes, settle};
use super::target::Target;
use crate::data::{Column, ColumnType, DataType, Domain, Field, Sym};
use crate::plan::suggestion;
use crate::runtime::{Result, bail};

/// What a column's field depends on, apart from its type.
#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    has_nulls: bool,
    pub(super) has_values: bool,
    /// Whether a value is anything but empty text.
    has_content: bool,
}

impl Tally {
    pub(super) fn add(&mut self, column: &Column) {
        let has_values = column.null_count() < column.len();
        self.has_nulls |= column.null_count() > 0;
        self.has_values |= has_values;
        let is_filled = |row| column.bytes(row).is_some_and(|text| !text.is_empty());
        self.has_content = self.has_content
            || has_values && (!column.dtype().is_text() || (0..column.len()).any(is_filled));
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

/// The `wanted` columns, or else all of them, each with what `pass` made of it.
pub(super) fn columns<'a, T: Tallied>(
    scan: &Scan<'a>,
    options: &CsvOptions,
    wanted: Option<&[(Field, Domain)]>,
    pass: impl FnMut(&[Target<'a>]) -> Result<Outcomes<'a, T>>,
) -> Result<Vec<(Field, Target<'a>, T)>> {
    let targets = match (wanted, &options.types) {
        (Some(_), Some(_)) => {
            bail!(Domain, "the row type gives the column types, so the option `types` cannot")
        }
        (Some(wanted), None) => wanted.iter().map(|wanted| by_name(scan, wanted)).collect(),
        (None, Some(types)) => by_position(scan, types),
        (None, None) => {
            margins::refuse_units(scan, options)?;
            let positions = 0..scan.layout.names.len();
            Ok(positions.map(|position| Target::inferred(position, &scan.spelling)).collect())
        }
    };
    let columns = settle(scan, targets?, pass)?;
    let Some(wanted) = wanted else { return name(scan, columns) };
    let with_field =
        |((field, _), (target, outcome)): (&(Field, _), _)| (field.clone(), target, outcome);
    Ok(wanted.iter().zip(columns).map(with_field).collect())
}

fn name<'a, T: Tallied>(
    scan: &Scan<'a>,
    columns: Vec<(Target<'a>, T)>,
) -> Result<Vec<(Field, Target<'a>, T)>> {
    let (file, mut named, mut numbers) = (scan.file(), Vec::new(), HashMap::new());
    for ((name, (target, outcome)), number) in scan.layout.names.iter().zip(columns).zip(1..) {
        let tally = outcome.tally();
        let name = match name.as_str() {
            "" if scan.layout.empty_name == Some(target.position) => name.clone(),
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

/// The column of the field's name or, failing that, of its name in another case.
fn by_name<'a>(
    scan: &Scan<'a>,
    (Field { name, ty }, domain): &(Field, Domain),
) -> Result<Target<'a>> {
    let (file, names) = (scan.file(), &scan.layout.names);
    let (is_exact, lower) = (names.contains(name), name.to_lowercase());
    let is_it = |other: &Sym| if is_exact { other == name } else { other.to_lowercase() == lower };
    let mut positions = (0..names.len()).filter(|&position| is_it(&names[position]));
    match (positions.next(), positions.next()) {
        (Some(position), None) => stated(scan, position, *ty, *domain),
        (Some(_), Some(_)) => bail!(Schema, "{file}: two columns are named `{name}`"),
        (None, _) => {
            let hint = suggestion(name, names.iter().map(Sym::as_str));
            let is_doubtful = names.iter().any(|name| name.is_empty());
            let title = if is_doubtful { TITLE_HINT } else { "" };
            bail!(Schema, "{file}: there is no column `{name}`{hint}{title}")
        }
    }
}

fn by_position<'a>(scan: &Scan<'a>, types: &[DataType]) -> Result<Vec<Target<'a>>> {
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

fn stated<'a>(
    scan: &Scan<'a>,
    position: usize,
    ty: ColumnType,
    domain: Domain,
) -> Result<Target<'a>> {
    if !ty.dtype.is_atom() {
        let (name, dtype) = (&scan.layout.names[position], ty.dtype);
        bail!(Type, "the column `{name}` cannot be read as `{dtype}`: a CSV field holds one atom");
    }
    Ok(Target::stated(position, ty, domain, &scan.spelling))
}
