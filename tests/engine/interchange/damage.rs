//! A damaged file is an error that names it, and never a panic.

use std::fs;
use std::path::Path;

use rayforce::prelude::*;
use rayforce::{ErrorKind, ParquetCodec, ParquetOptions, Result, col};

use super::{everything, fixture, scratch};

/// Reads every value, and consults the statistics.
fn use_fully(path: &Path) -> Result<()> {
    let (scan, table) = (Table::scan_parquet(path)?, Table::read_parquet(path));
    for field in scan.fields()? {
        _ = scan.filter(col(field.name).is_null()).explain();
    }
    assert_eq!(table?, scan.run()?);
    Ok(())
}

#[test]
fn a_file_cut_short_is_refused() {
    let ((_folder, path), whole) = (scratch(), fs::read(fixture("types")).unwrap());
    // The second has the end of the file, without its middle.
    let cuts = (0..whole.len()).step_by(41).map(|len| whole[..len].to_vec());
    for bytes in cuts.chain([[&whole[..50], &whole[900..]].concat()]) {
        fs::write(&path, bytes).unwrap();
        assert!(use_fully(&path).unwrap_err().message().contains("table.parquet"));
    }
    assert_eq!(Table::read_parquet(path.with_file_name("none")).unwrap_err().kind(), ErrorKind::Io);
    assert_eq!(Table::read_parquet(path.parent().unwrap()).unwrap_err().kind(), ErrorKind::Io);
}

#[test]
fn flipped_bytes_never_panic() {
    const FLIPS: usize = 250;
    let (_folder, path) = scratch();
    let options = ParquetOptions::new().codec(ParquetCodec::Uncompressed);
    everything(12, 9).write_parquet_with(&path, &options).unwrap();
    let files = [path.clone(), fixture("types"), fixture("int96"), fixture("groups")];
    let (mut random, mut refused) = (fastrand::Rng::with_seed(1), 0);
    for whole in files.map(|file| fs::read(file).unwrap()) {
        for _ in 0..FLIPS {
            let (mut bytes, at) = (whole.clone(), random.usize(..whole.len()));
            bytes[at] ^= random.u8(1..);
            fs::write(&path, bytes).unwrap();
            if let Err(error) = use_fully(&path) {
                assert!(error.message().contains("table.parquet"), "{error}");
                refused += 1;
            }
        }
    }
    assert!(refused > FLIPS);
}

#[test]
fn the_checksum_of_a_page_is_verified() {
    let ((_folder, path), mut bytes) = (scratch(), fs::read(fixture("checksums")).unwrap());
    use_fully(&fixture("checksums")).unwrap();
    bytes[400] ^= 1;
    fs::write(&path, bytes).unwrap();
    assert!(use_fully(&path).unwrap_err().message().contains("checksum"));
}

#[test]
fn a_file_rewritten_in_place_fails_its_open_scans() {
    let (_folder, path) = scratch();
    everything(50, 10).write_parquet(&path).unwrap();
    let (table, scan) = (Table::read_parquet(&path).unwrap(), Table::scan_parquet(&path).unwrap());
    fs::write(&path, b"PAR1").unwrap();
    assert!(scan.run().unwrap_err().message().ends_with("it has changed since it was opened"));
    assert_eq!(table, everything(50, 10));
}
