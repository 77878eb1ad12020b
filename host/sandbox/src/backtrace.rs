//! Where a plugin was when it was stopped.

use wasmtime::{AsContext, FrameInfo, WasmBacktrace, WasmCoreDump};

use crate::python;

/// How many frames wasmtime keeps, and how many are shown.
pub const KEPT_FRAMES: usize = 64;
const SHOWN_FRAMES: usize = 12;
/// Where `irgym plugin build` says that Rust's library and the SDKs are.
const NOT_THE_AUTHORS: [&str; 5] = ["/rustc/", "/rust/deps/", "library/", ".irgym/", "irgym/"];

#[derive(PartialEq)]
pub struct Frame {
    pub function: String,
    /// A file and a line, which is 0 if it is not known.
    pub place: Option<(String, u32)>,
}

/// A line for each frame, the innermost first.
pub fn of(cause: &wasmtime::Error, store: impl AsContext) -> String {
    let memories = cause.downcast_ref::<WasmCoreDump>().into_iter().flat_map(WasmCoreDump::memories);
    let interpreted = memories.into_iter().find_map(|memory| python::frames(memory.data(store.as_context())));
    let frames = interpreted.unwrap_or_else(|| {
        let frames = cause.downcast_ref::<WasmBacktrace>().into_iter().flat_map(WasmBacktrace::frames);
        let (own, others): (Vec<_>, Vec<_>) = frames.flat_map(with_inlined).partition(is_the_authors);
        if own.is_empty() { others } else { own }
    });
    let line = |run: &[Frame]| {
        let place = match &run[0].place {
            Some((file, 0)) => format!(", {file:.200}"),
            Some((file, line)) => format!(", {file:.200}:{line}"),
            None => String::new(),
        };
        format!("in {:.200}{place}{}\n", run[0].function, if run.len() > 1 { ", again and again" } else { "" })
    };
    frames.chunk_by(Frame::eq).take(SHOWN_FRAMES).map(line).collect()
}

fn with_inlined(frame: &FrameInfo) -> Vec<Frame> {
    let name = |name: Option<&str>| match name.or(frame.func_name()) {
        Some(name) => format!("{:#}", rustc_demangle::demangle(name)),
        None => format!("function {}", frame.func_index()),
    };
    let known = frame.symbols().iter().map(|symbol| Frame {
        function: name(symbol.name()),
        place: symbol.file().map(|file| (file.trim_start_matches("./").into(), symbol.line().unwrap_or(0))),
    });
    known.chain(frame.symbols().is_empty().then(|| Frame { function: name(None), place: None })).collect()
}

fn is_the_authors(frame: &Frame) -> bool {
    frame.place.as_ref().is_some_and(|(file, _)| !NOT_THE_AUTHORS.iter().any(|start| file.starts_with(start)))
}
