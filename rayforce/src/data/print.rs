//! How values and tables print.

use std::fmt::{self, Display, Formatter, Write};

use unicode_width::UnicodeWidthStr;

use super::{Column, Dict, Frame, Value};

/// A longer table shows this many rows, half from each end.
const SHOWN_ROWS: usize = 20;
/// A longer cell is cut short.
const CELL_CHARS: usize = 60;

/// Writes a value as Rayfall does. With `{:#}`, a string is written bare. A width, as in
/// `{:80}`, is the room on a line: a vector is cut short to fit, and a table leaves columns out.
impl Display for Value {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Value::Null(dtype) => f.write_str(dtype.null_literal()),
            Value::B8(b) => write!(f, "{b}"),
            Value::U8(n) => write!(f, "{n:#04x}"),
            Value::I16(n) => write!(f, "{n}"),
            Value::I32(n) => write!(f, "{n}"),
            Value::I64(n) => write!(f, "{n}"),
            Value::U64(n) => write!(f, "{n}"),
            Value::F32(x) => write!(f, "{x:?}"),
            Value::F64(x) => write!(f, "{x:?}"),
            Value::Decimal(decimal) => write!(f, "{decimal}"),
            Value::Date(date) => write!(f, "{date}"),
            Value::Time(time) => write!(f, "{time}"),
            Value::Timestamp(instant) => write!(f, "{instant}"),
            Value::Timespan(length) => write!(f, "{length}"),
            Value::Guid(guid) => write!(f, "{guid}"),
            Value::Sym(sym) | Value::Name(sym) => f.write_str(sym),
            Value::Handle(handle) => write!(f, "{handle}"),
            Value::Function(function) => write!(f, "{}", function.0),
            Value::Str(text) if f.alternate() => f.write_str(text),
            Value::Str(text) => write_quoted(f, text),
            Value::Vector(items) => Display::fmt(items, f),
            Value::Dict(dict) => write!(f, "{dict}"),
            Value::Table(frame) => Display::fmt(frame, f),
        }
    }
}

fn write_quoted(f: &mut impl Write, text: &str) -> fmt::Result {
    f.write_char('"')?;
    text.chars().try_for_each(|c| match c {
        '"' | '\\' => write!(f, "\\{c}"),
        _ => write_visible(f, c),
    })?;
    f.write_char('"')
}

/// Escapes control characters, so that data cannot break a table's lines or drive the terminal.
fn write_visible(f: &mut impl Write, c: char) -> fmt::Result {
    match c {
        '\n' | '\t' | '\r' => write!(f, "{}", c.escape_default()),
        _ if c.is_control() => write!(f, "\\{:03o}", u32::from(c)),
        _ => f.write_char(c),
    }
}

impl Display for Column {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (open, close) = if self.dtype().is_atom() { ('[', ']') } else { ('(', ')') };
        let Some(room) = f.width() else {
            f.write_char(open)?;
            self.iter().enumerate().try_for_each(|(row, value)| {
                write!(f, "{}{value}", if row == 0 { "" } else { " " })
            })?;
            return f.write_char(close);
        };
        let mut line = String::from(open);
        for (row, value) in self.iter().enumerate() {
            let item = cut_short(format_args!("{}{value}", if row == 0 { "" } else { " " }), room);
            if row > 0 && line.width() + item.width() + " ..]".len() > room {
                line.push_str(" ..");
                break;
            }
            line.push_str(&item);
        }
        write!(f, "{line}{close}")
    }
}

impl Display for Dict {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let is_nested = !self.keys().is_empty()
            && self.values().iter().all(|value| matches!(value, Value::Dict(_)));
        let (first, later, last) = if is_nested { ("\n  ", "\n  ", "\n") } else { ("", " ", "") };
        f.write_char('{')?;
        for (row, (key, value)) in self.keys().iter().zip(self.values().iter()).enumerate() {
            let value = value.to_string();
            let value = if is_nested { value.replace('\n', "\n  ") } else { value };
            write!(f, "{}{key}:{value}", if row == 0 { first } else { later })?;
        }
        write!(f, "{last}}}")
    }
}

/// Collects text, and stops the formatter once there is no more room.
struct Limited {
    text: String,
    room: usize,
}

impl Write for Limited {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        text.chars().try_for_each(|c| {
            self.room = self.room.checked_sub(1).ok_or(fmt::Error)?;
            write_visible(&mut self.text, c)
        })
    }
}

/// On one line, and ending in `..` if it has more than `room` characters.
pub(crate) fn cut_short(content: fmt::Arguments<'_>, room: usize) -> String {
    let mut limited = Limited { text: String::new(), room };
    if limited.write_fmt(content).is_err() {
        limited.text.push_str("..");
    }
    limited.text
}

fn cell(content: fmt::Arguments<'_>) -> String {
    cut_short(content, CELL_CHARS)
}

impl Display for Frame {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (len, half, count) = (self.len(), SHOWN_ROWS / 2, self.fields().len());
        let (first, last) =
            if len > SHOWN_ROWS { (0..half, len - half..len) } else { (0..len, 0..0) };
        let lines = 2 + first.len() + last.len() + usize::from(!last.is_empty());
        let cells = self.fields().iter().enumerate().map(|(position, field)| {
            let mut cells =
                vec![cell(format_args!("{}", field.name)), field.ty.dtype.name().into()];
            for rows in [&first, &last].into_iter().filter(|rows| !rows.is_empty()) {
                cells.extend((rows.start > 0).then(|| "..".into()));
                let values = self.slice(position, rows.clone())?;
                cells.extend(values.iter().map(|value| cell(format_args!("{value:#}"))));
            }
            Ok(cells)
        });
        let cells = match cells.collect::<crate::runtime::Result<Vec<_>>>() {
            Ok(cells) => cells.into_iter(),
            Err(error) => return write!(f, "error: {error}"),
        };
        let widest = |cells: &Vec<String>| cells.iter().map(|cell| cell.width()).max().unwrap_or(0);
        let mut room = f.width().unwrap_or(usize::MAX).saturating_sub(1);
        let fitting = cells.enumerate().take_while(|(index, cells)| {
            let left = room.checked_sub(widest(cells) + 3);
            room = left.unwrap_or(0);
            left.is_some() || *index == 0
        });
        let cells: Vec<Vec<String>> = fitting.map(|(_, cells)| cells).collect();
        let footer = format!(
            "{len} rows ({} shown) {count} columns ({} shown)",
            len.min(SHOWN_ROWS),
            cells.len()
        );

        let mut widths: Vec<usize> = cells.iter().map(widest).collect();
        let spanned = widths.iter().map(|width| width + 3).sum::<usize>().saturating_sub(3);
        if let Some(last) = widths.last_mut() {
            *last += footer.len().saturating_sub(spanned);
        }
        let inner = spanned.max(footer.len());
        let rule = |joint: &str| {
            widths.iter().map(|width| "─".repeat(width + 2)).collect::<Vec<_>>().join(joint)
        };

        writeln!(f, "┌{}┐", rule("┬"))?;
        for line in 0..lines {
            if line == 2 {
                writeln!(f, "├{}┤", rule("┼"))?;
            }
            for ((cells, width), field) in cells.iter().zip(&widths).zip(self.fields().iter()) {
                let (text, gap) = (&cells[line], " ".repeat(width - cells[line].width()));
                match field.ty.dtype.is_numeric() {
                    true => write!(f, "│ {gap}{text} ")?,
                    false => write!(f, "│ {text}{gap} ")?,
                }
            }
            writeln!(f, "│")?;
        }
        writeln!(f, "├{}┤\n│ {footer:inner$} │", rule("┴"))?;
        write!(f, "└{}┘", "─".repeat(inner + 2))
    }
}

macro_rules! debug_as_display {
    ($($name:ty),*) => {$(
        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
                write!(f, "{self}")
            }
        }
    )*};
}

debug_as_display!(Value, Column, Dict, Frame);
