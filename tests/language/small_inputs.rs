//! Atoms and short vectors skip the planner. They must get what a query would give.

use rayforce::lang::Session;
use rayforce::{ErrorKind, Result, Value};

use crate::calls::{ATOMS, VECTORS};
use crate::printed::same;

const ELEMENT_WISE: &[&str] = &[
    "+", "-", "*", "/", "div", "%", "==", "!=", "<", "<=", ">", ">=", "min2", "max2", "pow",
    "xbar", "and", "or", "fill",
];
const EXTREMES: &[&str] =
    &["9223372036854775807", "-9223372036854775808", "-1", "0.0", "-0.0", "(/ 0 0)", "(/ 1 0)"];

fn outcome(result: Result<Value>) -> Result<Value, ErrorKind> {
    result.map_err(|error| error.kind())
}

#[test]
fn operators_agree_with_queries() {
    let mut session = Session::new();
    let values: Vec<_> =
        [ATOMS, EXTREMES, VECTORS].concat().into_iter().filter(|&value| value != "null").collect();
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..6_000 {
        let (operator, [a, b]) = (
            random.choice(ELEMENT_WISE).unwrap(),
            [(); 2].map(|()| values[random.usize(..values.len())]),
        );
        let is_atom = |text: &str| !text.starts_with('[');
        let is_column = |text: &str| is_atom(text) || text.matches(' ').count() == 2;
        // Outside a query, an atom may decide `and`, and any null equals any other.
        let has_null_atom = a.starts_with("0N") || b.starts_with("0N");
        if !is_column(a)
            || !is_column(b)
            || (matches!(*operator, "==" | "!=") && has_null_atom)
            || (matches!(*operator, "and" | "or") && (is_atom(a) || is_atom(b)))
        {
            continue;
        }
        let column = |text: &str| {
            if is_atom(text) { format!("(take (enlist {text}) 3)") } else { text.into() }
        };
        let query = format!(
            "(at (select {{from: (table [x y] (list {} {})) r: ({operator} x y)}}) 'r)",
            column(a),
            column(b)
        );
        let query = if is_atom(a) && is_atom(b) { format!("(at {query} 0)") } else { query };
        let direct = format!("({operator} {a} {b})");
        assert_eq!(outcome(session.eval(&direct)), outcome(session.eval(&query)), "{direct}");
    }
}

#[test]
fn short_vectors_agree_with_long_ones() {
    let (mut session, mut random) = (Session::new(), fastrand::Rng::with_seed(5));
    for round in 0..200 {
        let mut item =
            || (random.usize(..8) > round % 2 || round % 4 < 2).then(|| random.i64(-9..9));
        let items: Vec<Option<i64>> = (0..1 + round % 17).map(|_| item()).collect();
        session.set("v", items.iter().copied().collect::<rayforce::Column>());
        session.eval(if round % 3 == 0 { "(set v (* v 0.5))" } else { "v" }).unwrap();
        // The same items, in a table that only a plan reads.
        session.eval("(set t (table [x i] (list v (til (count v)))))").unwrap();
        let queries = [
            ("(enlist (sum v))", "r: (sum x)"),
            ("(enlist (avg v))", "r: (avg x)"),
            ("(enlist (min v))", "r: (min x)"),
            ("(enlist (max v))", "r: (max x)"),
            ("(sums v)", "r: (sums x)"),
            ("(asc v)", "r: x asc: x"),
            ("(desc v)", "r: x desc: x"),
            ("(iasc v)", "r: i asc: x"),
            ("(idesc v)", "r: i desc: x"),
            ("(reverse v)", "r: x desc: i"),
            ("(distinct v)", "by: {r: x} n: (count)"),
            ("(where (fill false (> v 0)))", "r: i where: (> x 0)"),
            ("(filter v (fill false (> v 0)))", "r: x where: (> x 0)"),
        ];
        for (direct, clauses) in queries {
            let planned = session.eval(&format!("(at (select {{from: t {clauses}}}) 'r)")).unwrap();
            assert_eq!(session.eval(direct).unwrap(), planned, "{direct} of {items:?}");
        }
    }
}

#[test]
fn indexed_searches_agree_with_scans() {
    let (mut session, mut random) = (Session::new(), fastrand::Rng::with_seed(11));
    let kinds = [
        "v",
        "(* v 1000000007)",
        "(* v 0.5)",
        "(as 'str v)",
        "(as 'sym (as 'str v))",
        "(as 'date v)",
    ];
    for round in 0..72 {
        let mut made = |kind: &str, len: usize| {
            let items = (0..len).map(|_| (random.usize(..20) > 0).then(|| random.i64(0..400)));
            session.set("v", items.collect::<rayforce::Column>());
            session.eval(kind).unwrap()
        };
        let (items, wanted) = (
            made(kinds[round % 6], [300, 4_200][round / 36]),
            made(kinds[round / 6 % 6], [30, 300][round % 2]),
        );
        session.set("items", items);
        session.set("wanted", wanted);
        let plain = session.eval("(find (as 'LIST items) (as 'LIST wanted))").unwrap();
        assert_eq!(session.eval("(find items wanted)").unwrap(), plain, "round {round}");
    }
}

#[test]
fn short_folds_agree_with_queries() {
    let aggregates = "sum x,avg x,prod x,min x,max x,med x,var x,stddev x,var_pop x,dev x,all x,any x,cov x y,scov y x,wsum x y,wavg x y,mode x,quantile x 0.3,pearson_corr x y";
    let running = "sums x,avgs x,prds x,mins x,maxs x,lag x,lead x,deltas x,ratios x,fills x,msum 3 x,mavg 2 x,mmin 3 x,mmax 9 x,mvar 3 x,mdev 1 x,mcount 2 x,top x 2,bot x 9,as 'str x";
    let kinds = [
        "v",
        "(* v 1000000000000000000)",
        "(* v 0.5)",
        "(/ v (- v 1))",
        "(as 'i16 v)",
        "(as 'f32 v)",
        "(> v 0)",
    ];
    let (mut session, mut random) = (Session::new(), fastrand::Rng::with_seed(13));
    for round in 0..70 {
        session.set("v", (0..=round / 7).map(|_| random.i64(-4..9)).collect::<rayforce::Column>());
        session
            .eval(&format!(
                "(set x {}) (set y (* v v)) (set t (table [x y] (list x y)))",
                kinds[round % 7]
            ))
            .unwrap();
        for (call, row) in aggregates
            .split(',')
            .map(|call| (call, "0"))
            .chain(running.split(',').map(|call| (call, "")))
        {
            let query = format!("(at (select {{from: t r: ({call})}}) 'r)");
            let query = if row.is_empty() { query } else { format!("(at {query} {row})") };
            let [direct, planned] = [format!("({call})"), query].map(|text| {
                format!(
                    "{:?}",
                    outcome(session.eval(&format!("((fn [r] (list (type r) r)) {text})")))
                )
            });
            assert!(
                same(&direct, &planned, 1e-9),
                "({call}) of {:?}: {direct}, not {planned}",
                session.get("x")
            );
        }
    }
}
