//! Reads the flags of `clang -cc1` into what a target machine and a pipeline need.

use std::collections::BTreeSet;

use irgym_protocol::Level;

use crate::Module;
use crate::ffi::{self, collect};

/// Flags that we honour and that take the next word, or the text after their `=`.
const VALUED: &str = "-triple -target-cpu -target-abi -mfloat-abi -mrelocation-model -mthread-model \
    -mcmodel= -exception-model= -debugger-tuning= -debug-info-kind= -ffp-contract=";

/// Flags that we honour and that stand alone.
const SWITCHES: &str = "-ffunction-sections -fdata-sections -fno-unique-section-names -fno-use-init-array -faddrsig \
    -enable-tlsdesc -femulated-tls -fno-zero-initialized-in-bss -fstack-size-section -mincremental-linker-compatible \
    -menable-no-infs -menable-no-nans -fno-signed-zeros -vectorize-loops -vectorize-slp -funroll-loops -fno-unroll-loops";

/// Flags with no effect after the front end, which has recorded in the IR what they ask for. These take the next word.
const INERT_VALUED: &str = "-main-file-name -resource-dir -ferror-limit -o -x -pic-level -tune-cpu -stack-protector \
    -stack-protector-buffer-size -target-linker-version -isysroot -dumpdir -function-alignment -dwarf-debug-flags \
    -internal-isystem -internal-externc-isystem -internal-iframework -isystem -iquote -idirafter -include -I -D -U \
    -dependency-file -MT -ivfsoverlay -source-date-epoch";

/// As `INERT_VALUED`, for flags that stand alone. A trailing `*` matches anything.
const INERT: &str = "-cc1 -emit-obj -disable-free -clear-ast-before-backend -disable-llvm-verifier -discard-value-names \
    -W* -w -pedantic* -std=* -pic-is-pie -mframe-pointer=* -fmath-errno -fno-rounding-math -mconstructor-aliases \
    -funwind-tables=* -fdebug-compilation-dir=* -fcoverage-compilation-dir=* -fdebug-prefix-map=* -fmacro-prefix-map=* \
    -fcoverage-prefix-map=* -ffile-reproducible -fgnuc-version=* -fskip-odr-check-in-gmf -fdwarf2-cfi-asm \
    -nostdsysteminc -nobuiltininc -nostdinc++ -msoft-float -fno-signed-char -gkey-instructions -dwarf-version=* \
    -gno-column-info -debug-info-macro -fvisibility* -fcolor-diagnostics -fdiagnostics-* -fmessage-length=* \
    -fno-caret-diagnostics -ffreestanding -fno-builtin* -fcommon -fwrapv* -relaxed-aliasing -fshort-enums \
    -fwchar-type=* -fno-signed-wchar -fno-rtti -fexceptions -fcxx-exceptions -fno-threadsafe-statics \
    -fno-use-cxa-atexit -fdeprecated-macro -fno-sized-deallocation -fno-implicit-modules -fgnu89-inline -pthread \
    -fno-jump-tables -fno-inline* -finline-* -fno-plt -fno-delete-null-pointer-checks -fno-optimize-sibling-calls \
    -fcf-protection=* -fstack-clash-protection -ftrivial-auto-var-init=* -fmerge-all-constants -disable-red-zone \
    -ffast-math -funsafe-math-optimizations -fapprox-func -mreassociate -freciprocal-math -ffinite-math-only \
    -complex-range=* -fdenormal-fp-math* -ffp-exception-behavior=* -fhalf-no-semantic-interposition -fno-ident \
    -fblocks -fencode-extended-block-signature -fregister-global-dtors-with-atexit -fmax-type-align=* \
    -fcompatibility-qualified-id-block-type-checking -fbuiltin-headers-in-system-modules -fdefine-target-os-macros \
    -faligned-alloc-unavailable -fms-* -fdelayed-template-parsing -sys-header-deps -fpack-struct=* -static-define";

/// How clang would generate code for a program.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Codegen {
    /// The last value of each `VALUED` flag that was given.
    values: Vec<(&'static str, String)>,
    switches: BTreeSet<&'static str>,
    pub(crate) features: Vec<String>,
    /// What follows `-O`.
    optimisation: String,
    /// Where `.include` and `.incbin` in inline assembly look.
    pub include_folders: Vec<String>,
}

impl Codegen {
    /// What `clang --target=TRIPLE -Oz` would choose, worked out without clang.
    pub fn for_target(triple: &str, module: &Module) -> Self {
        // SAFETY: the module is live.
        let words: Vec<String> =
            collect(|sink| unsafe { ffi::irgym_driver_defaults(triple.into(), module.raw(), sink) });
        let codegen = Self::from_cc1(&words).expect("the defaults use only flags that we honour");
        Self { optimisation: "z".into(), ..codegen }
    }

    /// Reads the words after `clang` in a `-cc1` command. The error is the first flag that only clang can honour.
    pub fn from_cc1(words: &[String]) -> Result<Self, String> {
        let mut codegen = Self::default();
        let mut words = words.iter();
        while let Some(word) = words.next() {
            let valued = |flag: &&str| *flag == word || (flag.ends_with('=') && word.starts_with(flag));
            let inert = |flag: &str| flag.strip_suffix('*').map_or(flag == word, |start| word.starts_with(start));
            if let Some(flag) = VALUED.split(' ').find(valued) {
                let value = if flag.ends_with('=') { Some(&word[flag.len()..]) } else { words.next().map(|w| &**w) };
                codegen.values.retain(|(other, _)| *other != flag);
                codegen.values.push((flag, value.unwrap_or_default().into()));
            } else if let Some(flag) = SWITCHES.split(' ').find(|flag| flag == word) {
                codegen.switches.insert(flag);
            } else if word == "-target-feature" {
                codegen.features.extend(words.next().cloned());
            } else if let Some(level) = word.strip_prefix("-O") {
                codegen.optimisation = level.into();
            } else if INERT_VALUED.split(' ').any(|flag| flag == word) {
                words.next();
            } else if word.starts_with('-') && word != "-" && !INERT.split(' ').any(inert) {
                return Err(word.clone());
            }
        }
        let is_known = matches!(codegen.value("-exception-model="), "" | "dwarf" | "sjlj" | "seh")
            && matches!(codegen.value("-debugger-tuning="), "" | "gdb" | "lldb");
        if is_known { Ok(codegen) } else { Err("-exception-model or -debugger-tuning".into()) }
    }

    /// With what [`crate::recorded_flags`] gave in place of the driver's defaults.
    pub fn as_recorded(mut self, words: &[String]) -> Self {
        let recorded = Self::from_cc1(words).expect("only flags that we honour are recorded");
        self.values.retain(|(flag, _)| recorded.value(flag).is_empty());
        self.values.extend(recorded.values);
        if !recorded.features.is_empty() {
            self.features = recorded.features;
        }
        self
    }

    pub fn triple(&self) -> &str {
        self.value("-triple")
    }

    /// The level at which `$OBJ` is lowered: `O3` if the flags ask for it, and otherwise `Oz`.
    pub fn lowering_level(&self) -> Level {
        if matches!(&*self.optimisation, "3" | "fast") { Level::O3 } else { Level::Oz }
    }

    /// Whether the flags were for this level, so that what they say of vectorising applies to it.
    pub(crate) fn is_for(&self, level: Level) -> bool {
        format!("O{}", self.optimisation) == level.to_string()
    }

    /// Empty if the flag was not given.
    pub(crate) fn value(&self, flag: &str) -> &str {
        debug_assert!(VALUED.split(' ').any(|known| known == flag));
        self.values.iter().find(|(other, _)| *other == flag).map_or("", |(_, value)| value)
    }

    pub(crate) fn has(&self, flag: &str) -> bool {
        debug_assert!(SWITCHES.split(' ').any(|known| known == flag));
        self.switches.contains(flag)
    }
}
