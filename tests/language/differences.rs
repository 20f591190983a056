//! The table of differences from the C engine in `docs/rayfall.md`, as tests of a call.

use crate::calls::Call;
use crate::printed::same;
use crate::reference::Answer;

struct Difference<'d> {
    call: &'d Call,
    ours: &'d str,
    theirs: &'d str,
}

impl Difference<'_> {
    fn of(&self, functions: &str) -> bool {
        functions.split(' ').any(|function| function == self.call.function)
    }

    fn has_argument(&self, marks: &[&str]) -> bool {
        self.call.args.iter().any(|arg| marks.iter().any(|mark| arg.contains(mark)))
    }

    fn has_null(&self) -> bool {
        self.has_argument(&["0N", "null"])
    }

    fn has_empty(&self) -> bool {
        self.has_argument(&["[]", "(list)"])
    }

    /// Whether the values agree once the names of their types are left out.
    fn is_only_of_type(&self) -> bool {
        let value = |answer: &str| {
            answer
                .trim_start_matches(['(', '\n', ' '])
                .split_once([' ', '\n'])
                .map_or("", |(_, value)| value)
                .replace(['(', '['], "[")
                .replace(')', "]")
        };
        same(&value(self.ours), &value(self.theirs), 0.006)
    }
}

type Rule = (&'static str, fn(&Difference) -> bool);

/// Where both give a value.
const OF_VALUES: &[Rule] = &[
    ("Printing", |d| {
        d.theirs.contains("..")
            || same(
                &d.ours.to_lowercase(),
                &d.theirs
                    .to_lowercase()
                    .replace('?', "function")
                    .replace(".5e", ".5")
                    .replace(".0e", ".0"),
                0.006,
            )
    }),
    ("Floats", |d| (d.ours.contains("NaN") || d.ours.contains("inf")) && d.theirs.contains("0Nf")),
    ("Nulls of every type", |d| {
        d.has_argument(&["\"\""])
            || ["0Ns", "0Nc", "0Nb", "0Nu", "0Ng", "null"].iter().any(|null| d.ours.contains(null))
    }),
    ("Null operands", |d| {
        d.has_null() && d.of("first last top bot sum prod min max pearson_corr and + - * % xbar")
    }),
    ("Result types", |d| {
        d.is_only_of_type()
            || d.of("fill sum prod round")
            || (d.of("enlist") && d.has_argument(&["f32"]))
            || (d.of("+ - * div % xbar min max") && d.has_argument(&["0x", "f32"]))
            || (d.has_empty() && d.of("in not-in == != at get"))
    }),
    ("Times", |d| {
        d.of("date time timestamp")
            || (d.of("avg med xbar * / min max") && d.has_argument(&[":", "D"]))
    }),
    ("Sets", |d| d.of("distinct union")),
    ("Equality", |d| {
        d.of("in not-in find at get except sect == != group mode")
            && d.has_argument(&["list", "D", ":", "0N", "null", "f32", "true", ".", "\""])
    }),
    ("More arguments", |d| {
        d.of("scan scan-left") && (d.call.args.len() == 3 || d.has_argument(&["true"]))
    }),
    ("Corners", |d| {
        d.of("binr remove meta quote")
            || (d.of("reverse asc desc") && d.has_argument(&["\""]))
            || (d.of("xbar") && d.has_argument(&["-"]))
    }),
];

/// Where only the C engine does.
const OF_REFUSALS: &[Rule] = &[
    ("Tests", |d| d.of("if")),
    ("Overflow", |d| d.ours == "overflow" || (d.of("div % xbar") && d.ours == "domain")),
    ("Senseless arguments", |d| {
        let takes_function = d.of("map pmap map-left map-right apply fold fold-left fold-right scan scan-left scan-right prior");
        let is_no_number = d.has_argument(&[
            "'", "\"", ":", "D", ".0", "true", "false", "(", "[a", "[b", "+", "neg",
        ]);
        takes_function
            || is_no_number
            || d.has_null()
            || d.has_empty()
            || d.of("quote resolve date time timestamp dict xrank top bot split")
    }),
];

/// The row of the table that allows these answers to differ.
pub fn reason(call: &Call, ours: &Answer, theirs: &Answer) -> Option<&'static str> {
    let (rules, ours, theirs) = match (ours, theirs) {
        (_, Err(class)) if class == "name" => return Some("More functions"),
        (Ok(_), Err(_)) => return Some("More arguments"),
        (Err(_), Err(_)) => return Some("Error classes"),
        (Ok(ours), Ok(theirs)) => (OF_VALUES, ours, theirs),
        (Err(ours), Ok(theirs)) => (OF_REFUSALS, ours, theirs),
    };
    rules.iter().find(|(_, allows)| allows(&Difference { call, ours, theirs })).map(|(row, _)| *row)
}

#[test]
fn the_manual_lists_each() {
    let rows = OF_VALUES.iter().chain(OF_REFUSALS).map(|(row, _)| *row);
    for row in rows.chain(["More functions", "Error classes"]) {
        assert!(include_str!("../../docs/rayfall.md").contains(&format!("\n| {row} |")), "{row}");
    }
}
