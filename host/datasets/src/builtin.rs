//! The programs that are part of irgym itself.

use include_dir::{Dir, include_dir};

use crate::{Entry, Input};

static FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/builtin");

pub(crate) fn names() -> Vec<&'static str> {
    let mut names: Vec<_> = FILES.files().filter_map(|file| file.path().to_str()?.strip_suffix(".c")).collect();
    names.sort_unstable();
    names
}

pub(crate) fn entry(name: &str, uri: String) -> Option<Entry> {
    let contents = |extension| FILES.get_file(format!("{name}.{extension}")).map(|file| file.contents().into());
    let (source, ir, for_speed) = (Some(contents("c")?), contents("bc"), contents("O3.bc"));
    let input = Input::Embedded { name: format!("{name}.c"), source, ir, for_speed };
    Some(Entry { uri, input, flags: Vec::new(), run: Some("$BIN".into()), root: None })
}
