//! The Arrow C data interface, and its streams.

#![allow(unsafe_code)]

use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi_and_data_type};
use arrow_array::ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader};
use arrow_array::{
    Array, ArrayRef, RecordBatch, RecordBatchIterator, RecordBatchReader, StructArray, make_array,
};
use arrow_schema::{ArrowError, Field as ArrowField};

use super::batches::{ArrowBatches, frame_of, frame_of_reader, whole_batch};
use super::contained;
use crate::data::{Column, Frame};
use crate::runtime::{Context, ErrorKind, RayError, Result, bail};

fn failed(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> RayError {
    RayError::caused_by(ErrorKind::Domain, "the Arrow C interface failed", cause)
}

/// # Safety
///
/// Unless they are released, both follow the C data interface, and `schema` describes `array`.
unsafe fn received(
    array: FFI_ArrowArray,
    schema: &FFI_ArrowSchema,
) -> Result<(ArrowField, ArrayRef)> {
    if array.is_released() || schema.release().is_none() {
        return Err(failed("the array or its schema is already released"));
    }
    let field = ArrowField::try_from(schema).map_err(failed)?;
    // SAFETY: the caller vouches that the array is one of this type.
    let data = unsafe { from_ffi_and_data_type(array, field.data_type().clone()) };
    Ok((field, make_array(data.map_err(failed)?)))
}

impl Column {
    /// The values of an array from the Arrow C data interface, as by [`Self::from_arrow_field`].
    /// The array is released once nothing shares its buffers.
    ///
    /// # Safety
    ///
    /// Unless they are released, both must follow that interface, and `schema` must describe
    /// `array`.
    pub unsafe fn from_arrow_c(array: FFI_ArrowArray, schema: &FFI_ArrowSchema) -> Result<Column> {
        contained("arrow", failed, || {
            // SAFETY: our caller makes the same promise.
            let (field, array) = unsafe { received(array, schema) }?;
            Column::from_arrow_field(&field, &array)
        })
    }

    /// [`Self::to_arrow`] for the Arrow C data interface.
    pub fn to_arrow_c(&self) -> Result<(FFI_ArrowArray, FFI_ArrowSchema)> {
        let schema = FFI_ArrowSchema::try_from(self.arrow_field("")?).map_err(failed)?;
        Ok((FFI_ArrowArray::new(&self.to_arrow()?.to_data()), schema))
    }
}

/// # Safety
///
/// As for [`Column::from_arrow_c`].
pub(crate) unsafe fn frame_of_c(array: FFI_ArrowArray, schema: &FFI_ArrowSchema) -> Result<Frame> {
    contained("arrow", failed, || {
        // SAFETY: our caller makes the same promise.
        let (field, array) = unsafe { received(array, schema) }?;
        let Some(rows) = array.as_any().downcast_ref::<StructArray>() else {
            bail!(Type, "a table is a struct array, not `{}`", field.data_type())
        };
        if rows.null_count() > 0 {
            bail!(Domain, "a table cannot have a null in place of a row");
        }
        let batch = RecordBatch::from(rows);
        frame_of(&Context::global(), &batch.schema(), &[batch])
    })
}

pub(crate) fn frame_of_stream(stream: FFI_ArrowArrayStream) -> Result<Frame> {
    contained("arrow", failed, || {
        frame_of_reader(RecordBatchStreamReader::try_new(stream).map_err(failed)?)
    })
}

pub(crate) fn frame_to_c(frame: &Frame) -> Result<(FFI_ArrowArray, FFI_ArrowSchema)> {
    check_names(frame)?;
    let batch = whole_batch(&Context::global(), frame)?;
    let schema = FFI_ArrowSchema::try_from(&*batch.schema()).map_err(failed)?;
    Ok((FFI_ArrowArray::new(&StructArray::from(batch).to_data()), schema))
}

pub(crate) fn frame_to_stream(frame: &Frame) -> Result<FFI_ArrowArrayStream> {
    check_names(frame)?;
    let batches = ArrowBatches::new(frame)?;
    let schema = batches.schema();
    // The stream aborts the process on a message that is not a C string.
    let for_c =
        |error: ArrowError| ArrowError::CDataInterface(error.to_string().replace('\0', " "));
    let batches = batches.map(move |batch| batch.map_err(for_c));
    Ok(FFI_ArrowArrayStream::new(Box::new(RecordBatchIterator::new(batches, schema))))
}

fn check_names(frame: &Frame) -> Result<()> {
    match frame.fields().iter().find(|field| field.name.contains('\0')) {
        Some(field) => bail!(Domain, "the name {:?} is not a C string", field.name.as_str()),
        None => Ok(()),
    }
}
