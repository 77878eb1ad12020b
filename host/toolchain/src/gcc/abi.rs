//! The flags that give clang another compiler's target, defaults, types and headers, and the check that they do.

use std::path::Path;

use super::ask::Answer;
use super::{Unfit, flags};
use crate::words::{from_text, shell_line};
use crate::{Argument, Arguments, Language};

/// The macros that show a layout, a calling convention, an instruction set or a dialect.
const MUST_AGREE: &str = "__SIZEOF_SHORT__ __SIZEOF_INT__ __SIZEOF_LONG__ __SIZEOF_LONG_LONG__ __SIZEOF_POINTER__ \
    __SIZEOF_DOUBLE__ __SIZEOF_LONG_DOUBLE__ __LDBL_MANT_DIG__ __SIZEOF_WCHAR_T__ __WCHAR_MAX__ __SIZE_TYPE__ \
    __PTRDIFF_TYPE__ __BYTE_ORDER__ __CHAR_UNSIGNED__ __STDC_HOSTED__ __GXX_RTTI __cpp_exceptions __PIC__ \
    __ARM_ARCH __ARM_ARCH_PROFILE __thumb__ __thumb2__ __ARM_EABI__ __ARM_PCS_VFP __ARM_FP __ARM_NEON __SOFTFP__ \
    __ARM_FEATURE_DSP __ARM_FEATURE_IDIV __ARM_FEATURE_MVE __ARM_FEATURE_UNALIGNED __ARM_SIZEOF_MINIMAL_ENUM \
    __riscv_xlen __riscv_flen __riscv_float_abi_soft __riscv_float_abi_single __riscv_float_abi_double \
    __riscv_abi_rve __riscv_compressed __riscv_div __riscv_atomic __riscv_vector \
    __SSE2__ __SSE4_2__ __AVX__ __AVX2__ __AVX512F__ __FMA__";

/// What GCC only warns of, and clang refuses. The build's own compiler has the say on warnings.
const TOLERANT: &str = "-Wno-implicit-function-declaration -Wno-implicit-int -Wno-int-conversion -Wno-return-mismatch \
    -Wno-incompatible-pointer-types -Wno-c++11-narrowing -Wno-register";

const DOUBLE_LIMITS: [&str; 5] =
    ["__DBL_MAX__", "__DBL_MIN__", "__DBL_EPSILON__", "__DBL_DENORM_MIN__", "__DBL_NORM_MAX__"];

/// What to put before a GCC's own flags, which can then still override it.
pub(super) fn defaults(gcc: &Answer, typed: &Arguments, language: Language) -> Result<Arguments, Unfit> {
    let (is_arm, is_riscv) = (gcc.defines("__arm__"), gcc.defines("__riscv"));
    let is_known = is_arm || is_riscv || ["__aarch64__", "__x86_64__", "__i386__"].iter().any(|it| gcc.defines(it));
    if !is_known || !gcc.defines("__ELF__") {
        return Err(Unfit::Target(gcc.triple.clone()));
    }
    // Thumb code has no such frames, and LLVM avoids that erratum by itself on the one core that has it.
    let is_beyond_clang = |flag: &&Argument| {
        flag.is("-mapcs -mapcs-frame") && !gcc.defines("__thumb__")
            || flag.is("-mfix-cortex-m3-ldrd") && !typed.has("-mcpu=cortex-m3")
    };
    if let Some(flag) = typed.iter().find(is_beyond_clang) {
        return Err(Unfit::Flag(shell_line(flag.words())));
    }
    let triple = match (gcc.number("__riscv_xlen"), gcc.triple.split_once('-')) {
        (Some(bits), _) if !gcc.defines("__linux__") => format!("riscv{bits}-unknown-elf"),
        (Some(bits), Some((_, rest))) => format!("riscv{bits}-{rest}"),
        _ => gcc.triple.clone(),
    };
    let mut words = vec![format!("--target={triple}")];
    let mut add = |is_so: bool, flags: &str| words.extend(flags.split(' ').filter(|_| is_so).map(String::from));
    let either = |name, so, otherwise| if gcc.defines(name) { so } else { otherwise };

    add(!typed.has("-std=* --std* -ansi"), &format!("-std={}", standard(gcc, language)));
    add(true, TOLERANT);
    // GNU's linkers have no use for the table, and GCC makes no call to `bcmp`.
    add(true, "-fno-addrsig");
    add(gcc.defines("__linux__"), "-fno-builtin-bcmp");
    add(true, either("__CHAR_UNSIGNED__", "-funsigned-char", "-fsigned-char"));
    add(true, either("__NO_MATH_ERRNO__", "-fno-math-errno", "-fmath-errno"));
    add(gcc.defines("__STRICT_ANSI__") && language == Language::C, "-ffp-contract=off");
    // GCC keeps a loop of C that never ends, and below -O2 it assumes nothing of aliasing.
    add(language == Language::C, "-fno-finite-loops");
    add(typed.level().is_none_or(|level| level.is("-O -O0 -O1 -Og")), "-fno-strict-aliasing");
    add(gcc.number("__GNUC__") < Some(10), "-fcommon");
    add(gcc.number("__GNUC__") < Some(11), "-fdebug-default-version=4");
    add(
        true,
        match (gcc.number("__PIE__"), gcc.number("__PIC__")) {
            (Some(1), _) => "-fpie",
            (Some(_), _) => "-fPIE",
            (_, Some(1)) => "-fpic",
            (_, Some(_)) => "-fPIC",
            _ => "-fno-pic",
        },
    );
    if let Some(level) = gcc.macros.get("_FORTIFY_SOURCE") {
        add(true, &format!("-D_FORTIFY_SOURCE={level}"));
    }
    add(is_arm || is_riscv, "-fomit-frame-pointer");
    if is_arm {
        add(true, either("__thumb__", "-mthumb", "-marm"));
        add(
            true,
            either("__ARM_PCS_VFP", "-mfloat-abi=hard", either("__ARM_FP", "-mfloat-abi=softfp", "-mfloat-abi=soft")),
        );
        add(true, either("__ARM_FEATURE_UNALIGNED", "-munaligned-access", "-mno-unaligned-access"));
        gcc.fpu.iter().for_each(|fpu| add(true, &format!("-mfpu={fpu}")));
        add(gcc.number("__ARM_SIZEOF_MINIMAL_ENUM") == Some(1), "-fshort-enums");
        // GCC calls `memcpy`, so a build may have no `__aeabi_memcpy`.
        add(true, "-meabi gnu");
        // For code that cannot unwind GCC writes no `.ARM.exidx`, so a linker script may have no place for one.
        let unwinds =
            gcc.defines("__EXCEPTIONS") || typed.has("-fexceptions -funwind-tables -fasynchronous-unwind-tables");
        add(!unwinds, "-fdwarf-exceptions");
    }
    if is_riscv {
        add(gcc.defines("__riscv_cmodel_medany") && !gcc.defines("__PIC__"), "-mcmodel=medany");
        add(!gcc.defines("__PIC__"), "-msmall-data-limit=8");
    }
    Ok(Arguments::divide(words).and(implied(gcc, typed)?.words()))
}

/// What no flag of the build may override.
pub(super) fn overrides(gcc: &Answer, typed: &Arguments) -> Option<&'static str> {
    // LLVM's DWARF 5 for RISC-V has relocations that GNU ld reads only from 2.41 on.
    let has_debug = typed.iter().rfind(|flag| flag.is("-g -g0 -g1 -g2 -g3 -ggdb* -gdwarf*"));
    (gcc.defines("__riscv") && has_debug.is_some_and(|last| !last.is("-g0 -ggdb0"))).then_some("-gdwarf-4")
}

/// The flags that GCC's configuration and specs files add, for clang.
fn implied(gcc: &Answer, typed: &Arguments) -> Result<Arguments, Unfit> {
    let job = Arguments::divide(gcc.job.iter().skip(1).map(|word| from_text(word)));
    let last = |option: &str| job.iter().rfind(|flag| flag.is(option)).filter(|_| !typed.has(option));
    let names_arm_core = gcc.defines("__arm__") && typed.has("-mcpu=* -march=*");
    let core = last("-mcpu=*").or(last("-march=*")).filter(|_| !names_arm_core);
    let is_added = |flag: &&Argument| flag.is("-f* -D* -U* -include*") && typed.iter().all(|own| own != *flag);
    let machine = [core, last("-mabi=*")].into_iter().flatten();
    let added = machine.chain(job.iter().filter(is_added)).cloned().collect();
    flags::obstacle(&added).map_or_else(|| Ok(flags::for_clang(&added)), Err)
}

fn standard(gcc: &Answer, language: Language) -> &'static str {
    match (language, gcc.number("__cplusplus").or(gcc.number("__STDC_VERSION__")).unwrap_or(0) / 100) {
        (Language::Cxx, ..2011) => "gnu++98",
        (Language::Cxx, ..2014) => "gnu++11",
        (Language::Cxx, ..2017) => "gnu++14",
        (Language::Cxx, 2017) => "gnu++17",
        (Language::Cxx, _) => "gnu++20",
        (_, ..1999) => "gnu89",
        (_, ..2011) => "gnu99",
        (_, ..2017) => "gnu11",
        (_, 2017) => "gnu17",
        _ => "gnu23",
    }
}

pub(super) fn check(theirs: &Answer, ours: &Answer) -> Result<(), Unfit> {
    let value = |answer: &Answer, name: &str| match (name, answer.number(name)) {
        // Half precision is a matter of storage, which clang always has.
        ("__ARM_FP", Some(bits)) => Some((bits & !2).to_string()),
        ("__cpp_exceptions", Some(_)) => Some("defined".into()),
        (_, Some(number)) => Some(number.to_string()),
        _ => answer.macros.get(name).map(|text| type_name(text)),
    };
    let Some(name) = MUST_AGREE.split_whitespace().find(|name| value(theirs, name) != value(ours, name)) else {
        return Ok(());
    };
    let [theirs, ours] = [theirs, ours].map(|answer| value(answer, name).unwrap_or_else(|| "undefined".into()));
    Err(Unfit::Abi { name: name.into(), theirs, ours })
}

/// Redefines the macros from which headers make `int32_t` and its kin. C++ mangles `int` and `long` apart.
pub(super) fn types(gcc: &Answer, ours: &Answer, typed: &Arguments) -> Vec<String> {
    let mut names = Vec::new();
    for (name, theirs) in &gcc.macros {
        let is_integer =
            |stem: &&str| ["__INT", "__UINT", "__WINT", "__SIG_ATOMIC"].iter().any(|it| stem.starts_with(it));
        let Some(stem) = name.strip_suffix("_TYPE__").filter(is_integer) else { continue };
        if ours.macros.get(name).map(|own| type_name(own)) != Some(type_name(theirs)) {
            names.extend(["_TYPE__", "_MAX__", "_MIN__", "_WIDTH__", "_C(c)"].map(|ending| format!("{stem}{ending}")));
        }
    }
    if typed.has("-fsingle-precision-constant") {
        // GCC spells these so that the flag leaves them double.
        names.extend(DOUBLE_LIMITS.map(String::from));
    }
    names.iter().filter_map(|name| Some(redefined(name, gcc.macros.get(name)?))).flatten().collect()
}

fn redefined(name: &str, value: &str) -> [String; 2] {
    [format!("-U{}", name.trim_end_matches("(c)")), format!("-D{name}={value}")]
}

/// One spelling for each integer type.
fn type_name(text: &str) -> String {
    let mut words: Vec<_> = text.split(' ').filter(|word| *word != "int").collect();
    words.sort_by_key(|word| *word != "unsigned");
    if matches!(words[..], [] | ["unsigned"]) {
        words.push("int");
    }
    words.join(" ")
}

/// The flags to put before the build's and after them, for the other compiler's folders of headers.
///
/// Clang's own folder takes the place of that compiler's own.
pub(super) fn headers(theirs: &Answer, ours: &Answer) -> [Vec<String>; 2] {
    let split = |answer: &Answer| {
        let at = answer.folders.iter().position(|folder| answer.is_own(folder)).unwrap_or(answer.folders.len());
        let (front, back) = answer.folders.split_at(at);
        (front.to_vec(), back.iter().filter(|folder| !answer.is_own(folder)).cloned().collect::<Vec<_>>())
    };
    let ((front, back), mut words) = (split(theirs), [Vec::new(), Vec::new()]);
    let has = |folder: &str, name: &str| Path::new(&from_text(folder)).join(name).is_file();
    let has_library = front.iter().chain(&back).any(|folder| has(folder, "stdint.h"));
    if !theirs.defines("__clang__") && (!has_library || theirs.number("__STDC_HOSTED__") == Some(0)) {
        // Clang's own `stdint.h` has other fast types, whatever the macros say.
        let name = ["stdint-gcc.h", "stdint.h"].into_iter().find(|name| has(&theirs.own_folder, name));
        let pair = name.map(|name| format!("{}/stdint.h;{}/{name}", ours.own_folder, theirs.own_folder));
        words[0]
            .extend(pair.into_iter().flat_map(|pair| ["-Xclang".into(), "-remap-file".into(), "-Xclang".into(), pair]));
    }
    if (front.clone(), back.clone()) != split(ours) {
        words[0].push("-nostdlibinc".into());
        words[0].extend(back.into_iter().flat_map(|folder| ["-idirafter".into(), folder]));
        words[1].extend(front.into_iter().flat_map(|folder| ["-isystem".into(), folder]));
    }
    words
}

/// What the triple in a GCC's name says, for one that cannot be asked.
pub(super) fn by_name(triple: Option<&str>, typed: &Arguments) -> Arguments {
    let mut words: Vec<_> = triple.map(|triple| format!("--target={triple}")).into_iter().collect();
    let triple = triple.unwrap_or_default();
    let is_arm = triple.starts_with("arm") && triple.ends_with("-eabi");
    let is_rv32 = triple.starts_with("riscv")
        && triple.ends_with("-elf")
        && (typed.has("-march=rv32*") || !(triple.starts_with("riscv64") || typed.has("-march=*")));
    if is_arm {
        words.extend(["-fshort-enums", "-meabi", "gnu"].map(String::from));
    }
    if is_arm || is_rv32 {
        for (stem, name) in [("INT32", "long"), ("INT_LEAST32", "long"), ("INT_FAST8", "int"), ("INT_FAST16", "int")] {
            words.extend(redefined(&format!("__{stem}_TYPE__"), name));
            words.extend(redefined(&format!("__U{stem}_TYPE__"), &format!("unsigned {name}")));
        }
    }
    Arguments::divide(words)
}
