//! A bounded cache of the buffers behind large index arrays.
//!
//! glibc returns a freed split to the system, and faulting in the next one costs up to ten times as
//! much as writing it. Reusing these buffers avoids that, and leaves the allocator as it is.

use std::collections::VecDeque;
use std::sync::Mutex;

use numpy::{PyArray1, prelude::*};
use pyo3::prelude::*;
use pyo3::types::PySlice;

use super::arrays::{Array, Fresh, is_sole_reference};

/// The lengths worth caching: 128 KiB, from which glibc maps fresh pages, to 32 MiB.
pub const CACHED_LENGTHS: std::ops::RangeInclusive<usize> = 1 << 14..=1 << 22;
/// The most indices that the cache keeps alive: 64 MiB.
const MAX_TOTAL_LENGTH: usize = 1 << 23;
/// Keeps the search short, and the cache small when the arrays are.
const MAX_BUFFER_COUNT: usize = 8;

/// Each buffer with its length, the least recently used first.
static BUFFERS: Mutex<VecDeque<(Py<PyAny>, usize)>> = Mutex::new(VecDeque::new());

/// A view of `len` indices in a buffer that no other array refers to.
pub fn allocate_indices(py: Python<'_>, len: usize) -> PyResult<Array<'_>> {
    // Waiting for the lock while holding the GIL could deadlock.
    let Ok(mut buffers) = BUFFERS.try_lock() else {
        return allocate_buffer(py, len);
    };
    let position = buffers.iter().position(|(buffer, _)| is_reusable(buffer.bind(py), len));
    let (buffer, capacity) = match position.and_then(|position| buffers.remove(position)) {
        Some(entry) => entry,
        None => {
            // The spare capacity lets the buffer serve a slightly larger fold.
            let capacity = len + len / 32;
            (allocate_buffer(py, capacity)?.into_any().unbind(), capacity)
        }
    };
    let view = buffer.bind(py).get_item(PySlice::new(py, 0, len as isize, 1))?;
    buffers.push_back((buffer, capacity));
    while buffers.len() > MAX_BUFFER_COUNT
        || buffers.iter().map(|entry| entry.1).sum::<usize>() > MAX_TOTAL_LENGTH
    {
        buffers.pop_front();
    }
    Ok(view.cast_into()?)
}

fn allocate_buffer(py: Python<'_>, len: usize) -> PyResult<Array<'_>> {
    Ok(Fresh::new(numpy::dtype::<i64>(py), &[len])?.finish())
}

/// Every view refers to its buffer. The buffer itself may have been altered through `view.base`.
fn is_reusable(buffer: &Bound<'_, PyAny>, len: usize) -> bool {
    is_sole_reference(buffer)
        && buffer.cast::<PyArray1<i64>>().is_ok_and(|array| {
            (len..=len + len / 8).contains(&array.len())
                && array.is_c_contiguous()
                && array.try_readwrite().is_ok()
        })
}
