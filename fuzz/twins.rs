//! Runs every `unsafe` block beside a safe way to the same result: NumPy's, or a plain `Vec`.
#![no_main]

use std::ffi::CString;
use std::sync::OnceLock;

use libfuzzer_sys::fuzz_target;
use pyo3::prelude::*;

fn twins(py: Python<'_>) -> PyResult<Py<PyAny>> {
    let code = CString::new(include_str!("twins.py"))?;
    let module = PyModule::from_code(py, &code, c"twins.py", c"twins")?;
    module.add("core", pyo3::wrap_pymodule!(foldwise::python::_core)(py))?;
    Ok(module.getattr("compare")?.unbind())
}

fuzz_target!(|data: &[u8]| {
    static COMPARE: OnceLock<Py<PyAny>> = OnceLock::new();
    if let [0, 0, high, low, ..] = *data {
        let len = usize::from(u16::from_be_bytes([high, low])) * 97;
        assert!(foldwise::memory::zeroed::<u8>(len).unwrap() == vec![0; len]);
    }
    Python::attach(|py| {
        if let Err(error) = COMPARE.get_or_init(|| twins(py).unwrap()).call1(py, (data,)) {
            error.print(py);
            panic!("the twins differ");
        }
    });
});
