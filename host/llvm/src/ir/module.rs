use std::marker::PhantomData;

use inkwell::context::Context;
use irgym_protocol::choices::Name;
use irgym_protocol::{Error, Input, Result};
use llvm_sys::prelude::{LLVMContextRef, LLVMModuleRef};

use crate::ffi::{self, Sink, Slice, collect};
use crate::tables::Tables;
use crate::targets;

/// How much of the verifier's or the parser's output an error quotes.
const QUOTED_LINES: usize = 8;
const QUOTED_WIDTH: usize = 300;

/// A module with a context of its own. Two parses into one context would rename each other's types.
pub struct Module {
    // Fields drop in order, and the module must go before its context.
    inner: inkwell::module::Module<'static>,
    context: Context,
    pub(crate) tables: Tables,
}

impl Module {
    /// Parses and verifies each input, and links them in order. A definition stays if any of them needs it.
    pub fn link<'a>(inputs: impl IntoIterator<Item = &'a Input>) -> Result<Self> {
        let (inputs, mut linking) = (Vec::from_iter(inputs), Linking::new());
        loop {
            let linked = Self::link_once(&inputs, &mut linking, false)?;
            if !linking.lost_definitions(&linked) {
                return Ok(linked);
            }
        }
    }

    /// As the first release linked, for the states that it saved. A definition that no earlier input needs may be lost,
    /// and text that names no source is named by its whole path.
    pub fn link_as_first_release(inputs: &[&Input]) -> Result<Self> {
        let linked = Self::link_once(inputs, &mut Linking::new(), true)?;
        if !Self::is_bitcode(&inputs[0].bytes) && !names_its_source(&inputs[0].bytes) {
            linked.inner.set_source_file_name(&inputs[0].name);
        }
        Ok(linked)
    }

    /// A linker that `forgets` the earlier files may give the types of a later one other names.
    fn link_once(inputs: &[&Input], linking: &mut Linking, forgets: bool) -> Result<Self> {
        let mut inputs = inputs.iter();
        let first = inputs.next().ok_or_else(|| Error::usage("a program needs at least one file"))?;
        let context = new_context();
        let linked = Self { inner: read_input(&context, first)?, context, tables: Tables::default() };
        let mut joiner = None;
        for input in inputs {
            let source = read_input(&linked.context, input)?;
            let (ours, theirs) = (linked.triple(), triple_of(&source));
            let cannot_link = |why: &str| Error::input(why).context(format_args!("cannot link {}", input.name));
            if !ours.is_empty() && !theirs.is_empty() && !targets::same(&ours, &theirs) {
                return Err(cannot_link(&format!("it is for {theirs}, and {} is for {ours}", first.name)));
            }
            joiner.take_if(|_| forgets);
            let Joiner(joiner, _) = joiner.get_or_insert_with(|| Joiner::new(&linked));
            // SAFETY: both modules are in one context. LLVM destroys the source, which is then forgotten.
            unsafe { ffi::irgym_link(linking.0, *joiner, source.as_mut_ptr()) };
            std::mem::forget(source);
            linked.check_diagnostics().map_err(|error| cannot_link(&error.message))?;
        }
        drop(joiner);
        Ok(linked)
    }

    /// Reads what [`Module::to_bitcode`] wrote, or other bitcode that has been verified.
    pub fn from_bitcode(name: &str, bytes: &[u8]) -> Result<Self> {
        let context = new_context();
        let inner = parse(ffi::irgym_parse_bitcode, &context, name, bytes).map_err(Error::input)?;
        Ok(Self { inner, context, tables: Tables::default() })
    }

    /// Reads a module that [`Machine::ready_for_parts`](crate::Machine::ready_for_parts) has left, with only these bodies.
    pub fn part_of(bytes: &[u8], names: &[Name]) -> Result<Self> {
        let context = new_context();
        let inner = parse(ffi::irgym_parse_part, &context, &names.join("\0"), bytes).map_err(Error::input)?;
        Ok(Self { inner, context, tables: Tables::default() })
    }

    pub fn is_bitcode(bytes: &[u8]) -> bool {
        // The second is the wrapper that Apple's tools put around it.
        bytes.starts_with(b"BC\xc0\xde") || bytes.starts_with(b"\xde\xc0\x17\x0b")
    }

    /// Bitcode that keeps the use-list order. This is the only exact way to copy a module.
    pub fn to_bitcode(&self) -> Vec<u8> {
        // SAFETY: the module is live.
        collect(|sink| unsafe { ffi::irgym_write_bitcode(self.raw(), sink) })
    }

    pub fn to_text(&self) -> Vec<u8> {
        self.inner.print_to_string().to_bytes().to_vec()
    }

    /// The names of the functions that it defines, in the order of its text.
    pub fn definitions(&self) -> Vec<String> {
        let defined = self.inner.get_functions().filter(|function| function.count_basic_blocks() > 0);
        defined.map(|function| crate::Name::of(function.get_name().to_bytes()).into()).collect()
    }

    pub fn verify(&self) -> Result<()> {
        verify(&self.inner).map_err(Error::input)
    }

    /// Empty if the module names no target.
    pub fn triple(&self) -> String {
        triple_of(&self.inner)
    }

    /// How many definitions carry `optnone`.
    pub fn optnone_functions(&self) -> usize {
        // SAFETY: the module is live.
        unsafe { ffi::irgym_count_optnone(self.raw()) }
    }

    /// Whether it has assembly, in a function or outside one.
    pub fn has_assembly(&self) -> bool {
        // SAFETY: the module is live.
        unsafe { ffi::irgym_has_assembly(self.raw()) }
    }

    /// A hash of the module's objects in memory. It means nothing for another copy of the module.
    pub fn fingerprint(&self) -> u64 {
        // SAFETY: the module is live.
        unsafe { ffi::irgym_fingerprint(self.raw()) }
    }

    /// Visits each instruction natively, as a yardstick for `make bench`.
    pub fn walk(&self) -> [u32; 256] {
        let mut tally = [0; 256];
        // SAFETY: the module is live, and every opcode is below 256.
        unsafe { ffi::irgym_walk(self.raw(), tally.as_mut_ptr()) };
        tally
    }

    /// The warnings that LLVM gave since the last call.
    pub fn take_warnings(&self) -> Vec<String> {
        // SAFETY: the context is live, and `new_context` gave it our handler.
        collect(|sink| unsafe { ffi::irgym_take_diagnostics(self.context.raw(), false, sink) })
    }

    /// Fails with the errors that LLVM gave since the last call.
    pub(crate) fn check_diagnostics(&self) -> Result<()> {
        // SAFETY: as in `take_warnings`.
        let errors: Vec<String> =
            collect(|sink| unsafe { ffi::irgym_take_diagnostics(self.context.raw(), true, sink) });
        if errors.is_empty() { Ok(()) } else { Err(Error::input(quote(&errors.join("\n")))) }
    }

    /// Parses and verifies another module in this one's context. It must be dropped first.
    pub(crate) fn read_beside(&self, input: &Input) -> Result<Unowned> {
        read_input(&self.context, input)
    }

    pub(crate) fn raw(&self) -> LLVMModuleRef {
        self.inner.as_mut_ptr()
    }

    /// For a call that may change the module. The tables go, as they point at its instructions.
    pub(crate) fn raw_mut(&mut self) -> LLVMModuleRef {
        self.tables = Tables::default();
        self.raw()
    }
}

/// What one attempt at a link tells the next: which definitions to keep though nothing uses them yet.
struct Linking(*mut ffi::Linking);

impl Linking {
    fn new() -> Self {
        // SAFETY: it takes nothing.
        Self(unsafe { ffi::irgym_linking() })
    }

    fn lost_definitions(&mut self, linked: &Module) -> bool {
        // SAFETY: both are live.
        unsafe { ffi::irgym_lost_definitions(self.0, linked.raw()) }
    }
}

impl Drop for Linking {
    fn drop(&mut self) {
        // SAFETY: it is ours, and holds nothing of any module.
        unsafe { ffi::irgym_dispose_linking(self.0) }
    }
}

/// LLVM's linker, for one module that others are linked into.
struct Joiner<'a>(*mut ffi::Joiner, PhantomData<&'a Module>);

impl<'a> Joiner<'a> {
    fn new(whole: &'a Module) -> Self {
        // SAFETY: the module outlives it.
        Self(unsafe { ffi::irgym_joiner(whole.raw()) }, PhantomData)
    }
}

impl Drop for Joiner<'_> {
    fn drop(&mut self) {
        // SAFETY: it is ours, and its module is still live.
        unsafe { ffi::irgym_dispose_joiner(self.0) }
    }
}

type Parser = unsafe extern "C" fn(LLVMContextRef, Slice, Slice, Sink) -> LLVMModuleRef;
type Unowned = inkwell::module::Module<'static>;

fn new_context() -> Context {
    targets::initialize();
    let context = Context::create();
    // SAFETY: the context is live.
    unsafe { ffi::irgym_collect_diagnostics(context.raw()) };
    context
}

/// The caller must drop the module before `context`.
fn parse(parser: Parser, context: &Context, name: &str, bytes: &[u8]) -> Result<Unowned, String> {
    let mut error = String::new();
    // SAFETY: the context is live, and the parsers keep no reference to the bytes.
    let module = unsafe { parser(context.raw(), name.into(), bytes.into(), (&mut error).into()) };
    // SAFETY: a module that is not null is new, and ours to own.
    if module.is_null() { Err(quote(&error)) } else { Ok(unsafe { Unowned::new(module) }) }
}

fn read_input(context: &Context, input: &Input) -> Result<Unowned> {
    let Input { name, bytes } = input;
    let parsed = if Module::is_bitcode(bytes) {
        check_producer(bytes).and_then(|()| {
            let module = parse(ffi::irgym_parse_bitcode, context, name, bytes);
            module.map_err(|why| format!("the bitcode is cut short (truncated) or damaged: {why}"))
        })
    } else if name.ends_with(".bc") {
        Err(match bytes.len() {
            0 => "the file is empty",
            1..4 if b"BC\xc0".starts_with(bytes) => "the bitcode is cut short (truncated)",
            _ => "it is not LLVM bitcode",
        }
        .into())
    } else if bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff") {
        Err("it is UTF-16 text: save it as UTF-8".into())
    } else {
        parse_text(context, name, bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes))
    };
    let verified = parsed.and_then(|module| verify(&module).map(|()| module));
    verified.map_err(|why| Error::input(why).context(format_args!("cannot load {name}")))
}

fn parse_text(context: &Context, path: &str, text: &[u8]) -> Result<Unowned, String> {
    let module = parse(ffi::irgym_parse_text, context, path, text)?;
    // LLVM takes the whole path for a missing `source_filename`, and the folders are no part of the program.
    if let Some((_, file)) = path.rsplit_once('/').filter(|_| !names_its_source(text)) {
        module.set_source_file_name(file);
    }
    Ok(module)
}

fn names_its_source(text: &[u8]) -> bool {
    text.split(|&byte| byte == b'\n').any(|line| line.trim_ascii_start().starts_with(b"source_filename"))
}

fn check_producer(bytes: &[u8]) -> Result<(), String> {
    // SAFETY: it takes no pointer but in slices and sinks, which are valid for the call.
    let producer: String = collect(|sink| unsafe { ffi::irgym_bitcode_producer(bytes.into(), sink) });
    let major = producer.strip_prefix("LLVM").and_then(|version| version.split('.').next()?.parse::<u32>().ok());
    let (ours, ..) = inkwell::support::get_llvm_version();
    match major {
        Some(major) if major > ours => {
            Err(format!("the bitcode is from a newer LLVM ({producer}), and irgym reads up to LLVM {ours}"))
        }
        _ => Ok(()),
    }
}

fn verify(module: &Unowned) -> Result<(), String> {
    module.verify().map_err(|why| format!("the IR is invalid: {}", quote(&why.to_string_lossy())))
}

fn triple_of(module: &Unowned) -> String {
    module.get_triple().as_str().to_string_lossy().into_owned()
}

fn quote(text: &str) -> String {
    let lines = text.lines().take(QUOTED_LINES).map(|line| line.chars().take(QUOTED_WIDTH).collect());
    lines.collect::<Vec<String>>().join("\n")
}
