//! One argument of clang's driver: how many words it has, and what kind of thing it asks for.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use crate::words::{is_listed, strip_prefix};

/// Each option of clang 22's driver that takes the next word. A test holds this list to the driver.
const TAKE_A_WORD: &str = "-A -B -D -F -G -I -L -MF -MJ -MQ -MT -T -U -V -Xanalyzer -Xarch_* -Xassembler -Xclang \
    -Xclangas -Xcuda-fatbinary -Xcuda-ptxas -Xlinker -Xmicrosoft-* -Xoffload-linker* -Xopenmp-target -Xopenmp-target=* \
    -Xpreprocessor -Zlinker-input -alias_list -allowable_client -arch -arch_only -b -bundle_loader -ccc-gcc-name \
    -ccc-install-dir -client_name -compatibility_version -current_version -cxx-isystem -darwin-target-variant \
    -darwin-target-variant-triple -dependency-dot -dependency-file -dsym-dir -dumpdir -dylib_file \
    -dylinker_install_name -e -exported_symbols_list -fdebug-compilation-dir -fexperimental-openacc-macro-override \
    -filelist -fmodule-implementation-of -fmodules-user-build-path -fnew-alignment -force_load -framework \
    -ftrapv-handler -gen-cdb-fragment-path -hlsl-entry -iapinotes-modules -idirafter -iframework \
    -iframeworkwithsysroot -imacros -image_base -imultilib -include -include-pch -init -install_name \
    -interface-stub-version= -iprefix -iquote -isysroot -isystem -isystem-after -ivfsoverlay -iwithprefix \
    -iwithprefixbefore -iwithsysroot -l -lazy_framework -lazy_library -meabi -mllvm -mmlir -module-dependency-dir \
    -mthread-model -multiply_defined -multiply_defined_unused -o -object-file-name -pagezero_size -read_only_relocs \
    -reexport_framework -reexport_library -resource-dir -rpath -seg1addr -seg_addr_table -seg_addr_table_filename \
    -segs_read_only_addr -segs_read_write_addr -serialize-diagnostics -specs -stdlib++-isystem -sub_library \
    -sub_umbrella -target -u -umbrella -undefined -unexported_symbols_list -validator-version -vfsoverlay \
    -weak_framework -weak_library -weak_reference_mismatches -working-directory -x -z --CLASSPATH --analyzer-output \
    --assert --bootclasspath --classpath --config --define-macro --dyld-prefix --encoding --extdirs --for-linker \
    --force-link --imacros --include --include-directory --include-directory-after --include-prefix \
    --include-with-prefix --include-with-prefix-after --include-with-prefix-before --language --library-directory \
    --mhwdiv --no-system-header-prefix --output --output-class-directory --param --prefix --print-file-name \
    --print-prog-name --resource --rtlib --serialize-diagnostics --specs --std --stdlib --sysroot \
    --system-header-prefix --undefine-macro --vfsoverlay";
const TAKE_TWO_WORDS: &str = "-sectobjectsymbols -segaddr";
const TAKE_THREE_WORDS: &str = "-sectalign -sectcreate -sectorder -segcreate -segprot";

/// Options that say which files to write, or ask for a report beside the object.
const WRITING: &str = "-c --compile -S --assemble -emit-llvm -MD -MMD -MP -MG -MV -MF* -MT* -MQ* -MJ* -H \
    --write-dependencies --write-user-dependencies --print-missing-file-dependencies --trace-includes -Wp,-M* \
    -dependency-file -dependency-dot -module-dependency-dir -gen-cdb-fragment-path -dumpdir -serialize-diagnostics \
    --serialize-diagnostics -save-temps* --save-temps* -save-stats* --save-stats* -ftime-trace* -ftime-report* \
    -fproc-stat-report* -fsave-optimization-record* -foptimization-record-*";

/// Options with which clang stops before it has generated code.
const STOPPING: &str = "-E --preprocess -M -MM --dependencies --user-dependencies -fsyntax-only -fdriver-only -### \
    -emit-ast -emit-cir -emit-interface-stubs -extract-api --analyze --precompile -verify-pch -module-file-info \
    -rewrite-objc --version -help --help* -dumpmachine -dumpversion -print-* --print-file-name* --print-prog-name* \
    -ccc-print-*";

/// Options whose value is a header, a folder of them, or another file that a compile reads. Longer spellings are first.
const READING: [&str; 19] = [
    "--include-directory-after",
    "--include-directory",
    "--include-prefix",
    "--include",
    "--imacros",
    "--embed-dir",
    "-stdlib++-isystem",
    "-isystem-after",
    "-cxx-isystem",
    "-include-pch",
    "-ivfsoverlay",
    "-iframework",
    "-idirafter",
    "-isystem",
    "-include",
    "-imacros",
    "-iprefix",
    "-iquote",
    "-I",
];

/// What an input is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    C,
    Cxx,
    Ir,
    /// Assembly, headers, objects and all else that irgym leaves to the build.
    Other,
}

/// An input, or an option with its values.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Argument {
    words: Vec<OsString>,
}

impl Language {
    /// `given` is the value of the `-x` that is in force.
    pub fn of(file: impl AsRef<Path>, given: Option<&OsStr>) -> Self {
        let [c, cxx, ir] = match given {
            Some(_) => ["c cpp-output", "c++ c++-cpp-output", "ir"],
            None => ["c i", "cc cp cpp cxx c++ C CC CPP CXX C++ ii", "ll bc"],
        };
        let name = given.or(file.as_ref().extension()).unwrap_or_default();
        let mut known = [(c, Self::C), (cxx, Self::Cxx), (ir, Self::Ir)].into_iter();
        known.find(|(names, _)| is_listed(names, name)).map_or(Self::Other, |(_, language)| language)
    }

    pub fn is_source(self) -> bool {
        matches!(self, Self::C | Self::Cxx)
    }
}

impl Argument {
    /// Takes one argument off the front. It lacks a value only if the words run out.
    pub(crate) fn take(words: &mut impl Iterator<Item = OsString>) -> Option<Self> {
        let first = words.next()?;
        let count = value_count(&first);
        Some(Self { words: [first].into_iter().chain(words.take(count)).collect() })
    }

    /// A file, spelt so that clang takes it neither for an option nor for a response file.
    pub fn file(name: impl AsRef<OsStr>) -> Self {
        let name = name.as_ref();
        Self { words: vec![if is_listed("-* @*", name) { Path::new(".").join(name).into() } else { name.into() }] }
    }

    pub fn words(&self) -> &[OsString] {
        &self.words
    }

    pub(crate) fn is_complete(&self) -> bool {
        self.words.len() > value_count(&self.words[0])
    }

    /// `list` has blanks between its options, and one that ends in `*` stands for all that start so.
    pub fn is(&self, list: &str) -> bool {
        is_listed(list, &self.words[0])
    }

    pub fn input(&self) -> Option<&OsStr> {
        (self.is("-") || !self.is("-*")).then(|| &*self.words[0])
    }

    /// The option's value, whether it is the next word or is joined. A long option joins it with `=`.
    pub(crate) fn value(&self, option: &str) -> Option<&OsStr> {
        match &self.words[..] {
            [first, value] => (first == option).then_some(value),
            [joined] if option.starts_with("--") => strip_prefix(strip_prefix(joined, option)?, "="),
            [joined] => strip_prefix(joined, option).filter(|value| !value.is_empty()),
            _ => None,
        }
    }

    pub fn output(&self) -> Option<&OsStr> {
        self.value("--output").or(self.value("-o").filter(|_| !self.is("-object -object-file-name*")))
    }

    pub(crate) fn language(&self) -> Option<&OsStr> {
        self.value("-x").or(self.value("--language"))
    }

    pub(crate) fn target(&self) -> Option<&OsStr> {
        self.value("--target").or(self.value("-target").filter(|_| self.is("-target")))
    }

    pub(crate) fn define(&self) -> Option<&OsStr> {
        self.value("-D").or(self.value("--define-macro"))
    }

    pub(crate) fn is_level(&self) -> bool {
        self.is("-O* --optimize*") && !self.is("-ObjC*")
    }

    /// The file or folder that it has a compile read. It ends the argument's last word.
    pub(crate) fn path_read(&self) -> Option<&OsStr> {
        READING.iter().find_map(|option| self.value(option))
    }

    pub(crate) fn only_writes(&self) -> bool {
        self.output().is_some() || self.is(WRITING)
    }

    pub(crate) fn stops_early(&self) -> bool {
        self.is(STOPPING)
    }

    /// Whether it bears on nothing after the preprocessor and the parser.
    pub(crate) fn only_parses(&self) -> bool {
        self.define().is_some() || self.is("-U* --undefine-macro* -std=*")
    }

    /// Whether it bears on nothing but messages. `-Wwrite-strings` changes the type of literals, but no code.
    pub(crate) fn only_diagnoses(&self) -> bool {
        self.is("-W* -w -pedantic* -fdiagnostics-* -fcolor-diagnostics") && !self.is("-Wa,* -Wl,* -Wp,*")
    }
}

fn value_count(option: &OsStr) -> usize {
    if strip_prefix(option, "-").is_none() {
        return 0;
    }
    let lists = [TAKE_A_WORD, TAKE_TWO_WORDS, TAKE_THREE_WORDS];
    lists.iter().position(|list| is_listed(list, option)).map_or(0, |index| index + 1)
}
