//! Observations as plain Python values. `python/irgym/_observations.py` applies what their spaces say.

use irgym::{Elements, Tensor, Value};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{IntoPyDict, PyByteArray, PyBytes, PyString};

pub fn to_python<'py>(py: Python<'py>, value: &Value) -> PyResult<Bound<'py, PyAny>> {
    match value {
        Value::Integer(number) => number.into_bound_py_any(py),
        Value::Real(number) => number.into_bound_py_any(py),
        Value::Text(text) | Value::Json(text) => text.into_bound_py_any(py),
        Value::Bytes(bytes) => Ok(PyBytes::new(py, bytes).into_any()),
        Value::Tensor(tensor) => array(py, tensor),
        Value::NamedIntegers(pairs) => pairs.into_py_dict(py).map(Bound::into_any),
        Value::NamedReals(pairs) => pairs.into_py_dict(py).map(Bound::into_any),
        Value::NamedTensors(pairs) => {
            let arrays = pairs.iter().map(|(name, tensor)| Ok((name, array(py, tensor)?)));
            arrays.collect::<PyResult<Vec<_>>>()?.into_py_dict(py).map(Bound::into_any)
        }
    }
}

/// Fills the cells that [`array`] uses. A process that was forked while another thread filled one would wait for good.
pub fn prepare(py: Python<'_>) -> PyResult<()> {
    let all = [Elements::Int32(vec![]), Elements::Int64(vec![]), Elements::Float32(vec![]), Elements::Float64(vec![])];
    all.into_iter().try_for_each(|elements| array(py, &Tensor { shape: vec![0], elements }).map(drop))
}

/// A new, writable NumPy array.
fn array<'py>(py: Python<'py>, tensor: &Tensor) -> PyResult<Bound<'py, PyAny>> {
    let flat = match &tensor.elements {
        Elements::Int32(numbers) => numeric(pyo3::intern!(py, "int32"), numbers, i32::to_ne_bytes),
        Elements::Int64(numbers) => numeric(pyo3::intern!(py, "int64"), numbers, i64::to_ne_bytes),
        Elements::Float32(numbers) => numeric(pyo3::intern!(py, "float32"), numbers, f32::to_ne_bytes),
        Elements::Float64(numbers) => numeric(pyo3::intern!(py, "float64"), numbers, f64::to_ne_bytes),
        // NumPy's own text type would pad every element to the longest.
        Elements::Text(texts) => py.import("numpy")?.call_method1("array", (texts, "object")),
    }?;
    if tensor.shape.len() == 1 { Ok(flat) } else { flat.call_method1("reshape", (&tensor.shape,)) }
}

fn numeric<'py, T: Copy, const N: usize>(
    dtype: &Bound<'py, PyString>,
    numbers: &[T],
    to_bytes: impl Fn(T) -> [u8; N],
) -> PyResult<Bound<'py, PyAny>> {
    static FROM_BUFFER: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let buffer = PyByteArray::new_with(dtype.py(), numbers.len() * N, |bytes| {
        bytes.as_chunks_mut().0.iter_mut().zip(numbers).for_each(|(slot, &number)| *slot = to_bytes(number));
        Ok(())
    })?;
    FROM_BUFFER.import(dtype.py(), "numpy", "frombuffer")?.call1((buffer, dtype))
}
