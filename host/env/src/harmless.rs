//! Which of a saved state's flags may go to clang, though the state came from a stranger.

/// Flags that cannot make clang load code or write a file. The first take a value, joined or as the next word.
const HARMLESS_WITH_VALUE: [&str; 6] = ["-D", "-U", "-I", "-isystem", "-iquote", "-target"];
const HARMLESS_PREFIXES: [&str; 13] = [
    "-O",
    "-std=",
    "--target=",
    "-march=",
    "-mcpu=",
    "-mtune=",
    "-mfpu=",
    "-mfloat-abi=",
    "-mabi=",
    "-mno-",
    "-fno-",
    "-Wno-",
    "-fvisibility=",
];
const HARMLESS_WORDS: &str = "-g -g0 -w -Wall -Wextra -Werror -m32 -m64 -mthumb -marm -fPIC -fpic -fPIE -fpie -fwrapv \
    -ffreestanding -ffunction-sections -fdata-sections -fshort-enums -fsigned-char -funsigned-char -fexceptions \
    -fcommon -ffast-math -fomit-frame-pointer -nostdinc -nostdlib -pthread";

pub(crate) fn first_doubtful(flags: &[String]) -> Option<&str> {
    let mut flags = flags.iter().map(String::as_str);
    while let Some(flag) = flags.next() {
        if HARMLESS_WITH_VALUE.contains(&flag) {
            // Clang expands `@FILE` wherever it stands, and a missing value would take one of irgym's own flags.
            if flags.next().is_none_or(|value| value.starts_with('@')) {
                return Some(flag);
            }
        } else if !is_harmless(flag) {
            return Some(flag);
        }
    }
    None
}

/// Whether they could put code of their own into a source. That is harmless only until the program is run.
pub(crate) fn can_add_code(flags: &[String]) -> bool {
    let is_for_preprocessor = |flag: &String| ["-D", "-I", "-isystem", "-iquote"].iter().any(|it| flag.starts_with(it));
    flags.iter().any(is_for_preprocessor)
}

fn is_harmless(flag: &str) -> bool {
    // The driver passes `-D@FILE` on as two words, and `-fno-integrated-as` starts an assembler.
    let is_prefixed = |prefix: &&str| flag.strip_prefix(prefix).is_some_and(|value| !value.starts_with('@'));
    !flag.starts_with("-fno-integrated")
        && (HARMLESS_WITH_VALUE.iter().chain(&HARMLESS_PREFIXES).any(is_prefixed)
            || HARMLESS_WORDS.split_whitespace().any(|word| word == flag))
}
