//! The names that stored data has for types.

use crate::data::DataType;

pub(crate) fn name_of_dtype(dtype: DataType) -> String {
    match dtype {
        DataType::Any => "any".into(),
        DataType::List(item) => format!("[{}", name_of_dtype(*item)),
        _ => dtype.to_string(),
    }
}

pub(crate) fn dtype_named(name: &str) -> Option<DataType> {
    let leaf = name.trim_start_matches('[');
    let dtype = match leaf {
        "any" => DataType::Any,
        "null" => DataType::Null,
        _ => DataType::from_name(leaf)?,
    };
    // Too many levels give another type, and so another name.
    let levels = (name.len() - leaf.len()).min(8);
    Some((0..levels).fold(dtype, |item, _| item.list()))
        .filter(|&dtype| name_of_dtype(dtype) == name)
}
