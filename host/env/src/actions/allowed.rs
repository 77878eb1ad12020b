//! The passes that a plugin may ask for. LLVM has others that read files, write files or start a viewer.

use irgym_protocol::{Action, Error, Result};

const MAX_BYTES: usize = 64 << 10;
/// LLVM parses nested pipelines by recursion.
const MAX_DEPTH: usize = 32;

/// None of these has a parameter that names a file.
const PASSES: &str = include_str!("allowed.txt");

/// What `require<…>` and `invalidate<…>` may name. Some other analyses load files.
const ANALYSES: [&str; 9] = [
    "all",
    "aa",
    "domtree",
    "globals-aa",
    "loops",
    "opt-remark-emit",
    "profile-summary",
    "scalar-evolution",
    "should-not-run-function-passes",
];

/// The action for pipeline text from an untrusted source. It is refused unless each pass in it only changes the module.
pub fn allowed_action(text: &str) -> Result<Action> {
    if text.len() > MAX_BYTES {
        return Err(Error::denied(format_args!("a plugin's pipeline may have at most {} KiB", MAX_BYTES >> 10)));
    }
    let mut depths = text.bytes().scan(0usize, |depth, byte| {
        *depth = (*depth + usize::from(byte == b'(')).saturating_sub(usize::from(byte == b')'));
        Some(*depth)
    });
    if depths.any(|depth| depth > MAX_DEPTH) {
        return Err(Error::denied(format_args!("a plugin's pipeline may be nested at most {MAX_DEPTH} deep")));
    }
    let action = Action::from(text);
    if let Some((pass, rest)) = action.elements().find(|(pass, rest)| !is_allowed(pass, rest)) {
        return Err(Error::denied(format_args!("the pass {pass:.100}{rest:.100} is not allowed for plugins"))
            .note("they may run only passes that are known to read and write no file"));
    }
    Ok(action)
}

fn is_allowed(pass: &str, rest: &str) -> bool {
    let parameters = if rest.is_empty() { Some("") } else { rest[1..].strip_suffix('>') };
    parameters.is_some_and(|parameters| match pass {
        "require" | "invalidate" => ANALYSES.contains(&parameters),
        _ => {
            parameters.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-=;".contains(&byte))
                && PASSES.split_ascii_whitespace().any(|known| known == pass)
        }
    })
}
