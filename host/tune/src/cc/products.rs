//! What one command of a build makes, as far as an image is concerned.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use irgym::in_parallel;
use irgym_process::{Scratch, files};
use irgym_protocol::Result;
use irgym_toolchain::foreground::is_kept;
use irgym_toolchain::gcc::Original;
use irgym_toolchain::image::{LinkCommand, MAX_FILE_BYTES};
use irgym_toolchain::{Argument, Arguments, Language};

use super::Call;
use crate::image::part::{self, Origin, Part};
use crate::options::cores;
use crate::recipe::ImageRecipe;

/// Where CMake, Meson and Autoconf try the compiler out.
const PROBES: [&str; 6] = ["CMakeTmp", "CMakeScratch", "CompilerIdC", "CompilerIdCXX", "meson-private", "conftest"];

/// An object of a source of C or C++.
pub(super) struct Product {
    pub path: PathBuf,
    /// What the command made of it as typed.
    pub typed: Vec<u8>,
    pub part: Part,
    /// That, or if it is for LTO, one that is not.
    pub plain: Vec<u8>,
}

/// What a part is to have.
#[derive(Clone, Copy)]
pub(super) struct Wish<'a> {
    pub needs_lto: bool,
    pub recipe: Option<&'a ImageRecipe>,
}

impl Call<'_> {
    /// Whether it compiles or links something of the project's.
    pub(super) fn builds(&self) -> bool {
        let output = self.directory.join(self.arguments.output().unwrap_or_default());
        let first = self.arguments.inputs().next().map(|(_, input)| Path::new(input));
        let names = output.iter().chain(first.and_then(Path::file_stem));
        let is_probe = names.into_iter().any(|name| PROBES.iter().any(|probe| name == *probe));
        let has_inputs = first.is_some() || self.arguments.has("-l* -Wl,* -Xlinker");
        // Standard input cannot be read twice.
        self.arguments.makes_objects() && has_inputs && !is_probe && !self.arguments.has("-")
    }

    /// The objects that a command with `-c` has just written.
    pub(super) fn compiled(&self, wish: Wish) -> Result<Vec<Product>> {
        let written = |(place, input): (usize, &OsStr)| {
            let usual = || Path::new(Path::new(input).file_name().unwrap_or_default()).with_extension("o");
            let path = self.directory.join(self.arguments.output().map_or_else(usual, PathBuf::from));
            (self.is_source(place, input) && is_kept(&path)).then_some((place, path))
        };
        let product = |(place, path): (usize, PathBuf)| {
            let typed = files::read(&path, MAX_FILE_BYTES)?;
            product(self.compiler_of(place), path, typed, wish)
        };
        self.arguments.inputs().filter_map(written).map(product).collect()
    }

    /// Whether a command that links also compiles or assembles.
    pub(super) fn has_sources(&self) -> bool {
        self.arguments.inputs().any(|(place, input)| self.is_compiled(place, input))
    }

    /// The link alone. What the command would compile first is compiled into `scratch`.
    pub(super) fn link(&self, wish: Wish, scratch: &Scratch) -> Result<(LinkCommand, Vec<Product>)> {
        let inputs = self.arguments.inputs().filter(|(place, input)| self.is_compiled(*place, input));
        let inputs: Vec<_> =
            inputs.map(|(place, input)| (place, self.is_source(place, input), self.compiler_of(place))).collect();
        let compiled = in_parallel(cores(), inputs, |(place, is_source, compiler)| {
            let typed = part::compile(&compiler.original(), &[])?;
            let path = PathBuf::from(scratch.write(&format!("{place}.o"), &typed)?);
            is_source.then(|| product(compiler, path, typed, wish)).transpose()
        });
        let words = self.arguments.iter().enumerate().flat_map(|(place, argument)| match argument.input() {
            Some(input) if self.is_compiled(place, input) => vec![OsString::from(scratch.word(&format!("{place}.o")))],
            _ if argument.is("-x* --language*") => Vec::new(),
            _ => argument.words().to_vec(),
        });
        let (compiler, timeout) = (self.invocation.compiler.program()?, self.settings.timeout);
        let link = LinkCommand::new(compiler, &Arguments::divide(words), &self.directory, timeout)?;
        Ok((link, compiled.into_iter().filter_map(Result::transpose).collect::<Result<_>>()?))
    }

    fn is_source(&self, place: usize, input: &OsStr) -> bool {
        Language::of(input, self.arguments.language_at(place)).is_source() && self.directory.join(input).is_file()
    }

    fn is_compiled(&self, place: usize, input: &OsStr) -> bool {
        let is_assembly = Path::new(input).extension().is_some_and(|it| ["s", "S", "sx"].iter().any(|end| it == *end));
        is_assembly || self.arguments.language_at(place).is_some() || Language::of(input, None) != Language::Other
    }

    fn compiler_of(&self, place: usize) -> Compiling<'_> {
        let name = self.arguments.iter().nth(place).and_then(Argument::input).unwrap_or_default();
        let (compiler, driver) = (&self.invocation.compiler, self.driver());
        Compiling { flags: self.arguments.flags_for(place), compiler, name, driver }
    }
}

/// An [`Original`] that owns its flags.
struct Compiling<'a> {
    compiler: &'a irgym_toolchain::Compiler,
    flags: Arguments,
    name: &'a OsStr,
    driver: irgym_toolchain::Driver<'a>,
}

impl Compiling<'_> {
    fn original(&self) -> Original<'_> {
        Original { compiler: self.compiler, flags: &self.flags, name: self.name, driver: self.driver }
    }
}

fn product(compiling: Compiling, path: PathBuf, typed: Vec<u8>, Wish { needs_lto, recipe }: Wish) -> Result<Product> {
    let (part, plain) = Part::make(&Origin { original: compiling.original(), object: &typed, needs_lto, recipe })?;
    Ok(Product { path, typed, part, plain })
}
