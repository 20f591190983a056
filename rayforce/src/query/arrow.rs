//! Tables from and to Arrow.

pub use arrow_array;
use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema};
use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{RecordBatch, RecordBatchReader};
pub use arrow_buffer;
pub use arrow_schema;
use arrow_schema::{Schema, SchemaRef};

use super::Table;
use crate::data::arrow;
pub use crate::data::arrow::ArrowBatches;
use crate::runtime::{Context, Result};

impl Table {
    /// The rows of a record batch, sharing the buffers whose layout is ours. For a row type, go on
    /// with [`Table::typed`].
    ///
    /// Fails, naming the column, on a type or a value that cannot be held exactly.
    ///
    /// ```
    /// use rayforce::{Table, Value};
    ///
    /// let table = Table::new(&["n"], &[Value::vec(&[3_i64, 1, 2])])?;
    /// assert_eq!(Table::from_arrow(&table.to_arrow()?)?, table);
    /// # Ok::<(), rayforce::RayError>(())
    /// ```
    pub fn from_arrow(batch: &RecordBatch) -> Result<Table> {
        Table::from_arrow_batches(batch.schema_ref(), std::slice::from_ref(batch))
    }

    /// Like [`Table::from_arrow`], for any number of batches with the columns of `schema`.
    pub fn from_arrow_batches(schema: &Schema, batches: &[RecordBatch]) -> Result<Table> {
        arrow::frame_of(&Context::global(), schema, batches).map(Table::from_frame)
    }

    /// Like [`Table::from_arrow`], for all the batches of a reader.
    pub fn from_arrow_reader(reader: impl RecordBatchReader) -> Result<Table> {
        arrow::frame_of_reader(reader).map(Table::from_frame)
    }

    /// Like [`Table::from_arrow`], for all the batches of a C stream.
    pub fn from_arrow_stream(stream: FFI_ArrowArrayStream) -> Result<Table> {
        arrow::frame_of_stream(stream).map(Table::from_frame)
    }

    /// Like [`Table::from_arrow`], for a struct array from the C data interface. The array is
    /// released once nothing shares its buffers.
    ///
    /// # Safety
    ///
    /// Unless they are released, both must follow that interface, and `schema` must describe
    /// `array`.
    #[allow(unsafe_code)]
    pub unsafe fn from_arrow_c(array: FFI_ArrowArray, schema: &FFI_ArrowSchema) -> Result<Table> {
        // SAFETY: our caller makes the same promise.
        unsafe { arrow::frame_of_c(array, schema) }.map(Table::from_frame)
    }
}

impl<S> Table<S> {
    /// The schema that its record batches have.
    pub fn arrow_schema(&self) -> Result<SchemaRef> {
        arrow::schema_of(&Context::global(), self.frame())
    }

    /// Its rows as one record batch. A column in several chunks is copied.
    pub fn to_arrow(&self) -> Result<RecordBatch> {
        arrow::whole_batch(&Context::global(), self.frame())
    }

    /// Its rows as batches that follow its chunks, and so share them. A table in files is read a
    /// batch at a time.
    pub fn to_arrow_batches(&self) -> Result<ArrowBatches> {
        ArrowBatches::new(self.frame())
    }

    /// [`Table::to_arrow_batches`] as a C stream.
    pub fn to_arrow_stream(&self) -> Result<FFI_ArrowArrayStream> {
        arrow::frame_to_stream(self.frame())
    }

    /// [`Table::to_arrow`] as a struct array for the C data interface.
    pub fn to_arrow_c(&self) -> Result<(FFI_ArrowArray, FFI_ArrowSchema)> {
        arrow::frame_to_c(self.frame())
    }
}
