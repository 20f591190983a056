//! Calls of every function on values of every type, sensible or not.

use rayforce::lang::{self, Limits, Session};

pub const ATOMS: &[&str] = &[
    "true",
    "false",
    "0x03",
    "2h",
    "3i",
    "0",
    "1",
    "2",
    "-3",
    "0Nl",
    "0Ni",
    "2.5",
    "-0.75",
    "4.0",
    "0Nf",
    "1.25m",
    "-0.000000000000000005m",
    "0Nm2",
    "2021.07.04",
    "0Nd",
    "08:15:00.250",
    "2021.07.04D08:15:00.5",
    "1D02:00:00",
    "'a",
    "\"ab\"",
    "\"\"",
    "null",
    "(as 'f32 1.5)",
    "(as 'guid \"0123abcd-0000-4000-8000-00000000000f\")",
];

pub const VECTORS: &[&str] = &[
    "[1.50m -2.25m 0Nm2]",
    "[true false true]",
    "[0x01 0x07 0x02]",
    "[2h -1h 2h]",
    "[3i 1i 2i]",
    "[0 1 2]",
    "[5 -3 5]",
    "[4 0Nl 2]",
    "[0 2]",
    "[1]",
    "[]",
    "[1.5 -2.25 1.5]",
    "[0Nf 2.5 0.5]",
    "[2021.07.04 2020.02.29 0Nd]",
    "[08:15:00 07:00:00.5 23:59:59]",
    "[2021.07.04D08:15:00.5 2020.02.29D00:00:00.0 2021.07.04D08:15:00.5]",
    "[1D 0D00:05:00 -2D]",
    "[b a b]",
    "[a]",
    "[\"ab\" \"c\" \"ab\"]",
];

const OTHERS: &[&str] = &[
    "(list)",
    "(list 1 2 3)",
    "(list 1 'a \"s\")",
    "(list [1 2] [3] [4 5])",
    "(list \"ab\" \"c\")",
    "(dict [a b] [1 2])",
    "(table [a b] (list [2 1 2] [x y z]))",
    "+",
    "neg",
    "(fn [x] x)",
];

/// These depend on, or change, more than their arguments.
const IMPURE: &[&str] = &[
    "set",
    "let",
    "del",
    "alter",
    "while",
    "times",
    "return",
    "timeit",
    "hnsw-save",
    "hnsw-load",
    "hnsw-map",
    "rand",
    "guid",
    "print",
    "println",
    "show",
    "help",
    "explain",
    "load",
    "read-csv",
    "fn",
    "read",
    "read-bytes",
    "write",
    "write-bytes",
    "write-csv",
    "ser",
    "de",
];

pub struct Call {
    pub function: &'static str,
    pub args: Vec<&'static str>,
}

impl std::fmt::Display for Call {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "({} {})", self.function, self.args.join(" "))
    }
}

/// For each function: every call with up to one argument, and seeded samples with two and three.
pub fn calls(pairs: usize, triples: usize) -> Vec<Call> {
    let (values, mut random) = ([ATOMS, VECTORS, OTHERS].concat(), fastrand::Rng::with_seed(7));
    let mut all = Vec::new();
    for function in
        lang::names().into_iter().filter(|name| !IMPURE.contains(name) && !name.starts_with('.'))
    {
        let counts =
            std::iter::repeat_n(2, pairs).chain(std::iter::repeat_n(3, triples)).chain([0]);
        let samples =
            counts.map(|count| (0..count).map(|_| values[random.usize(..values.len())]).collect());
        all.extend(
            values
                .iter()
                .map(|&value| vec![value])
                .chain(samples)
                .map(|args| Call { function, args }),
        );
    }
    all
}

#[test]
fn no_call_panics() {
    let mut session = Session::new().with_limits(Limits::new().memory(256 << 20));
    let results = calls(300, 100).into_iter().map(|call| {
        let run = std::panic::AssertUnwindSafe(|| {
            session.eval(&call.to_string()).map(|value| value.to_string())
        });
        std::panic::catch_unwind(run).map_err(|_| call.to_string())
    });
    let panics: Vec<String> = results.filter_map(Result::err).collect();
    assert!(panics.is_empty(), "{panics:#?}");
}

#[test]
fn every_function_has_help() {
    for name in lang::names() {
        assert!(lang::help(name).is_some_and(|help| help.len() > 10), "{name}");
    }
}
