//! Classes, groups and folds as Python sees them: opaque, so kernels can trust their contents.

use pyo3::prelude::*;

use super::arrays::{Array, Fresh, Native, array_of};
use super::compute;
use crate::folds::{RowSet, write_sets};
use crate::memory;
use crate::partition::{Partition, with_ids};

pub type Split<'py> = (Array<'py>, Array<'py>);

#[pyclass(frozen, name = "Partition", module = "foldwise._core")]
pub struct PyPartition(pub Partition);

pub fn widened<'py>(py: Python<'py>, values: &[u32]) -> PyResult<Array<'py>> {
    array_of(py, values.iter().map(|&value| i64::from(value)))
}

#[pymethods]
impl PyPartition {
    #[getter]
    fn n_rows(&self) -> usize {
        self.0.rows()
    }

    #[getter]
    fn n_parts(&self) -> usize {
        self.0.parts()
    }

    fn size_range(&self) -> (u32, u32) {
        let sizes = self.0.sizes().iter().copied();
        (sizes.clone().min().unwrap_or(0), sizes.max().unwrap_or(0))
    }

    fn sizes<'py>(&self, py: Python<'py>) -> PyResult<Array<'py>> {
        widened(py, self.0.sizes())
    }

    fn ids<'py>(&self, py: Python<'py>) -> PyResult<Array<'py>> {
        with_ids!(self.0, ids => array_of(py, ids.iter().copied()))
    }

    fn first_rows<'py>(&self, py: Python<'py>) -> PyResult<Array<'py>> {
        widened(py, &compute(py, self.0.rows(), || self.0.first_rows())?)
    }

    fn regroup(&self, py: Python<'_>, new_parts: Native) -> PyResult<Self> {
        let narrow = |&part: &i64| u32::try_from(part).unwrap_or(u32::MAX);
        let new_parts = memory::collect(new_parts.indices()?.iter().map(narrow))?;
        compute(py, self.0.rows(), || self.0.regroup(&new_parts)).map(Self)
    }

    fn split<'py>(&self, py: Python<'py>, part: usize) -> PyResult<Split<'py>> {
        let (train, test) = compute(py, self.0.rows() / 16, || {
            let test = RowSet::of_part(&self.0, part)?;
            Ok((test.complement()?, test))
        })?;
        indices(py, &train, &test)
    }

    #[pyo3(signature = (test_parts, train_parts=None))]
    fn split_parts<'py>(
        &self,
        py: Python<'py>,
        test_parts: Native,
        train_parts: Option<Native>,
    ) -> PyResult<Split<'py>> {
        let test_parts = test_parts.indices()?;
        let train_parts = train_parts.as_ref().map(Native::indices).transpose()?;
        let rows_of =
            |parts: &[i64]| RowSet::of_parts(&self.0, parts.iter().map(|&part| part as usize));
        let (train, test) = compute(py, self.0.rows(), || {
            let test = rows_of(test_parts)?;
            Ok((train_parts.map_or_else(|| test.complement(), rows_of)?, test))
        })?;
        indices(py, &train, &test)
    }
}

fn indices<'py>(py: Python<'py>, train: &RowSet, test: &RowSet) -> PyResult<Split<'py>> {
    new_split(py, train.count(), test.count(), |train_rows, test_rows| {
        let items = train_rows.len() + test_rows.len();
        compute(py, items, || write_sets([(train, train_rows), (test, test_rows)]))
    })
}

/// New train and test arrays, filled by `write`.
pub fn new_split<'py>(
    py: Python<'py>,
    train_rows: usize,
    test_rows: usize,
    write: impl FnOnce(&mut [i64], &mut [i64]) -> PyResult<()>,
) -> PyResult<Split<'py>> {
    let mut train = Fresh::for_indices(py, train_rows)?;
    let mut test = Fresh::for_indices(py, test_rows)?;
    write(train.slice(), test.slice())?;
    Ok((train.finish(), test.finish()))
}
