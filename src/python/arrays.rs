//! NumPy memory as slices. All the `unsafe` that touches arrays is in this file.
//!
//! An input stays allocated while a `Bound` to it lives, since NumPy refuses to resize an array
//! that is referenced. As with NumPy's own functions, the caller must not write to it from another
//! thread during a call: that is a data race. To limit the harm of one, kernels read only plain
//! numbers, for which every bit pattern is valid, and check any that they use as an index.
#![allow(unsafe_code)]

use bytemuck::Pod;
use numpy::npyffi::{NpyTypes, PY_ARRAY_API, get_type_object, npy_intp};
use numpy::{Element, PyArrayDescr, PyUntypedArray, prelude::*};
use pyo3::exceptions::{PyMemoryError, PyTypeError};
use pyo3::prelude::*;

use super::index_cache::{CACHED_LENGTHS, allocate_indices};
use crate::error::{Error, ensure};
use crate::numbers::Numbers;
use crate::table::Table;

pub type Array<'py> = Bound<'py, PyUntypedArray>;

fn data(array: &Array) -> *mut u8 {
    // SAFETY: reads a field of a live array.
    unsafe { (*array.as_array_ptr()).fields.data.cast() }
}

/// Whether `object` is the only reference to its Python object.
pub fn is_sole_reference(object: &Bound<'_, PyAny>) -> bool {
    // SAFETY: reads the reference count of a live object, with the GIL held.
    unsafe { pyo3::ffi::Py_REFCNT(object.as_ptr()) == 1 }
}

/// The bytes from an array's first element to the end of its last.
pub fn span<'a>(array: &'a Array) -> PyResult<&'a [u8]> {
    let dtype = array.dtype();
    ensure(!dtype.has_object(), "an array of objects has no plain bytes")?;
    if array.is_empty() || dtype.itemsize() == 0 {
        return Ok(&[]);
    }
    let mut len = dtype.itemsize();
    for (&size, &stride) in array.shape().iter().zip(array.strides()) {
        ensure(stride >= 0 || size == 1, "an array must not run backwards")?;
        len += (size - 1) * stride.unsigned_abs();
    }
    // SAFETY: the first and last elements, and so all between them, lie in one allocation, which
    // outlives the borrow of `array`.
    Ok(unsafe { std::slice::from_raw_parts(data(array), len) })
}

/// The elements of an array of objects, in order.
pub fn objects<'py>(
    array: &Array<'py>,
) -> PyResult<impl ExactSizeIterator<Item = Bound<'py, PyAny>>> {
    let is_column = array.dtype().kind() == b'O' && array.ndim() == 1;
    ensure(is_column, "expected a 1-D array of objects")?;
    let data = data(array);
    let stride = array.strides()[0];
    Ok((0..array.len()).map(move |row| {
        let py = array.py();
        // SAFETY: `row` is in bounds, and the slot holds null or a live object, to which we take
        // a reference before any other code can run.
        unsafe {
            let slot = data.offset(row as isize * stride).cast::<*mut pyo3::ffi::PyObject>();
            Bound::from_borrowed_ptr_or_opt(py, slot.read_unaligned())
        }
        .unwrap_or_else(|| py.None().into_bound(py))
    }))
}

/// An array in C order, aligned and in this machine's byte order: the argument, or a copy of it.
pub struct Native<'py>(Array<'py>);

impl<'py> FromPyObject<'_, 'py> for Native<'py> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        readable(object, |array| array.is_c_contiguous()).map(Self)
    }
}

/// The array if it is aligned, in this machine's byte order and `is_usable`; otherwise a copy.
fn readable<'py>(
    object: Borrowed<'_, 'py, PyAny>,
    is_usable: impl Fn(&Array) -> bool,
) -> PyResult<Array<'py>> {
    let array = object.cast::<PyUntypedArray>()?.to_owned();
    let dtype = array.dtype();
    if is_usable(&array) && array.is_aligned() && dtype.is_native_byteorder() != Some(false) {
        return Ok(array);
    }
    let native = dtype.call_method1("newbyteorder", ("=",))?;
    Ok(array.call_method1("astype", (native, "C"))?.cast_into()?)
}

fn cast<'a, T: Pod>(array: &'a Array) -> PyResult<&'a [T]> {
    match span(array)? {
        [] => Ok(&[]),
        bytes => bytemuck::try_cast_slice(bytes)
            .map_err(|_| Error::Invalid("an array is not aligned").into()),
    }
}

fn numbers<'a>(array: &'a Array) -> PyResult<Numbers<'a>> {
    let dtype = array.dtype();
    Ok(match (dtype.kind(), dtype.itemsize()) {
        (b'b', 1) => Numbers::Bool(cast(array)?),
        (b'i', 1) => Numbers::I8(cast(array)?),
        (b'i', 2) => Numbers::I16(cast(array)?),
        (b'i', 4) => Numbers::I32(cast(array)?),
        (b'i' | b'm' | b'M', 8) => Numbers::I64(cast(array)?),
        (b'u', 1) => Numbers::U8(cast(array)?),
        (b'u', 2) => Numbers::U16(cast(array)?),
        (b'u', 4) => Numbers::U32(cast(array)?),
        (b'u', 8) => Numbers::U64(cast(array)?),
        (b'f', 4) => Numbers::F32(cast(array)?),
        (b'f', 8) => Numbers::F64(cast(array)?),
        _ => return Err(PyTypeError::new_err(format!("expected numbers, got dtype {dtype}"))),
    })
}

/// An array of one or two dimensions, read in place unless it runs backwards or is not native.
pub struct Viewed<'py>(Array<'py>);

impl<'py> FromPyObject<'_, 'py> for Viewed<'py> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let steps_forward = |array: &Array| {
            let size = array.dtype().itemsize().max(1) as isize;
            array.strides().iter().all(|stride| *stride >= 0 && stride % size == 0)
        };
        readable(object, steps_forward).map(Self)
    }
}

impl Viewed<'_> {
    pub fn table(&self) -> PyResult<Table<'_>> {
        let (values, size) = (numbers(&self.0)?, self.0.dtype().itemsize());
        let (shape, strides) = match (self.0.shape(), self.0.strides()) {
            (&[rows], &[stride]) => ([rows, 1], [stride, 0]),
            (&[rows, columns], &[down, across]) => ([rows, columns], [down, across]),
            _ => return Err(Error::Invalid("expected an array of 1 or 2 dimensions").into()),
        };
        Ok(Table::new(values, shape, strides.map(|stride| stride.unsigned_abs() / size))?)
    }
}

impl<'py> Native<'py> {
    pub fn dtype(&self) -> Bound<'py, PyArrayDescr> {
        self.0.dtype()
    }

    /// The array's memory, read as values of `T`.
    pub fn cast<T: Pod>(&self) -> PyResult<&[T]> {
        cast(&self.0)
    }

    pub fn numbers(&self) -> PyResult<Numbers<'_>> {
        numbers(&self.0)
    }

    pub fn indices(&self) -> PyResult<&[i64]> {
        match self.numbers()? {
            Numbers::I64(indices) => Ok(indices),
            _ => Err(PyTypeError::new_err("expected indices of dtype int64")),
        }
    }
}

/// A new C-ordered array that Python has not seen yet.
///
/// NumPy allocates it, because NumPy asks for huge pages and raises `MemoryError`.
pub struct Fresh<'py>(Array<'py>);

impl<'py> Fresh<'py> {
    pub fn new(dtype: Bound<'py, PyArrayDescr>, shape: &[usize]) -> PyResult<Self> {
        let py = dtype.py();
        ensure(!dtype.has_object(), "an array of objects has no plain bytes")?;
        if shape.iter().any(|&size| size > npy_intp::MAX as usize) {
            return Err(PyMemoryError::new_err("the result is too large"));
        }
        let null = std::ptr::null_mut();
        // SAFETY: `shape` holds `shape.len()` sizes that fit `npy_intp`, and NumPy only reads it.
        // The call takes over our reference to `dtype`, and returns a new array or null.
        unsafe {
            let array = PY_ARRAY_API.PyArray_NewFromDescr(
                py,
                get_type_object(py, NpyTypes::PyArray_Type),
                dtype.into_dtype_ptr(),
                shape.len() as _,
                shape.as_ptr().cast_mut().cast(),
                null as _,
                null as _,
                0,
                null,
            );
            Ok(Self(Bound::from_owned_ptr_or_err(py, array)?.cast_into_unchecked()))
        }
    }

    pub fn of<T: Element>(py: Python<'py>, len: usize) -> PyResult<Self> {
        Self::new(T::get_dtype(py), &[len])
    }

    /// An int64 array for row indices, which may reuse the memory of one that has been freed.
    pub fn for_indices(py: Python<'py>, len: usize) -> PyResult<Self> {
        if CACHED_LENGTHS.contains(&len) {
            return allocate_indices(py, len).map(Self);
        }
        Self::of::<i64>(py, len)
    }

    /// The array's memory, which holds leftovers until a kernel has overwritten all of it.
    pub fn slice<T: Pod>(&mut self) -> &mut [T] {
        let len = self.0.len() * self.0.dtype().itemsize();
        if len == 0 {
            return &mut [];
        }
        // SAFETY: the array is contiguous, spans `len` bytes, and nothing else reads or writes them.
        // The bytes come from behind a foreign call, so to Rust they are arbitrary but fixed; no
        // kernel reads one before writing it. Zeroing them first would double the cost of a fold.
        let bytes: &mut [u8] = unsafe { std::slice::from_raw_parts_mut(data(&self.0), len) };
        bytemuck::cast_slice_mut(bytes)
    }

    pub fn finish(self) -> Array<'py> {
        self.0
    }
}

/// A new 1-D array of the given values.
pub fn array_of<'py, T: Element + Pod>(
    py: Python<'py>,
    values: impl ExactSizeIterator<Item = T>,
) -> PyResult<Array<'py>> {
    let mut array = Fresh::of::<T>(py, values.len())?;
    array.slice().iter_mut().zip(values).for_each(|(slot, value)| *slot = value);
    Ok(array.finish())
}

/// A new 2-D array of the given values, row by row.
pub fn matrix_of<'py>(py: Python<'py>, row_count: usize, values: &[f64]) -> PyResult<Array<'py>> {
    let mut array = Fresh::new(f64::get_dtype(py), &[row_count, values.len() / row_count.max(1)])?;
    array.slice().copy_from_slice(values);
    Ok(array.finish())
}
