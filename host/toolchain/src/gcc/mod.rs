//! Clang in the place of a build's own compiler, which is most often a GCC.
//!
//! The compiler is asked for its target, headers and macros, and its flags are translated. Clang is then asked the
//! same, and must give the same ABI. Last, both compile the source, and their types and symbols must agree.

mod abi;
mod ask;
mod constructs;
mod flags;
mod layout;
mod objects;
mod unfit;
mod vet;

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use irgym_process::tools;
use irgym_protocol::Result;

use self::ask::Answer;
pub use self::objects::{check_needs, check_size};
use self::unfit::Stop;
pub use self::unfit::{OrUnfit, Unfit};
use self::vet::Side;
use crate::names::Target;
use crate::words::{from_text, shell_line};
use crate::{Argument, Arguments, Compiler, Driver, Family, Language};

/// One source, as a build compiles it.
#[derive(Clone, Copy)]
pub struct Original<'a> {
    pub compiler: &'a Compiler,
    /// From [`Arguments::flags_for`].
    pub flags: &'a Arguments,
    /// The source, as the build names it.
    pub name: &'a OsStr,
    pub driver: Driver<'a>,
}

/// How our clang compiles a source so that it can stand in for the build's compiler.
#[derive(Clone, Debug, PartialEq)]
pub struct Translation {
    /// For the same target, headers and ABI. They keep the build's `-O`, `-g` and `-flto`.
    pub flags: Arguments,
    /// Whether the compiler's own objects have no `.note.GNU-stack`.
    pub lacks_stack_note: bool,
}

/// The build's compiler, and what it has said.
struct Asked {
    program: PathBuf,
    answer: Answer,
}

impl Original<'_> {
    /// It is cheap, as what the compiler says is kept in `IRGYM_HOME`. It does not read the source.
    pub fn translate(&self) -> OrUnfit<Translation> {
        Stop::sort(match self.compiler.family {
            Family::Ours => Ok(self.as_ours()),
            _ => self.ask_exactly().and_then(|asked| self.translated(&asked)),
        })
    }

    /// [`Original::translate`], and then whether both compilers make the same of this source. Each compiles it.
    pub fn vet(&self) -> OrUnfit<Translation> {
        if self.compiler.family == Family::Ours {
            return self.translate();
        }
        Stop::sort(self.ask_exactly().and_then(|asked| {
            let (translation, flags) = (self.translated(&asked)?, self.shaping(&asked));
            vet::compare(self, &Side { program: &asked.program, flags: &flags }, &translation.flags, &asked.answer)?;
            Ok(translation)
        }))
    }

    /// The compiler's own object, with no LTO. Nothing else is written.
    pub fn object(&self) -> OrUnfit<Vec<u8>> {
        Stop::sort(self.ask_exactly().and_then(|asked| {
            let side = Side { program: &asked.program, flags: &self.shaping(&asked) };
            side.output(self, &["-w", "-fno-lto", "-c"]).map_err(Stop::unless_fault(Unfit::Uncompiled))
        }))
    }

    /// The nearest that clang has to a GCC's flags, for measuring. If the GCC cannot be asked, its name must do.
    ///
    /// This machine's GCC is not asked. Clang has its ABI and headers already, and the user may give another target.
    pub(crate) fn nearest(&self) -> Result<Arguments> {
        let triple = if let Target::Cross(triple) = &self.compiler.name.target { Some(&**triple) } else { None };
        if triple.is_some()
            && let Ok(translation) = Stop::sort(self.ask().and_then(|asked| self.translated(&asked)))?
        {
            return Ok(translation.flags);
        }
        let sysroot = self.flags.iter().filter(|flag| flag.is(flags::SYSROOT)).flat_map(Argument::words);
        let implied = abi::by_name(triple, self.flags).and(self.as_cxx()).and(sysroot);
        Ok(implied.and(flags::for_clang(self.flags).words()))
    }

    fn as_ours(&self) -> Translation {
        let mode = self.compiler.is_cxx().then_some("--driver-mode=g++");
        Translation { flags: Arguments::divide(mode).and(self.flags.words()), lacks_stack_note: false }
    }

    /// The flag that has clang read a `.c` file as a driver for C++ does.
    fn as_cxx(&self) -> Option<&'static str> {
        let is_c = Path::new(self.name).extension().is_some_and(|ending| ending == "c");
        (self.compiler.is_cxx() && is_c && self.flags.language_at(self.flags.iter().len()).is_none()).then_some("-xc++")
    }

    fn language(&self) -> Language {
        self.flags.and(self.as_cxx()).language_of(self.name)
    }

    fn ask(&self) -> Result<Asked, Stop> {
        let program = self.compiler.to_ask(self.driver.directory).map_err(Unfit::Unasked)?;
        let flags = match self.compiler.family {
            Family::Clang => self.flags.without(|flag| !flag.is(CLANGS_BEARING)),
            _ => flags::bearing(self.flags),
        };
        if self.compiler.is_listed {
            self.check_is_harmless()?;
        }
        let answer = Answer::of(&program, &self.anchored(&flags), self.language());
        Ok(Asked { answer: answer.map_err(Stop::unless_fault(Unfit::Unasked))?, program })
    }

    /// A specs file can run any program, so a database may name only those that come with the compiler.
    fn check_is_harmless(&self) -> Result<(), Unfit> {
        let could_be_its_own = |flag: &&Argument| {
            self.flags.has(flags::SYSROOT) || flag.words().iter().any(|word| word.as_bytes().contains(&b'/'))
        };
        if let Some(specs) = self.flags.iter().filter(|flag| flag.is(flags::SPECS)).find(could_be_its_own) {
            return Err(Unfit::Unasked(format!("a database's {} could run any program", shell_line(specs.words()))));
        }
        // GCC hands the name on as a word of its own, which is then read as a response file.
        match Path::new(self.name).file_name().is_some_and(|name| name.as_bytes().starts_with(b"@")) {
            true => Err(Unfit::Unasked("the source's name starts with @".into())),
            false => Ok(()),
        }
    }

    /// The flags, with paths that hold in any folder.
    fn anchored(&self, flags: &Arguments) -> Arguments {
        let anchored = |flag: &Argument| {
            let joined = |option: &str, path: &OsStr| {
                vec![OsString::from_iter([option.as_ref(), self.driver.directory.join(path).as_os_str()])]
            };
            let specs = flag.value("--specs").or(flag.value("-specs=")).or(flag.value("-specs"));
            let is_here = |name: &&OsStr| !self.compiler.is_listed && self.driver.directory.join(name).is_file();
            match (flag.value("--sysroot"), specs.filter(is_here)) {
                (Some(folder), _) => joined("--sysroot=", folder),
                (_, Some(file)) => joined("--specs=", file),
                _ => flag.words().to_vec(),
            }
        };
        Arguments::divide(flags.iter().flat_map(anchored))
    }

    /// The flags under which the build's compiler makes its object, and no other file.
    fn shaping(&self, asked: &Asked) -> Arguments {
        if asked.answer.defines("__clang__") { self.flags.clone() } else { flags::shaping(self.flags) }
    }

    /// With every flag accounted for. A flag that GCC alone has is the reason even where GCC cannot be asked.
    fn ask_exactly(&self) -> Result<Asked, Stop> {
        // The file beside the object would go on describing the other compiler's code.
        if let Some(flag) = self.flags.iter().find(|flag| flag.is("-gsplit-dwarf*")) {
            return Err(Unfit::Flag(shell_line(flag.words())).into());
        }
        let asked = self.ask();
        let is_gcc = asked.as_ref().map_or(self.compiler.family == Family::Gcc, |it| !it.answer.defines("__clang__"));
        flags::obstacle(self.flags).filter(|_| is_gcc).map_or(asked, |unfit| Err(unfit.into()))
    }

    fn translated(&self, Asked { answer: theirs, .. }: &Asked) -> Result<Translation, Stop> {
        let (is_gcc, language) = (!theirs.defines("__clang__"), self.language());
        let (defaults, own, bearing) = match is_gcc {
            true => {
                let own = flags::for_clang(self.flags).and(abi::overrides(theirs, self.flags));
                (abi::defaults(theirs, self.flags, language)?, own, flags::for_clang(&flags::bearing(self.flags)))
            }
            false => {
                let bearing = self.anchored(&self.flags.without(|flag| !flag.is(CLANGS_BEARING)));
                (Arguments::divide([format!("--target={}", theirs.triple)]), self.flags.clone(), bearing)
            }
        };
        let ours = Answer::of(tools::clang()?.as_ref(), &defaults.and(bearing.words()), language);
        let ours = ours.map_err(Stop::unless_fault(Unfit::Rejected))?;
        abi::check(theirs, &ours)?;
        let types = if is_gcc { abi::types(theirs, &ours, self.flags) } else { Vec::new() };
        let [before, after] =
            abi::headers(theirs, &ours).map(|words| Vec::from_iter(words.iter().map(|it| from_text(it))));
        let flags = defaults.and(types).and(before).and(self.as_cxx()).and(own.words()).and(after);
        Ok(Translation { flags, lacks_stack_note: is_gcc && !theirs.defines("__linux__") })
    }
}

/// The flags that bear on another clang's target, header folders and predefined macros.
const CLANGS_BEARING: &str = "-m* -target --target=* --sysroot --sysroot=* -std=* -stdlib=* -nostdinc* -nostdlibinc \
    -ffreestanding -fshort-* -fno-short-* -fsigned-char -funsigned-char -fexceptions -fno-exceptions -frtti -fno-rtti \
    -fpic -fPIC -fpie -fPIE -fno-pic -fno-PIC -fno-pie -fno-PIE --config --config=*";

impl Translation {
    /// The flags for an object of a GCC build whose link irgym does not see. Its script may place a variable by the name that
    /// `-fdata-sections` gives it, and LLVM would merge small ones into a section of another name.
    pub fn flags_for_any_link(&self) -> Arguments {
        let is_apart = self.flags.iter().rfind(|it| it.is("-fdata-sections -fno-data-sections"));
        match is_apart.is_some_and(|last| last.is("-fdata-sections")) {
            true => self.flags.and(["-mllvm", "-enable-global-merge=false"]),
            false => self.flags.clone(),
        }
    }

    /// Makes an object of ours fit to link with the compiler's own.
    pub fn finish(&self, object: &[u8]) -> Result<Vec<u8>> {
        let mut object = object.to_vec();
        if self.lacks_stack_note {
            objects::hide_stack_note(&mut object);
        }
        Ok(object)
    }
}

/// Whether each of these is a flag of GCC's that clang can honour.
pub fn knows(flags: &Arguments) -> bool {
    flags::obstacle(flags).is_none()
}
