//! Whatever a quick path reads, the general one reads alike.

use fastrand::Rng;

use super::*;
use crate::data::ColumnType;
use crate::store::csv::CsvOptions;
use crate::store::csv::split::{Dialect, Shape};

fn digits(random: &mut Rng, most: usize) -> String {
    let choices: &[u8] = if random.bool() { b"0123456789" } else { b"09" };
    (0..random.usize(1..=most)).map(|_| char::from(*random.choice(choices).unwrap())).collect()
}

/// Mostly a value of the type, of up to about `longest` digits.
fn spell(random: &mut Rng, dtype: DataType, point: char, longest: usize) -> String {
    let (year, month, day) = (random.u32(1600..2300), random.u32(..14), random.u32(..33));
    let (hours, minutes, seconds) = (random.u32(..26), random.u32(..62), random.u32(..62));
    let date = format!("{year}-{month:02}-{day:02}");
    let fraction = if random.bool() { format!(".{}", digits(random, 10)) } else { String::new() };
    let clock = format!("{hours:02}:{minutes:02}:{seconds:02}{fraction}");
    let sign = random.choice(["", "-"]).unwrap();
    let mut text = match dtype {
        DataType::B8 => random.choice(["true", "FALSE", "True", "1"]).unwrap().into(),
        DataType::Date => date,
        DataType::Time => clock,
        DataType::Timestamp => format!("{date}T{clock}{}", random.choice(["", "Z"]).unwrap()),
        DataType::Decimal(_) => {
            format!("{sign}{}{point}{}", digits(random, longest), digits(random, 3))
        }
        // Halfway between two floats.
        DataType::F64 if random.u8(..8) == 0 => format!("{}{point}5", random.u64(1 << 52..1 << 53)),
        DataType::F64 if random.u8(..8) > 0 => {
            format!("{sign}{}{point}{}", digits(random, 1 + longest / 3), digits(random, longest))
        }
        _ => format!("{sign}{}", digits(random, longest)),
    };
    if random.u8(..4) == 0 {
        let (start, odd) =
            (random.usize(..text.len()), ["", ".", ",", "-", "/", ":", "e", " ", "\0", "é"]);
        text.replace_range(start..start + random.usize(..2), random.choice(odd).unwrap());
    }
    if random.u8(..8) == 0 { format!("\"{text}\"") } else { text }
}

#[test]
fn quick_paths_agree_with_the_general_one() {
    use DataType::{B8, Date, Decimal, F64, I16, I64, Time, Timestamp, U64};
    let (mut random, options, mut lanes) = (Rng::with_seed(0), CsvOptions::new(), Lanes::new());
    for dtype in [B8, I16, I64, U64, F64, F64, F64, Decimal(2), Date, Time, Timestamp] {
        let mut quick = 0;
        for round in 0..36 {
            let (convention, point) = [
                (Convention::Plain, '.'),
                (Convention::American, '.'),
                (Convention::Continental, ','),
            ][round % 3];
            let (delimiter, longest) = (*random.choice(b";|").unwrap(), random.usize(1..25));
            let text: String =
                (0..LANES).map(|_| spell(&mut random, dtype, point, longest) + "\n").collect();
            let dialect = Dialect { delimiter, is_spaced: false };
            let (shape, mut batch) =
                (Shape { dialect, width: 1, skips_empty_rows: false }, Batch::default());
            assert!(batch.fill(text.as_bytes(), &mut (0..text.len()), shape, LANES).is_ok());
            let mut spelling = Spelling::new(&options, delimiter);
            spelling.marks_text = random.bool();
            let ty = ColumnType::new(dtype, true);
            let target = Target { ty, convention, ..Target::inferred(0, &spelling) };
            Converter::new(&target, &spelling).read_quickly(&batch, &mut lanes);
            for (lane, cell) in
                batch.column(0).enumerate().filter(|&(lane, _)| lanes.states[lane] != UNREAD)
            {
                let word = Some(lanes.values[lane]).filter(|_| lanes.states[lane] == READ);
                assert_eq!(Some(word), target.word(cell, &spelling), "{dtype} {}", cell.shown());
                quick += 1;
            }
        }
        assert!(quick > 1000, "{dtype}: {quick}");
    }
}
