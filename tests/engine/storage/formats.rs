//! Every type survives storage, and so does what each version of the format wrote.

use std::path::Path;

use rayforce::lang::Session;
use rayforce::{Column, DataType, Store, Table, Value, col};

use super::{files, table};
use crate::random::Random;

/// A column of each type. The first has the keys of its partitions.
pub(super) fn every_type() -> Table {
    let plain = table(
        r#"(table [date b8 u8 i16 i32 i64 narrow u64 f32 f64 dec day time stamp span guid sym str lists syms deep mixed] (list
            [2024.02.28 2024.02.29 2024.02.29]
            (as 'B8 [1 0Nl 0])
            (as 'U8 [255 0Nl 0])
            [-32768h 0Nh 7h]
            [2147483647i 0Ni -1i]
            [-9223372036854775807 0Nl 5]
            [1 2 3]
            (as 'U64 ["18446744073709551615" 0Nc "1"])
            (as 'F32 [0.1 0Nf -2.5])
            (* 1.0 [0.1 0Nf -1e300])
            (as 'dec2 ["12.34" 0Nc "-0.05"])
            [1969.12.31 0Nd 2400.02.29]
            [23:59:59.999 0Nt 00:00:00.000]
            [1969.12.31D23:59:59.999999999 0Np 2024.02.29D12:00:00.000000001]
            [0D00:00:00.000000001 0Nn -3D04:00:00]
            (as 'GUID ["0f8fad5b-d9cb-469f-a165-70867728950e" 0Nc "00000000-0000-0000-0000-000000000001"])
            (as 'SYM ["ab" 0Nc "é"])
            ["" 0Nc "a string that is too long for its view: 日本語"]
            (list [1 0Nl] (take [1] 0) [3])
            (list [a b] [c] [a])
            (list (list ["x"] ["y" "z"]) (list ["w"]) (list ["v"]))
            (list 1 (dict [k] [2.5]) (table [a] (list [p q])))))"#,
    );
    let nothing = Column::from_values(DataType::Null, [Value::NULL; 3]).unwrap();
    let named = plain
        .fields()
        .iter()
        .map(|field| (field.name.clone(), plain.column(&field.name).unwrap().clone()));
    Table::from_columns(named.chain([("nothing".into(), nothing)])).unwrap()
}

/// Writes the table in each kind of file, some in two segments.
pub(super) fn write_every_file(dir: &Path) {
    let table = every_type();
    let (head, tail) = (table.query().head(2).run().unwrap(), table.query().tail(1).run().unwrap());
    for store in stores(dir) {
        store.save(&head).and_then(|()| store.append(&tail)).unwrap();
    }
    table.column("syms").unwrap().save(dir.join("single.col")).unwrap();
    let mut session = Session::new().with_files();
    session.set("t", table);
    session.set("path", dir.join("value.bin").to_str().unwrap());
    session.eval("(write-bytes path (ser (list t ((fn [n] (fn [x] (+ x n))) 2) sum)))").unwrap();
}

pub(super) fn stores(dir: &Path) -> [Store; 3] {
    [
        Store::splayed(dir.join("own")),
        Store::splayed(dir.join("shared")).symbols(dir.join("symbols")),
        Store::parted(dir.join("parted"), "t"),
    ]
}

fn check_every_file(dir: &Path) {
    let table = every_type();
    stores(dir).iter().for_each(|store| assert_eq!(store.load().unwrap(), table));
    assert_eq!(Table::load_splayed(dir.join("shared"), None).unwrap(), table);
    for read in [Column::load, Column::map] {
        assert_eq!(&read(dir.join("single.col")).unwrap(), table.column("syms").unwrap());
    }
    let mut session = Session::new().with_read_only_files();
    session.set("path", dir.join("value.bin").to_str().unwrap());
    assert_eq!(session.eval("(set v (de (read-bytes path))) (at v 0)").unwrap(), table.into());
    assert_eq!(session.eval("((at v 1) ((at v 2) [1 4]))").unwrap(), Value::I64(7));
}

#[test]
fn every_type_comes_back_from_every_kind_of_file() {
    let dir = tempfile::tempdir().unwrap();
    write_every_file(dir.path());
    check_every_file(dir.path());
    let fields = every_type().fields().to_vec();
    let has = |dtype: &DataType| fields.iter().any(|field| field.ty.dtype.name() == dtype.name());
    assert!(DataType::ATOMS.iter().all(has));
}

/// No release may change these files. A new version of the format adds a directory of its own.
#[test]
fn the_files_of_format_1_still_open() {
    let dir = Path::new("tests/fixtures/format-1");
    let before = files(dir);
    check_every_file(dir);
    assert_eq!(files(dir), before, "reading writes nothing");
}

/// `searches.rfl` there says how they were made.
#[test]
fn the_graph_and_index_of_format_1_still_open() {
    let mut session = Session::new().with_read_only_files();
    session
        .eval(&std::fs::read_to_string("tests/fixtures/format-1/searches.rfl").unwrap())
        .unwrap();
    session
        .eval(
            r#"(set stored-graph (.graph.map "tests/fixtures/format-1/graph"))
                    (set stored-index (hnsw-map "tests/fixtures/format-1/index"))"#,
        )
        .unwrap();
    for query in [
        "(.graph.dijkstra %graph 'a)",
        "(.graph.expand %graph 'c 1)",
        "(ann %index (at vectors 9) 3 3)",
    ] {
        let [stored, made] =
            ["stored-", ""].map(|which| session.eval(&query.replace('%', which)).unwrap());
        assert_eq!(stored, made, "{query}");
    }
}

#[test]
#[ignore = "run it once for each new version of the format"]
fn write_a_fixture() {
    write_every_file(Path::new("tests/fixtures/new"));
}

#[test]
fn columns_of_several_blocks_come_back_whole_and_in_part() {
    let (mut random, len) = (Random::new(1), 140_000);
    let small = every_type()
        .query()
        .select_columns(["b8", "i64", "narrow", "f32", "guid", "sym", "str", "syms"]);
    let mut session = Session::new();
    session.set("t", small.run().unwrap());
    session.set("picks", Column::from_iter((0..len).map(|_| random.below(3) as i64)));
    let Value::Table(large) =
        session.eval("(update {from: (at t picks) n: (til (count picks))})").unwrap()
    else {
        panic!()
    };
    let (large, dir) = (Table::from(large), tempfile::tempdir().unwrap());
    large.save_splayed(&dir, None).unwrap();
    let stored = Table::load_splayed(&dir, None).unwrap();
    let tail = |table: &Table| table.query().filter(col("n").gt(131_000)).run().unwrap();
    assert_eq!(tail(&stored), tail(&large));
    assert_eq!(stored.to_string(), large.to_string());
    assert_eq!(stored, large);
    assert_eq!(stored.column("i64").unwrap().stats(), large.column("i64").unwrap().stats());
    assert_eq!(stored.column("sym").unwrap().stats(), large.column("sym").unwrap().stats());
}

#[test]
fn a_mapped_column_is_not_copied() {
    let (dir, prices) = (tempfile::tempdir().unwrap(), Column::from(vec![0.5; 200_000]));
    Table::from_columns([("price", prices)]).unwrap().save_splayed(&dir, None).unwrap();
    let stored = Table::load_splayed(&dir, None).unwrap();
    let address = stored.column("price").unwrap().as_slice::<f64>().unwrap().as_ptr().addr();
    let Ok(maps) = std::fs::read_to_string("/proc/self/maps") else { return };
    let holds = |line: &&str| {
        let mut ends = line.split([' ', '-']).map(|end| usize::from_str_radix(end, 16).unwrap());
        (ends.next().unwrap()..ends.next().unwrap()).contains(&address)
    };
    assert!(maps.lines().find(holds).unwrap().ends_with(".col"));
}

#[test]
fn a_file_keeps_nothing_of_rows_that_were_left_out() {
    let secrets = table(
        r#"(table [n s t] (list [1 81985529216486895] [open hidden] ["shown" "a hidden string of some length"]))"#,
    );
    let kept = [
        secrets.query().head(1),
        secrets.query().select([(
            "n",
            col("n").lt(2).if_else(col("n"), rayforce::lit(Value::Null(DataType::I64))),
        )]),
    ];
    for query in kept {
        let dir = tempfile::tempdir().unwrap();
        query.run().unwrap().save_splayed(&dir, None).unwrap();
        for bytes in files(dir.path()).iter().map(|path| std::fs::read(path).unwrap()) {
            let has = |secret: &[u8]| bytes.windows(secret.len()).any(|part| part == secret);
            assert!(!has(b"hidden") && !has(&0x0123_4567_89ab_cdef_i64.to_le_bytes()));
        }
    }
}
