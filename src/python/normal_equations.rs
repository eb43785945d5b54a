//! Least squares from sums of products. A `ValueError` gives the reason for using a real fit.

use pyo3::prelude::*;

use super::arrays::{Array, Native, array_of, matrix_of};
use super::compute;
use crate::normal_equations::{CenteredSums, Moments, Penalty};

type MomentArrays<'py> = (Native<'py>, Native<'py>, Native<'py>);

fn read_moments<'a>((gram, cross, squares): &'a MomentArrays) -> PyResult<Moments<'a>> {
    Ok(Moments { gram: gram.cast()?, cross: cross.cast()?, squares: squares.cast()? })
}

#[pyclass(frozen, name = "CenteredSums", module = "foldwise._core")]
pub struct PyCenteredSums(CenteredSums);

#[pymethods]
impl PyCenteredSums {
    #[new]
    fn new(
        py: Python<'_>,
        sums: MomentArrays,
        summed: MomentArrays,
        x_shift: Native,
        y_shift: Native,
        is_centered: bool,
    ) -> PyResult<Self> {
        let (sums, summed) = (read_moments(&sums)?, read_moments(&summed)?);
        let shifts = [x_shift.cast()?, y_shift.cast()?];
        compute(py, sums.gram.len(), || CenteredSums::new(sums, summed, shifts, is_centered))
            .map(Self)
    }

    #[getter]
    fn weight(&self) -> f64 {
        self.0.weight
    }

    #[getter]
    fn cancellation(&self) -> f64 {
        self.0.cancellation
    }

    #[getter]
    fn mean<'py>(&self, py: Python<'py>) -> PyResult<Array<'py>> {
        array_of(py, self.0.mean.iter().copied())
    }

    #[getter]
    fn varying<'py>(&self, py: Python<'py>) -> PyResult<Array<'py>> {
        array_of(py, self.0.varying.iter().map(|&index| index as i64))
    }

    fn compute_scales<'py>(&self, py: Python<'py>, alpha: f64) -> PyResult<Array<'py>> {
        array_of(py, self.0.compute_scales(Penalty { alpha, is_scaled: false }).into_iter())
    }

    fn make_system<'py>(
        &self,
        py: Python<'py>,
        alpha: f64,
        is_scaled: bool,
        is_damped: bool,
    ) -> PyResult<Array<'py>> {
        let size = self.0.varying.len();
        let system = compute(py, size * size, || {
            self.0.check_columns(is_scaled, is_damped)?;
            self.0.make_system(Penalty { alpha, is_scaled })
        })?;
        matrix_of(py, size, &system)
    }

    /// The coefficients, the levels and the residual sums of squares.
    fn solve<'py>(
        &self,
        py: Python<'py>,
        inverse: Native,
        alpha: f64,
        is_scaled: bool,
        cutoff: Option<f64>,
        margin: f64,
    ) -> PyResult<(Array<'py>, Array<'py>, Array<'py>)> {
        let (inverse, penalty) = (inverse.cast()?, Penalty { alpha, is_scaled });
        let solution =
            compute(py, inverse.len(), || self.0.solve(inverse, penalty, cutoff, margin))?;
        Ok((
            matrix_of(py, self.0.mean.len(), &solution.coef)?,
            array_of(py, solution.level.into_iter())?,
            array_of(py, solution.residual_squares.into_iter())?,
        ))
    }
}
