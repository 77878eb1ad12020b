//! `irgym._native`: the crate `irgym`, as Python objects. `python/irgym/_native.pyi` gives their types.
//!
//! Nothing here decides anything about an episode, and nothing here links LLVM or wasmtime.

mod actions;
mod batch;
mod dataset;
mod each;
mod engine;
mod env;
mod inlining;
mod journal;
mod keywords;
mod names;
mod output;
mod program;
mod results;
mod saved;
mod scratch;
mod split;
mod travel;
mod tune;
mod value;
mod wait;

use pyo3::prelude::*;

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    irgym_process::interrupt::install(wait::is_interrupted);
    value::prepare(module.py())?;
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<actions::ActionSpace>()?;
    module.add_class::<dataset::Dataset>()?;
    module.add_class::<dataset::Names>()?;
    module.add_class::<each::Batch>()?;
    module.add_class::<each::Selection>()?;
    module.add_function(wrap_pyfunction!(travel::files_read, module)?)?;
    module.add_function(wrap_pyfunction!(travel::may_read_more, module)?)?;
    module.add_function(wrap_pyfunction!(travel::paths_in_flags, module)?)?;
    module.add_function(wrap_pyfunction!(each::plugin_file, module)?)?;
    module.add_class::<engine::Engine>()?;
    module.add_class::<engine::Space>()?;
    module.add_class::<env::Env>()?;
    module.add_class::<inlining::Inlining>()?;
    module.add_class::<keywords::Keyword>()?;
    module.add_function(wrap_pyfunction!(keywords::tune_keywords, module)?)?;
    module.add_function(wrap_pyfunction!(output::check_rows_output, module)?)?;
    module.add_function(wrap_pyfunction!(output::copy_to_output, module)?)?;
    module.add_class::<program::Program>()?;
    module.add_class::<results::Results>()?;
    module.add_class::<saved::SavedState>()?;
    module.add_class::<scratch::Scratch>()?;
    module.add_function(wrap_pyfunction!(split::split_program, module)?)?;
    module.add_function(wrap_pyfunction!(split::merge_programs, module)?)?;
    module.add_function(wrap_pyfunction!(tune::tune, module)?)?;
    module.add_function(wrap_pyfunction!(tune::write_file, module)?)?;
    module.add_function(wrap_pyfunction!(tune::cc, module)?)?;
    module.add_function(wrap_pyfunction!(batch::step_all, module)?)
}
