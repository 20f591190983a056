//! A plan for people to read: as a tree of text, or as a diagram.

use std::fmt::{self, Display, Formatter, Write, from_fn};
use std::time::Duration;

/// The optimized plan of a query, from [`Query::outline`](crate::Query::outline) or
/// [`Query::analyze`](crate::Query::analyze). It prints as a tree.
#[derive(Clone, Debug)]
pub struct Outline {
    pub(crate) operators: Vec<Operator>,
}

/// One step of an [`Outline`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Operator {
    /// What it does. Parameters show as `$0`, and never by their values.
    pub label: String,
    /// The positions of the operators that it reads.
    pub inputs: Vec<usize>,
    /// The rows that it gave, if the query was run.
    pub rows: Option<usize>,
    /// The time that it took, without its inputs', if the query was run. A filter or a computation
    /// runs inside the operator that reads it, which bears its time.
    pub time: Option<Duration>,
}

impl Operator {
    pub(super) fn new(label: String, inputs: Vec<usize>) -> Operator {
        Operator { label, inputs, rows: None, time: None }
    }
}

/// Its label, with what was measured.
impl Display for Operator {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.label)?;
        match (self.rows, self.time) {
            (Some(1), Some(time)) => write!(f, " [1 row, {time:.1?}]"),
            (Some(rows), Some(time)) => write!(f, " [{rows} rows, {time:.1?}]"),
            _ => Ok(()),
        }
    }
}

impl Outline {
    /// Each comes after those that it reads. The last is the result.
    pub fn operators(&self) -> &[Operator] {
        &self.operators
    }

    /// In Graphviz's DOT language.
    pub fn graphviz(&self) -> String {
        let escaped = |f: &mut Formatter, c| match c {
            '"' | '\\' => write!(f, "\\{c}"),
            '&' => f.write_str("&amp;"),
            _ => f.write_char(if c.is_control() { ' ' } else { c }),
        };
        let body = self.diagram(["[label=\"", "\"]", "->"], escaped);
        format!("digraph {{\n  rankdir=BT\n  node [shape=box]\n{body}}}\n")
    }

    /// As a Mermaid flowchart.
    pub fn mermaid(&self) -> String {
        let escaped = |f: &mut Formatter, c: char| match c.is_alphanumeric() || " ,.=".contains(c) {
            true => f.write_char(c),
            false => write!(f, "#{};", u32::from(c)),
        };
        format!("flowchart BT\n{}", self.diagram(["[\"", "\"]", "-->"], escaped))
    }

    fn diagram(
        &self,
        [open, close, arrow]: [&'static str; 3],
        escaped: fn(&mut Formatter, char) -> fmt::Result,
    ) -> impl Display {
        from_fn(move |f| {
            for (at, operator) in self.operators.iter().enumerate() {
                write!(f, "  n{at}{open}")?;
                operator.to_string().chars().try_for_each(|c| escaped(f, c))?;
                writeln!(f, "{close}")?;
                for input in &operator.inputs {
                    writeln!(f, "  n{input} {arrow} n{at}")?;
                }
            }
            Ok(())
        })
    }
}

/// One operator a line, each above its inputs. One with several readers is shown once, as `@1`.
impl Display for Outline {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (all, mut shared) = (&self.operators, Vec::new());
        let mut readers = vec![0; all.len()];
        all.iter().flat_map(|operator| &operator.inputs).for_each(|&input| readers[input] += 1);
        let mut stack = vec![(all.len() - 1, 0)];
        while let Some((at, depth)) = stack.pop() {
            write!(f, "{:1$}", "", 2 * depth)?;
            if let Some(earlier) = shared.iter().position(|&shown| shown == at) {
                writeln!(f, "@{}", earlier + 1)?;
                continue;
            } else if readers[at] > 1 {
                shared.push(at);
                write!(f, "@{} = ", shared.len())?;
            }
            writeln!(f, "{}", all[at])?;
            stack.extend(all[at].inputs.iter().rev().map(|&input| (input, depth + 1)));
        }
        Ok(())
    }
}
