//! Arrays that other programs make.

use std::sync::Arc;

use arrow_array::types::*;
use arrow_array::*;
use arrow_schema::{DataType as Arrow, Field as ArrowField, Schema};
use rayforce::arrow_buffer::{NullBuffer, OffsetBuffer, i256};
use rayforce::prelude::*;
use rayforce::{DataType, ErrorKind, col};

use super::{batch_of, column, lists};

/// Every slice of the array gives that slice of the column.
#[track_caller]
fn assert_imports(array: impl Array, expected: Column) {
    assert_eq!(array.len(), expected.len());
    for start in 0..=array.len() {
        for end in start..=array.len() {
            let imported = Column::from_arrow(&array.slice(start, end - start)).unwrap();
            let expected = expected.slice(start..end);
            assert!(imported == expected, "{imported} is not {expected}");
            assert_eq!(imported.stats(), expected.stats());
        }
    }
}

#[track_caller]
fn assert_refused(array: impl Array + 'static, kind: ErrorKind) {
    let error = Table::from_arrow(&batch_of(array)).unwrap_err();
    assert!(error.kind() == kind && error.message().starts_with("the column `x` "), "{error}");
}

fn second_is_null() -> Option<NullBuffer> {
    Some(vec![true, false, true].into())
}

/// The second value lies under a null.
fn hiding<T: ArrowPrimitiveType>(values: [T::Native; 3]) -> PrimitiveArray<T> {
    PrimitiveArray::new(values.to_vec().into(), second_is_null())
}

fn around_null<T>(first: T, last: T) -> Column
where
    Column: FromIterator<Option<T>>,
{
    column([Some(first), None, Some(last)])
}

fn item(arrow: Arrow) -> Arc<ArrowField> {
    Arc::new(ArrowField::new("item", arrow, true))
}

#[test]
fn numbers_widen() {
    assert_imports(hiding::<Int8Type>([-128, 1, 127]), around_null(-128_i16, 127));
    assert_imports(hiding::<UInt8Type>([0, 1, 255]), around_null(0_u8, 255));
    assert_imports(hiding::<UInt16Type>([0, 1, 65535]), around_null(0, 65535));
    assert_imports(hiding::<UInt32Type>([0, 1, u32::MAX]), around_null(0, (1_i64 << 32) - 1));
    assert_imports(hiding::<UInt64Type>([0, 1, u64::MAX]), around_null(0, u64::MAX));
    let halves = [1.5, 0.0, -65504.0].map(<Float16Type as ArrowPrimitiveType>::Native::from_f32);
    assert_imports(hiding::<Float16Type>(halves), around_null(1.5_f32, -65504.0));
    assert_imports(
        BooleanArray::from(vec![Some(true), None, Some(false)]),
        around_null(true, false),
    );
}

#[test]
fn every_unit_of_time_is_converted() {
    const JUNK: i64 = i64::MAX;
    let at = |nanos: i64| around_null(Timestamp::from_unix_nanos(nanos), Timestamp::default());
    let span = |nanos: i64| around_null(Timespan::from_nanos(nanos), Timespan::default());
    assert_imports(hiding::<TimestampSecondType>([-2, JUNK, 0]), at(-2_000_000_000));
    assert_imports(hiding::<TimestampMillisecondType>([2, JUNK, 0]), at(2_000_000));
    assert_imports(
        hiding::<TimestampMicrosecondType>([2, JUNK, 0]).with_timezone("+09:00"),
        at(2000),
    );
    assert_imports(hiding::<DurationSecondType>([2, JUNK, 0]), span(2_000_000_000));
    assert_imports(hiding::<DurationMillisecondType>([2, JUNK, 0]), span(2_000_000));
    assert_imports(hiding::<DurationMicrosecondType>([-2, JUNK, 0]), span(-2000));
    assert_imports(hiding::<Time64MicrosecondType>([2, JUNK, 0]), span(2000));
    assert_imports(hiding::<Time64NanosecondType>([2, JUNK, 0]), span(2));
    let (time, day) = (Time::from_millis, Date::from_unix_days);
    assert_imports(hiding::<Time32SecondType>([2, i32::MAX, 0]), around_null(time(2000), time(0)));
    assert_imports(hiding::<Date64Type>([-86_400_000, 1, 0]), around_null(day(-1), day(0)));

    assert_refused(TimestampSecondArray::from(vec![253_402_214_400]), ErrorKind::Overflow);
    assert_refused(DurationMicrosecondArray::from(vec![i64::MIN]), ErrorKind::Overflow);
    assert_refused(Time32SecondArray::from(vec![i32::MAX]), ErrorKind::Overflow);
    assert_refused(Date64Array::from(vec![1]), ErrorKind::Overflow);
    assert_refused(Date64Array::from(vec![86_400_000 << 31]), ErrorKind::Overflow);
}

#[test]
fn decimals_are_exact() {
    fn of<const SCALE: u8>(first: i64, last: i64) -> Column {
        around_null(Decimal::<SCALE>::from_units(first), Decimal::from_units(last))
    }
    let small = hiding::<Decimal32Type>([-5, i32::MAX, 7]);
    assert_imports(small.clone().with_data_type(Arrow::Decimal32(9, 2)), of::<2>(-5, 7));
    assert_imports(
        small.with_data_type(Arrow::Decimal32(9, -12)),
        of::<0>(-5 * 10_i64.pow(12), 7 * 10_i64.pow(12)),
    );
    let wide =
        |units, scale| hiding::<Decimal128Type>(units).with_data_type(Arrow::Decimal128(38, scale));
    assert_imports(wide([i64::MIN.into(), i128::MAX, 1], 3), of::<3>(i64::MIN, 1));
    assert_imports(wide([i128::from(i64::MAX) * 100, 1, -100], 20), of::<18>(i64::MAX, -1));
    let vast = hiding::<Decimal256Type>([i256::from(10).wrapping_pow(58), i256::MIN, i256::ZERO]);
    assert_imports(vast.clone().with_data_type(Arrow::Decimal256(76, 76)), of::<18>(1, 0));

    assert_refused(wide([i128::from(i64::MAX) + 1, 0, 0], 3), ErrorKind::Overflow);
    assert_refused(wide([101, 0, 0], 20), ErrorKind::Overflow);
    assert_refused(wide([1, 0, 0], -19), ErrorKind::Overflow);
    assert_refused(vast.with_data_type(Arrow::Decimal256(76, 2)), ErrorKind::Overflow);
}

#[test]
fn text_and_bytes() {
    let texts = vec![Some("longer than twelve bytes"), None, Some("é")];
    let expected = column(texts.iter().map(|text| text.map(String::from)));
    assert_imports(StringArray::from(texts.clone()), expected.clone());
    assert_imports(LargeStringArray::from(texts.clone()), expected.clone());
    assert_imports(StringViewArray::from(texts), expected);

    let bytes = lists(DataType::U8, [Some(column([1_u8, 2])), None, Some(column([5_u8, 6]))]);
    let (offsets, six) = (OffsetBuffer::from_lengths([2; 3]), vec![1_u8, 2, 3, 4, 5, 6]);
    let binary = BinaryArray::new(offsets, six.clone().into(), second_is_null());
    assert_imports(BinaryViewArray::from(&binary), bytes.clone());
    assert_imports(binary, bytes.clone());
    assert_imports(FixedSizeBinaryArray::new(2, six.into(), second_is_null()), bytes);
    let guids = [[1_u8; 16], [2; 16], [3; 16]].concat();
    let guids = FixedSizeBinaryArray::new(16, guids.into(), second_is_null());
    assert_imports(guids, around_null(Guid([1; 16]), Guid([3; 16])));
}

#[test]
#[allow(unsafe_code)]
fn the_view_of_a_null_may_point_anywhere() {
    let (views, buffers, _) = StringViewArray::from(vec!["a", "b", "c"]).into_parts();
    let views = vec![views[0], u128::MAX - 9, views[2]].into();
    // SAFETY: the stray view is under a null, as the C interface may deliver it.
    let strings = unsafe { StringViewArray::new_unchecked(views, buffers, second_is_null()) };
    let table = Table::from_arrow(&batch_of(strings)).unwrap();
    let upper = table.query().select([("x", col("x").upper())]).run().unwrap();
    assert!(*upper.column("x").unwrap() == around_null(String::from("A"), String::from("C")));
}

#[test]
fn dictionaries_of_any_key() {
    fn check<K: ArrowDictionaryKeyType>(keys: [K::Native; 6]) {
        let valid = Some(vec![true, true, true, true, false, true].into());
        let keys = PrimitiveArray::<K>::new(keys.to_vec().into(), valid);
        let values = LargeStringArray::from(vec![Some("b"), None, Some("a"), Some("b")]);
        let expected = [Some("b"), None, Some("a"), Some("b"), None, Some("b")];
        let expected = column(expected.map(|text| text.map(Sym::from)));
        assert_imports(DictionaryArray::new(keys.clone(), Arc::new(values)), expected);

        let values = StringViewArray::from(vec!["d", "c", "b", "a"]);
        let expected = [Some("d"), Some("c"), Some("b"), Some("a"), None, Some("d")];
        let expected = column(expected.map(|text| text.map(Sym::from)));
        assert_imports(DictionaryArray::new(keys, Arc::new(values)), expected);
    }
    check::<Int8Type>([0, 1, 2, 3, -7, 0]);
    check::<Int16Type>([0, 1, 2, 3, -7, 0]);
    check::<Int32Type>([0, 1, 2, 3, 99, 0]);
    check::<Int64Type>([0, 1, 2, 3, i64::MIN, 0]);
    check::<UInt8Type>([0, 1, 2, 3, 99, 0]);
    check::<UInt16Type>([0, 1, 2, 3, 99, 0]);
    check::<UInt32Type>([0, 1, 2, 3, 99, 0]);
    check::<UInt64Type>([0, 1, 2, 3, u64::MAX, 0]);

    // The value that no row uses would overflow.
    let instants = Arc::new(TimestampSecondArray::from(vec![1, i64::MAX]));
    let second = Timestamp::from_unix_nanos(1_000_000_000);
    let coded = DictionaryArray::new(hiding::<Int8Type>([0, 1, 0]), instants);
    assert_imports(coded, around_null(second, second));
    let runs = RunArray::<Int32Type>::try_new(&vec![2, 3].into(), &Int64Array::from(vec![7, 8]));
    assert_imports(runs.unwrap(), column([7_i64, 7, 8]));
}

#[test]
fn a_null_in_a_dictionary_makes_its_column_nullable() {
    let values = Arc::new(StringArray::from(vec![None::<&str>]));
    let coded = DictionaryArray::new(Int8Array::from(vec![0]), values);
    let schema = Schema::new(vec![ArrowField::new("x", coded.data_type().clone(), false)]);
    let table = Table::from_arrow_batches(&schema, &[batch_of(coded)]).unwrap();
    assert_eq!(table.query().filter(col("x").is_null()).run().unwrap().nrows(), 1);
}

#[test]
fn the_items_under_a_null_list_are_dropped() {
    let items: ArrayRef = Arc::new(DurationSecondArray::from(vec![0, 1, i64::MAX, 3, 4, 5]));
    let field = item(items.data_type().clone());
    let spans =
        |pair: [i64; 2]| Some(column(pair.map(|s| Timespan::from_nanos(s * 1_000_000_000))));
    let expected = lists(DataType::Timespan, [spans([0, 1]), None, spans([4, 5])]);
    let (nulls, expected) = (second_is_null, || expected.clone());
    let offsets = OffsetBuffer::from_lengths([2; 3]);
    assert_imports(ListArray::new(field.clone(), offsets, items.clone(), nulls()), expected());
    let offsets = OffsetBuffer::from_lengths([2; 3]);
    assert_imports(LargeListArray::new(field.clone(), offsets, items.clone(), nulls()), expected());
    assert_imports(FixedSizeListArray::new(field.clone(), 2, items.clone(), nulls()), expected());
    let views = ListViewArray::new(field, vec![4, 2, 0].into(), vec![2; 3].into(), items, nulls());
    assert_imports(views, lists(DataType::Timespan, [spans([4, 5]), None, spans([0, 1])]));
}

#[test]
fn other_types_are_refused() {
    let point = StructArray::from(batch_of(Int32Array::from(vec![1])));
    assert_refused(point, ErrorKind::Type);
    assert_refused(IntervalYearMonthArray::from(vec![1]), ErrorKind::Type);
    let nested = |depth| (0..depth).fold(Arrow::Int32, |inner, _| Arrow::List(item(inner)));
    assert!(Column::from_arrow(&new_null_array(&nested(4), 1)).is_ok());
    assert_refused(new_null_array(&nested(5), 1), ErrorKind::Type);
}

#[test]
fn batches_must_agree() {
    let (ints, floats) =
        (batch_of(Int32Array::from(vec![1])), batch_of(Float32Array::from(vec![1.0])));
    let renamed = RecordBatch::try_from_iter([("y", ints.column(0).clone())]).unwrap();
    for other in [floats, renamed] {
        let error = Table::from_arrow_batches(&ints.schema(), &[ints.clone(), other]).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Schema);
    }
    assert_eq!(Table::from_arrow_batches(&ints.schema(), &[]).unwrap().shape(), (0, 1));
    let twice = RecordBatch::try_from_iter(vec![("x", ints.column(0).clone()); 2]).unwrap();
    assert_eq!(Table::from_arrow(&twice).unwrap_err().message(), "two columns are named `x`");
}
