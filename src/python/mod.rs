//! Bindings: the only Rust that knows PyO3 or NumPy. No algorithms live here.

mod arrays;
mod gather;
mod index_cache;
mod labels;
mod metrics;
mod normal_equations;
mod partition;
mod random;
mod resampling;
mod split;
mod trees;

use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;

use crate::error::{Error, Result};
use crate::interrupt::Poll;

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        let message = error.to_string();
        match error {
            Error::Invalid(_) | Error::TooManyRows(_) => PyValueError::new_err(message),
            Error::OutOfMemory => PyMemoryError::new_err(message),
            Error::Interrupted => PyKeyboardInterrupt::new_err(()),
        }
    }
}

/// Below this many items a kernel ends sooner than a contended GIL would come back.
const DETACH_FROM: usize = 10_000;

/// Runs a kernel over `items` items, without the GIL if it is long.
fn compute<T: Send>(
    py: Python<'_>,
    items: usize,
    kernel: impl FnOnce() -> Result<T> + Send,
) -> PyResult<T> {
    // PyO3 would turn a panic into a BaseException, which `except Exception` lets through.
    let guarded = || std::panic::catch_unwind(std::panic::AssertUnwindSafe(kernel)).ok();
    match if items < DETACH_FROM { guarded() } else { py.detach(guarded) } {
        Some(result) => Ok(result?),
        None => Err(PyRuntimeError::new_err(
            "internal error in foldwise; was an input changed by another thread during the call?",
        )),
    }
}

/// Runs `work`, which stops with the exception of any signal handler that its poll meets.
fn interruptible<T>(work: impl FnOnce(&mut Poll) -> PyResult<T>) -> PyResult<T> {
    let mut raised = None;
    let result = work(&mut Poll::new(&mut || {
        raised = Python::attach(|py| py.check_signals()).err();
        raised.is_some()
    }));
    raised.map_or(result, Err)
}

// Reading arrays of objects, `index_cache` and the caches of the Python package rely on the GIL.
#[pymodule(gil_used = true)]
pub mod _core {
    use pyo3::prelude::*;

    #[pymodule_export]
    use super::{
        gather::{design_rows, holds_rows, take_arrays, take_columns, take_list, take_spans},
        labels::{encode_numbers, encode_objects, encode_pairs, encode_text, floats_of},
        metrics::{
            count_few_classes, count_indicators, count_matches, count_outcomes, probability_losses,
            ranking_areas, ranking_curve, summarize_residuals, top_k_hits, total, variation,
        },
        normal_equations::PyCenteredSums,
        partition::PyPartition,
        random::Random,
        resampling::{PyRanked, resample_counts, seeds},
        split::{
            PyGroupContents, PyLabelSets, PyStrata, bootstrap_split, group_kfold, kfold,
            permutation, regression_kfold, row_numbers, split_at_runs, stratified_group_kfold,
            stratified_kfold,
        },
        trees::{PyFeatureRanks, PyForest},
    };

    #[pymodule_export]
    #[allow(non_upper_case_globals)]
    const __version__: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    const MAX_ROWS: usize = crate::error::MAX_ROWS;
    #[pymodule_export]
    const MAX_TOTAL_WEIGHT: u64 = crate::trees::MAX_TOTAL_WEIGHT;

    #[pyfunction]
    fn set_process_threads(threads: usize) {
        crate::parallel::set_process_limit(threads);
    }

    #[pyfunction]
    fn set_local_threads(threads: Option<usize>) {
        crate::parallel::set_thread_limit(threads);
    }

    #[pyfunction]
    fn thread_limit() -> usize {
        crate::parallel::limit()
    }

    #[pyfunction]
    fn force_portable_simd(portable: bool) {
        crate::simd::force_portable(portable);
    }
}
