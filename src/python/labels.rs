//! Label encoding, and other reading of Python objects.

use numpy::prelude::*;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFloat, PyList};

use super::arrays::{Array, Fresh, Native, objects};
use super::compute;
use super::partition::PyPartition;
use crate::error::check_rows;
use crate::partition::Partition;
use crate::{labels, memory};

#[pyfunction]
pub fn encode_numbers(py: Python<'_>, values: Native) -> PyResult<(PyPartition, bool)> {
    let values = values.numbers()?;
    let (classes, whole) = compute(py, values.len(), || labels::encode_numbers(values))?;
    Ok((PyPartition(classes), whole))
}

#[pyfunction]
pub fn encode_text(py: Python<'_>, values: Native) -> PyResult<PyPartition> {
    let (bytes, width) = (values.cast::<u8>()?, values.dtype().itemsize());
    let classes = if values.dtype().kind() == b'U' {
        let characters = values.cast::<u32>()?;
        compute(py, characters.len(), || labels::encode_text(characters, width / 4))
    } else {
        compute(py, bytes.len(), || labels::encode_bytes(bytes, width))
    };
    classes.map(PyPartition)
}

#[pyfunction]
pub fn encode_pairs(
    py: Python<'_>,
    major: &PyPartition,
    minor: &PyPartition,
) -> PyResult<PyPartition> {
    compute(py, major.0.rows(), || labels::encode_pairs(&major.0, &minor.0)).map(PyPartition)
}

/// Numbers the objects of a list or array as first seen, and returns the distinct ones too.
#[pyfunction]
pub fn encode_objects<'py>(
    values: &Bound<'py, PyAny>,
) -> PyResult<(PyPartition, Bound<'py, PyList>)> {
    match values.cast::<PyList>() {
        Ok(list) => number_objects(values.py(), list.iter()),
        Err(_) => number_objects(values.py(), objects(values.cast()?)?),
    }
}

/// The list as an array, unless it holds something other than floats.
#[pyfunction]
pub fn floats_of<'py>(values: &Bound<'py, PyList>) -> PyResult<Option<Array<'py>>> {
    let mut array = Fresh::of::<f64>(values.py(), values.len())?;
    for (slot, value) in array.slice().iter_mut().zip(values) {
        let Ok(value) = value.cast::<PyFloat>() else { return Ok(None) };
        *slot = value.value();
    }
    Ok(Some(array.finish()))
}

fn number_objects<'py>(
    py: Python<'py>,
    values: impl ExactSizeIterator<Item = Bound<'py, PyAny>>,
) -> PyResult<(PyPartition, Bound<'py, PyList>)> {
    const RECENT_BITS: u32 = 9;
    check_rows(values.len())?;
    let seen = PyDict::new(py);
    // Labels are mostly a few objects repeated, and an address is cheaper to match than a value.
    let mut recent: [Option<(Bound<'py, PyAny>, u32)>; 1 << RECENT_BITS] = [const { None }; _];
    let mut ids = memory::zeroed::<u32>(values.len())?;
    let mut rows = 0;
    for (id, value) in ids.iter_mut().zip(values) {
        rows += 1;
        let scrambled = (value.as_ptr() as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let slot = &mut recent[(scrambled >> (64 - RECENT_BITS)) as usize];
        if let Some((_, known)) = slot.as_ref().filter(|(object, _)| object.is(&value)) {
            *id = *known;
            continue;
        }
        *id = match seen.get_item(&value)? {
            Some(known) => known.extract()?,
            None => {
                let next = seen.len() as u32;
                seen.set_item(&value, next)?;
                next
            }
        };
        *slot = Some((value, *id));
    }
    // Python code that ran inside a comparison may have shortened the list.
    ids.truncate(rows);
    let distinct = seen.len();
    let classes = compute(py, rows, || Partition::from_ids(ids, distinct))?;
    Ok((PyPartition(classes), seen.keys()))
}
