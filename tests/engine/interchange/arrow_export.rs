//! Our tables as Arrow data, and back.

#![allow(unsafe_code)]

use arrow_array::cast::AsArray;
use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema};
use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::types::Int64Type;
use arrow_array::{Array, RecordBatch};
use arrow_schema::{DataType as Arrow, TimeUnit};
use rayforce::lang::Session;
use rayforce::prelude::*;
use rayforce::{ErrorKind, Value};

use super::{Everything, column, everything, oddities};

fn assert_round_trips(table: &Table) {
    let batch = table.to_arrow().unwrap();
    batch.columns().iter().for_each(|array| array.to_data().validate_full().unwrap());
    assert_eq!(batch.schema(), table.arrow_schema().unwrap());
    let (array, schema) = table.to_arrow_c().unwrap();
    for back in [
        Table::from_arrow(&batch),
        Table::from_arrow_reader(table.to_arrow_batches().unwrap()),
        Table::from_arrow_stream(table.to_arrow_stream().unwrap()),
        // SAFETY: the pair was just exported.
        unsafe { Table::from_arrow_c(array, &schema) },
    ] {
        assert_eq!(&back.unwrap(), table);
    }
    for field in table.fields() {
        let column = table.column(&field.name).unwrap();
        let (field, array) = (column.arrow_field("x").unwrap(), column.to_arrow().unwrap());
        assert!(Column::from_arrow_field(&field, &array).unwrap() == *column);
        let (array, schema) = column.to_arrow_c().unwrap();
        // SAFETY: the pair was just exported.
        assert!(unsafe { Column::from_arrow_c(array, &schema) }.unwrap() == *column);
    }
}

#[test]
fn every_type_round_trips() {
    for rows in [0, 1, 1500] {
        let table = everything(rows, 1);
        assert_round_trips(&table.to_dynamic());
        let back = Table::from_arrow(&table.to_arrow().unwrap()).unwrap();
        assert_eq!(back.fields(), table.fields());
        assert!(back.typed::<Everything>().unwrap().rows().eq(table.rows()));
    }
    assert_round_trips(&oddities());
}

#[test]
fn slices_and_chunks_round_trip() {
    let table = everything(300, 2).to_dynamic();
    let sliced = table
        .fields()
        .iter()
        .map(|field| (field.name.clone(), table.column(&field.name).unwrap().slice(37..201)));
    assert_round_trips(&Table::from_columns(sliced).unwrap());

    let batches = [3, 4].map(|seed| everything(9000, seed).to_arrow().unwrap());
    let chunked = Table::from_arrow_batches(&batches[0].schema(), &batches).unwrap();
    assert_eq!(chunked.query().tail(9000).run().unwrap(), everything(9000, 4));
    assert_eq!(chunked.to_arrow_batches().unwrap().count(), 2);
    assert_round_trips(&chunked);
}

#[test]
fn buffers_are_shared_both_ways() {
    let table = Table::from_columns([
        ("n", Column::from(vec![i64::MAX; 5000])),
        ("text", column(vec!["longer than twelve bytes"; 5000].into_iter().map(String::from))),
    ]);
    let (table, addresses) = (table.unwrap(), |batch: &RecordBatch| {
        let (n, text) = (batch["n"].as_primitive::<Int64Type>(), batch["text"].as_string_view());
        (n.values().as_ptr(), text.views().as_ptr(), text.data_buffers()[0].as_ptr())
    });
    let batch = table.to_arrow().unwrap();
    assert_eq!(addresses(&batch).0, table.column("n").unwrap().as_slice::<i64>().unwrap().as_ptr());
    let again = Table::from_arrow_stream(table.to_arrow_stream().unwrap()).unwrap();
    assert_eq!(addresses(&again.to_arrow().unwrap()), addresses(&batch));
}

#[test]
fn a_type_widens_only_for_values_that_arrow_forbids() {
    let schema = everything(100, 5).arrow_schema().unwrap();
    let arrow = |name| schema.field_with_name(name).unwrap().data_type().clone();
    assert_eq!(arrow("price"), Arrow::Decimal64(18, 2));
    assert_eq!(arrow("vast"), Arrow::Decimal128(19, 18));
    assert_eq!(arrow("clock"), Arrow::Time32(TimeUnit::Millisecond));
    assert_eq!(arrow("lap"), Arrow::Duration(TimeUnit::Millisecond));
    assert_eq!(arrow("at"), Arrow::Timestamp(TimeUnit::Nanosecond, Some("UTC".into())));
    assert_eq!(arrow("narrow"), Arrow::Int64);
    assert_eq!(arrow("blob"), Arrow::LargeBinary);
}

#[test]
fn what_cannot_cross_is_an_error() {
    let functions = Session::new().eval("(list 1 (fn [x] x))").unwrap();
    let error = Table::new(&["f"], &[functions]).unwrap().to_arrow().unwrap_err();
    assert_eq!(error.message(), "cannot export the column `f`: it holds a function");

    let named = Table::new(&["a\0b"], &[Value::vec(&[1_i64])]).unwrap();
    assert_eq!(named.to_arrow_stream().unwrap_err().kind(), ErrorKind::Domain);
    assert_eq!(named.to_arrow_c().unwrap_err().kind(), ErrorKind::Domain);

    assert!(Table::from_arrow_stream(FFI_ArrowArrayStream::empty()).is_err());
    let (array, schema) = (FFI_ArrowArray::empty(), FFI_ArrowSchema::empty());
    // SAFETY: both are released.
    assert!(unsafe { Table::from_arrow_c(array, &schema) }.is_err());
    let (array, schema) = column([1_i64]).to_arrow_c().unwrap();
    // SAFETY: the pair was just exported.
    assert_eq!(unsafe { Table::from_arrow_c(array, &schema) }.unwrap_err().kind(), ErrorKind::Type);
}

#[test]
fn an_export_holds_no_text_of_rows_that_a_query_left_out() {
    let notes = ["a note that anyone may read", "a note that is secret", "another note for anyone"];
    let mut session = Session::new();
    session.set("t", Table::from_columns([("note", rayforce::Column::from_iter(notes))]).unwrap());
    for query in [
        r#"(select {from: t where: (like note "*anyone*")})"#,
        "(select {from: t asc: note take: 1})",
    ] {
        let batch = session.query(query).unwrap().run().unwrap().to_arrow().unwrap();
        let buffers = batch.column(0).as_string_view().data_buffers();
        assert!(buffers.iter().all(|bytes| !String::from_utf8_lossy(bytes).contains("secret")));
    }
}
