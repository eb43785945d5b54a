//! A `random_state`: our own generator for a seed, or the user's NumPy bit generator.

use std::ffi::c_void;

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyInt};

use super::arrays::{Native, array_of};
use super::compute;
use crate::error::{Error, Result};
use crate::rng::{Mt19937, OnDemand, Rng};
use crate::shuffle::Shuffler;

/// Copying MT19937's state out of NumPy and back takes 85 µs, which this many draws repay.
const COPY_STATE_FROM: usize = 25_000;

enum Source {
    Seeded(Box<Mt19937>),
    Shared(Py<PyAny>),
}

#[pyclass(module = "foldwise._core")]
pub struct Random(Source);

#[pymethods]
impl Random {
    #[new]
    fn new(source: Bound<'_, PyAny>) -> PyResult<Self> {
        Ok(Self(if source.is_instance_of::<PyInt>() {
            Source::Seeded(Box::new(Mt19937::seeded(source.extract()?)))
        } else {
            Source::Shared(source.cast_into::<numpy::random::PyBitGenerator>()?.into_any().unbind())
        }))
    }
}

impl Random {
    /// Runs a kernel that shuffles about `items` items, and leaves the generator where it ended.
    pub fn compute<T: Send>(
        &mut self,
        py: Python<'_>,
        items: usize,
        kernel: impl FnOnce(&mut Shuffler) -> Result<T> + Send,
    ) -> PyResult<T> {
        let run = |rng: &mut dyn Rng| compute(py, items, || kernel(&mut Shuffler::new(rng)));
        let generator = match &mut self.0 {
            Source::Seeded(rng) => return run(rng.as_mut()),
            Source::Shared(generator) => generator.bind(py),
        };
        let lock = generator.getattr(intern!(py, "lock"))?;
        lock.call_method0(intern!(py, "acquire"))?;
        let result = if items >= COPY_STATE_FROM && is_mt19937(generator).unwrap_or(false) {
            on_copied_state(generator, run)
        } else {
            word_by_word(generator, run)
        };
        lock.call_method0(intern!(py, "release"))?;
        result
    }
}

/// As `Random::compute`, for kernels that shuffle only if they are given a generator.
pub fn compute_with<T: Send>(
    py: Python<'_>,
    random: Option<PyRefMut<'_, Random>>,
    items: usize,
    kernel: impl FnOnce(Option<&mut Shuffler>) -> Result<T> + Send,
) -> PyResult<T> {
    match random {
        Some(mut random) => random.compute(py, items, |shuffler| kernel(Some(shuffler))),
        None => compute(py, items, || kernel(None)),
    }
}

fn is_mt19937(generator: &Bound<'_, PyAny>) -> PyResult<bool> {
    Ok(generator.get_type().is(generator.py().import("numpy.random")?.getattr("MT19937")?))
}

fn on_copied_state<T>(
    generator: &Bound<'_, PyAny>,
    run: impl FnOnce(&mut dyn Rng) -> PyResult<T>,
) -> PyResult<T> {
    let whole_state = generator.getattr("state")?;
    let state = whole_state.get_item("state")?;
    let key: Native = state.get_item("key")?.extract()?;
    let key = key.cast()?.try_into().map_err(|_| Error::Invalid("unknown MT19937 state"))?;
    let mut rng = Mt19937::resume(key, state.get_item("pos")?.extract()?)?;
    let result = run(&mut rng)?;
    let (key, position) = rng.state();
    state.set_item("key", array_of(generator.py(), key.iter().copied())?)?;
    state.set_item("pos", position)?;
    generator.setattr("state", whole_state)?;
    Ok(result)
}

/// The leading fields of `bitgen_t`, from NumPy's public header `numpy/random/bitgen.h`.
#[repr(C)]
#[derive(Clone, Copy)]
struct BitGen {
    state: *mut c_void,
    next_uint64: unsafe extern "C" fn(*mut c_void) -> u64,
    next_uint32: unsafe extern "C" fn(*mut c_void) -> u32,
}

// SAFETY: NumPy documents that a bit generator may be used without the GIL under its lock.
#[allow(unsafe_code)]
unsafe impl Send for BitGen {}

/// The caller holds the generator's lock.
#[allow(unsafe_code)]
fn word_by_word<T>(
    generator: &Bound<'_, PyAny>,
    run: impl FnOnce(&mut dyn Rng) -> PyResult<T>,
) -> PyResult<T> {
    let capsule =
        generator.getattr(intern!(generator.py(), "capsule"))?.cast_into::<PyCapsule>()?;
    // SAFETY: a capsule of this name points to a `bitgen_t` that lives as long as `generator`.
    let bitgen = unsafe { capsule.pointer_checked(Some(c"BitGenerator"))?.cast::<BitGen>().read() };
    crate::error::ensure(!bitgen.state.is_null(), "random_state has no state")?;
    run(&mut OnDemand::new(move || {
        let bitgen = &bitgen;
        // SAFETY: `generator` outlives this closure, and its lock keeps other users out.
        unsafe { (bitgen.next_uint32)(bitgen.state) }
    }))
}
