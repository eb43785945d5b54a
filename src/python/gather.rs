//! Rows of arrays and lists by index.

use numpy::prelude::*;
use pyo3::prelude::*;
use pyo3::types::PyList;

use super::arrays::{Array, Fresh, Native, Viewed, span};
use super::compute;
use crate::error::ensure;
use crate::gather::{Job, Strided, gather, gather_spans, matches};
use crate::memory;

/// The array as rows of plain bytes, if each row is one piece of memory.
fn as_rows<'a>(array: &'a Array) -> Option<Strided<'a>> {
    let (&rows, row_shape) = array.shape().split_first()?;
    let mut width = array.dtype().itemsize();
    for (&size, &stride) in row_shape.iter().zip(&array.strides()[1..]).rev() {
        if size > 1 && stride != width as isize {
            return None;
        }
        width *= size;
    }
    Some(Strided {
        bytes: span(array).ok()?,
        rows,
        stride: array.strides()[0].unsigned_abs(),
        width,
    })
}

fn run(py: Python<'_>, jobs: Vec<Job>) -> PyResult<()> {
    compute(py, jobs.iter().map(|job| job.rows.len().max(job.out.len() / 32)).sum(), || {
        gather(jobs)
    })
}

fn finished(subsets: Vec<Fresh<'_>>) -> Vec<Array<'_>> {
    subsets.into_iter().map(Fresh::finish).collect()
}

/// `[array[rows] for rows in subsets]` for each array, or `None` for one that is not made of rows
/// of plain bytes.
#[pyfunction]
pub fn take_arrays<'py>(
    py: Python<'py>,
    arrays: Vec<Array<'py>>,
    subsets: Vec<Native>,
) -> PyResult<Vec<Option<Vec<Array<'py>>>>> {
    let subsets = subsets.iter().map(Native::indices).collect::<PyResult<Vec<_>>>()?;
    let mut results = Vec::with_capacity(arrays.len());
    for array in &arrays {
        let fresh = |rows: &&[i64]| {
            Fresh::new(array.dtype(), &[&[rows.len()], &array.shape()[1..]].concat())
        };
        results.push(match as_rows(array) {
            Some(source) => {
                Some((source, subsets.iter().map(fresh).collect::<PyResult<Vec<_>>>()?))
            }
            None => None,
        });
    }
    let mut jobs = Vec::new();
    for (source, outs) in results.iter_mut().flatten() {
        for (rows, out) in subsets.iter().zip(outs) {
            memory::push(&mut jobs, Job { source: *source, rows, out: out.slice() })?;
        }
    }
    run(py, jobs)?;
    Ok(results.into_iter().map(|result| result.map(|(_, outs)| finished(outs))).collect())
}

/// Whether `copy` still has the bytes of `array[rows]`.
#[pyfunction]
pub fn holds_rows(
    py: Python<'_>,
    array: Array<'_>,
    rows: Native,
    copy: Array<'_>,
) -> PyResult<bool> {
    let rows = rows.indices()?;
    let (Some(source), Some(copy)) = (as_rows(&array), as_rows(&copy)) else { return Ok(false) };
    compute(py, rows.len(), || Ok(matches(source, rows, copy)))
}

/// `[table[rows].T for rows in subsets]` of a 2-D array, read a column at a time.
#[pyfunction]
pub fn take_columns<'py>(
    py: Python<'py>,
    table: Array<'py>,
    subsets: Vec<Native>,
) -> PyResult<Vec<Array<'py>>> {
    ensure(table.ndim() == 2 && !table.is_empty(), "expected a table with rows and columns")?;
    let subsets = subsets.iter().map(Native::indices).collect::<PyResult<Vec<_>>>()?;
    let (bytes, width, columns) = (span(&table)?, table.dtype().itemsize(), table.shape()[1]);
    let [stride, column_stride] = [0, 1].map(|axis| table.strides()[axis].unsigned_abs());
    let fresh = |rows: &&[i64]| Fresh::new(table.dtype(), &[columns, rows.len()]);
    let mut results = subsets.iter().map(fresh).collect::<PyResult<Vec<_>>>()?;
    let mut unfilled: Vec<&mut [u8]> = results.iter_mut().map(Fresh::slice).collect();
    let mut jobs = Vec::new();
    for column in 0..columns {
        let bytes = bytes.get(column * column_stride..).unwrap_or_default();
        let source = Strided { bytes, rows: table.shape()[0], stride, width };
        for (rows, subset) in subsets.iter().zip(&mut unfilled) {
            let out = subset.split_off_mut(..rows.len() * width).unwrap_or_default();
            memory::push(&mut jobs, Job { source, rows, out })?;
        }
    }
    run(py, jobs)?;
    Ok(finished(results))
}

/// The spans of a 1-D array that begin at `starts`, joined so that they begin at `offsets`.
#[pyfunction]
pub fn take_spans<'py>(
    py: Python<'py>,
    values: Array<'py>,
    starts: Native,
    offsets: Native,
) -> PyResult<Array<'py>> {
    ensure(values.ndim() == 1 && values.is_c_contiguous(), "expected a contiguous 1-D array")?;
    let (source, width) = (span(&values)?, values.dtype().itemsize());
    let (starts, offsets) = (starts.indices()?, offsets.indices()?);
    let len = offsets.last().and_then(|&end| usize::try_from(end).ok()).unwrap_or(0);
    let mut array = Fresh::new(values.dtype(), &[len])?;
    let out = array.slice();
    compute(py, starts.len(), || gather_spans(source, width, starts, offsets, out))?;
    Ok(array.finish())
}

#[pyfunction]
pub fn take_list<'py>(items: &Bound<'py, PyList>, rows: Native) -> PyResult<Bound<'py, PyList>> {
    let taken = PyList::empty(items.py());
    for &row in rows.indices()? {
        taken.append(items.get_item(row as usize)?)?;
    }
    Ok(taken)
}

#[pyfunction]
pub fn design_rows<'py>(
    py: Python<'py>,
    x: Viewed,
    y: Viewed,
    rows: Native,
    shift: Native,
) -> PyResult<Array<'py>> {
    let (tables, rows, shift) = ([x.table()?, y.table()?], rows.indices()?, shift.cast::<f64>()?);
    let mut array = Fresh::new(numpy::dtype::<f64>(py), &[rows.len(), 1 + shift.len()])?;
    let out = array.slice();
    compute(py, out.len(), || crate::design::write_rows(tables, rows, shift, out))?;
    Ok(array.finish())
}
