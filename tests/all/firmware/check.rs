//! Compares a build with clang's.

use std::collections::{BTreeMap, BTreeSet};

use object::{Object, ObjectSection, ObjectSymbol, SymbolKind};

use super::Program;
use super::data::UNUSED_MARK;
use super::machine::Build;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Check {
    /// The object links with the runtime.
    Link,
    /// The values that the program prints, and its exit status.
    Output,
    /// The order and values of volatile and atomic accesses, and what a release store publishes.
    Accesses,
    /// Handlers preserve the registers that clang's do.
    Registers,
    /// A function whose address may be taken starts with `endbr64`, if clang's does.
    LandingPads,
    /// Symbols, data and running code are in the named sections that they are in under clang.
    Sections,
    /// `--gc-sections` drops the unused functions and tables that it drops from clang's object.
    Collection,
    /// Calls of a `nomerge` function have different return addresses, if they have under clang.
    Nomerge,
}

const ENDBR64: [u8; 4] = [0xf3, 0x0f, 0x1e, 0xfa];
const NAMED_SECTIONS: [&str; 5] = [".ramfunc", ".boot", ".calibration", ".retained", "commands"];

/// Each check that fails, with what it saw.
pub fn compare(program: &Program, clang: &Build, subject: &Build) -> Vec<(Check, String)> {
    let behaviour = behaviour(clang, subject);
    let mut failed = vec![
        (Check::Sections, placement(clang, subject)),
        (Check::LandingPads, landing_pads(clang, subject)),
        (Check::Collection, collection(program, clang, subject)),
        (Check::Registers, new_line(clang, subject, "register")),
        (Check::Nomerge, nomerge(clang, subject)),
    ];
    // These lines can be paired only if both runs took the same path.
    if behaviour.is_none() {
        let moved = first_difference(clang, subject, &["section"]);
        failed.push((Check::Sections, moved.map(|(expected, found)| format!("`{found}` in place of `{expected}`"))));
        let mut pads = lines(clang, &["landing"]).zip(lines(subject, &["landing"]));
        let lost = pads.any(|(expected, found)| expected.ends_with('0') && found.ends_with('1'));
        failed.push((Check::LandingPads, lost.then(|| "a callback has no landing pad".into())));
    }
    let mut failed: Vec<_> =
        failed.into_iter().filter_map(|(check, seen)| Some((check, seen?))).chain(behaviour).collect();
    failed.sort_by_key(|(check, _)| *check);
    failed.dedup_by_key(|(check, _)| *check);
    failed
}

/// The same for whole images. Their compilers may differ in what they inline, so only code that asks says where it runs.
pub fn compare_images(stock: &Build, subject: &Build) -> Option<(Check, String)> {
    let (was, is) = (symbols(&stock.image), symbols(&subject.image));
    let moved = was.iter().filter(|(_, symbol)| symbol.is_global).find_map(|(name, symbol)| {
        let (from, to) = (symbol.section, is.get(name)?.section);
        let is_named = NAMED_SECTIONS.contains(&from) || NAMED_SECTIONS.contains(&to);
        (is_named && from != to).then(|| format!("{name} has moved from {from} to {to}"))
    });
    let strayed = first_difference(stock, subject, &["section of data"]);
    let strayed = strayed.map(|(expected, found)| format!("`{found}` in place of `{expected}`"));
    behaviour(stock, subject)
        .or(moved.or(strayed).map(|seen| (Check::Sections, seen)))
        .or(new_line(stock, subject, "register").map(|seen| (Check::Registers, seen)))
}

/// The first difference in what two builds print or access. Any later one may only follow from it.
pub fn behaviour(clang: &Build, subject: &Build) -> Option<(Check, String)> {
    first_difference(clang, subject, &["output", "access"]).map(|(expected, found)| {
        let is_access =
            !found.starts_with("output stops") && [expected, found].iter().any(|it| it.starts_with("access"));
        (if is_access { Check::Accesses } else { Check::Output }, format!("`{found}` in place of `{expected}`"))
    })
}

fn lines<'a>(build: &'a Build, words: &[&str]) -> impl Iterator<Item = &'a str> {
    build.log.lines().filter(|line| words.iter().any(|word| line.starts_with(word)))
}

fn first_difference<'a>(clang: &'a Build, subject: &'a Build, words: &[&str]) -> Option<(&'a str, &'a str)> {
    let padded = |build| lines(build, words).chain(["nothing"]);
    padded(clang).zip(padded(subject)).find(|(expected, found)| expected != found)
}

/// Clang has some of these faults too, and a subject need not repeat them.
fn new_line(clang: &Build, subject: &Build, word: &str) -> Option<String> {
    let known: BTreeSet<_> = lines(clang, &[word]).collect();
    lines(subject, &[word]).find(|line| !known.contains(line)).map(|line| format!("`{line}`"))
}

/// A line names the first site that used the address, so one shared call under clang can change all the others.
fn nomerge(clang: &Build, subject: &Build) -> Option<String> {
    new_line(clang, subject, "nomerge").filter(|_| lines(clang, &["nomerge"]).next().is_none())
}

struct Symbol<'a> {
    section: &'a str,
    is_global: bool,
    /// A function's bytes, and those after it in its section.
    code: &'a [u8],
}

/// The functions and objects that an ELF file defines.
fn symbols(elf: &[u8]) -> BTreeMap<&str, Symbol<'_>> {
    let file = object::File::parse(elf).expect("the linker read or wrote this file");
    let mut symbols = BTreeMap::new();
    for symbol in file.symbols().filter(|symbol| matches!(symbol.kind(), SymbolKind::Text | SymbolKind::Data)) {
        let Some(section) = symbol.section_index().and_then(|index| file.section_by_index(index).ok()) else {
            continue;
        };
        let bytes = section.data().ok().filter(|_| symbol.kind() == SymbolKind::Text);
        let code = bytes.and_then(|bytes| bytes.get(symbol.address().checked_sub(section.address())? as usize..));
        let (section, is_global) = (section.name().unwrap_or_default(), symbol.is_global());
        symbols
            .insert(symbol.name().unwrap_or_default(), Symbol { section, is_global, code: code.unwrap_or_default() });
    }
    symbols
}

fn placement(clang: &Build, subject: &Build) -> Option<String> {
    let [expected, found] = [clang, subject].map(|build| {
        let all = symbols(&build.object).into_iter().map(|(name, symbol)| (name, symbol.section));
        all.filter(|(name, section)| NAMED_SECTIONS.contains(section) && !name.starts_with(".L"))
            .collect::<BTreeSet<_>>()
    });
    let left = expected.difference(&found).map(|(name, section)| format!("{name} is no longer in {section}"));
    left.chain(found.difference(&expected).map(|(name, section)| format!("{name} is new in {section}"))).next()
}

fn landing_pads(clang: &Build, subject: &Build) -> Option<String> {
    let has_pad = |symbol: &Symbol| symbol.code.starts_with(&ENDBR64);
    let found = symbols(&subject.object);
    let is_lost =
        |name, symbol: &Symbol| symbol.is_global && has_pad(symbol) && found.get(name).is_some_and(|it| !has_pad(it));
    let lost = symbols(&clang.object).into_iter().find(|(name, symbol)| is_lost(*name, symbol));
    lost.map(|(name, _)| format!("{name} has no landing pad"))
}

fn collection(program: &Program, clang: &Build, subject: &Build) -> Option<String> {
    let has_flag = |flag| program.flags.iter().any(|it| it == flag);
    let has_function =
        |build: &Build| symbols(&build.image).keys().any(|name| name.starts_with("unused") && !name.contains("table"));
    let has_table = |build: &Build| build.image.windows(UNUSED_MARK.len()).any(|it| it == UNUSED_MARK.as_bytes());
    if has_flag("-ffunction-sections") && has_function(subject) && !has_function(clang) {
        return Some("an unused function is kept".into());
    }
    (has_flag("-fdata-sections") && has_table(subject) && !has_table(clang)).then(|| "an unused table is kept".into())
}
