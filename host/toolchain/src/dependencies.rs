//! The dependency files that a compile writes for Make and Ninja.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use irgym_process::files;
use irgym_protocol::Result;

use crate::Arguments;
use crate::foreground::is_kept;
use crate::travel::make_words;

const MAX_BYTES: u64 = 256 << 20;
const ONLY_RULES: &str = "-M -MM --dependencies --user-dependencies";
const ALSO_RULES: &str = "-MD -MMD --write-dependencies --write-user-dependencies";

/// Lists `input` in each dependency file that a command has just written, so that a change to it compiles again.
pub fn add(arguments: &Arguments, directory: &Path, input: &Path) -> Result<()> {
    let input = directory.join(input);
    for path in written_by(arguments).into_iter().map(|path| directory.join(path)) {
        if is_kept(&path) {
            let rules = files::read(&path, MAX_BYTES)?;
            files::write(&path, &amended(&rules, arguments, &input))?;
        }
    }
    Ok(())
}

/// Whether the command's result is its rules, on standard output.
pub fn are_printed(arguments: &Arguments) -> bool {
    arguments.has(ONLY_RULES) && written_by(arguments).iter().all(|path| path == Path::new("-"))
}

/// The rules that a command wrote, with `input` among what each object needs.
pub fn amended(rules: &[u8], arguments: &Arguments, input: &Path) -> Vec<u8> {
    let (word, mut amended, mut has_added) = (escaped(input.as_os_str()), Vec::new(), false);
    let mut start = 0;
    for line in rules.split_inclusive(|&byte| byte == b'\n') {
        amended.extend(line);
        if line.ends_with(b"\\\n") {
            continue;
        }
        let rule = amended[start..].trim_ascii_end();
        // A rule that needs nothing is one of `-MP`'s.
        if rule.windows(2).any(|pair| pair == b": ") && !make_words(rule).any(|listed| listed == input) {
            amended.truncate(start + rule.len());
            amended.extend([b" \\\n ", &word[..], b"\n"].concat());
            has_added = true;
        }
        start = amended.len();
    }
    if has_added && (arguments.has("-MP") || handed_on(arguments).contains(&"-MP".as_ref())) {
        amended.extend([&word[..], b":\n"].concat());
    }
    amended
}

fn written_by(arguments: &Arguments) -> Vec<PathBuf> {
    let handed_on = handed_on(arguments);
    let direct = handed_on.windows(2).rfind(|pair| ["-MD", "-MMD", "-MF"].iter().any(|option| pair[0] == *option));
    let mut paths: Vec<PathBuf> = direct.map(|pair| pair[1].into()).into_iter().collect();
    let (named, output) = (arguments.iter().rev().find_map(|argument| argument.value("-MF")), arguments.output());
    match named {
        Some(name) if arguments.has(ONLY_RULES) || arguments.has(ALSO_RULES) => paths.push(name.into()),
        _ if arguments.has(ALSO_RULES) => match output {
            Some(output) => paths.push(Path::new(output).with_extension("d")),
            None => {
                let sources = arguments.inputs().filter(|(place, _)| !arguments.is_for_linker(*place));
                let names = sources.filter_map(|(_, input)| Path::new(input).file_name());
                paths.extend(names.map(|name| Path::new(name).with_extension("d")));
            }
        },
        _ if arguments.has(ONLY_RULES) => paths.extend(output.map(Into::into)),
        _ => {}
    }
    paths
}

/// The words that `-Wp,` gives the preprocessor.
fn handed_on(arguments: &Arguments) -> Vec<&OsStr> {
    let lists = arguments.iter().filter_map(|argument| argument.value("-Wp,"));
    lists.flat_map(|list| list.as_bytes().split(|&byte| byte == b',')).map(OsStr::from_bytes).collect()
}

fn escaped(name: &OsStr) -> Vec<u8> {
    let escape = |&byte: &u8| match byte {
        b' ' | b'#' | b':' => vec![b'\\', byte],
        b'$' => vec![b'$', byte],
        _ => vec![byte],
    };
    name.as_bytes().iter().flat_map(escape).collect()
}
