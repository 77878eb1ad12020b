//! The attributes and pragmas in what a preprocessor has written. Clang ignores some of GCC's, and often in silence.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::Unfit;

/// Both compilers read these alike, or they bear only on GCC's warnings and optimiser.
const ATTRIBUTES: &str = "abi_tag access alias aligned alloc_align alloc_size always_inline artificial assume_aligned \
    cleanup cmse_nonsecure_call cmse_nonsecure_entry cold common const constructor deprecated designated_init \
    destructor error externally_visible fallthrough flatten format format_arg gnu_inline hot init_priority interrupt \
    leaf malloc may_alias mode naked no_icf no_instrument_function no_sanitize no_sanitize_address \
    no_sanitize_thread no_sanitize_undefined no_stack_protector noclone nocommon noinline nonnull nonstring noreturn \
    nothrow packed pcs pure retain returns_nonnull returns_twice section sentinel tls_model transparent_union \
    unavailable unused used vector_size visibility warn_if_not_aligned warn_unused warn_unused_result warning weak \
    weakref";

/// A program is wrong without these, so clang must see as many of each as GCC does.
const VITAL: &str = "aligned cleanup cmse_nonsecure_call cmse_nonsecure_entry constructor destructor interrupt \
    may_alias naked pcs retain section used weak";

const PRAGMAS: &str = "once,pack,weak,message,push_macro,pop_macro,region,endregion,mark,STDC,clang diagnostic,\
    GCC diagnostic,GCC system_header,GCC visibility,GCC poison,GCC warning,GCC push_options,GCC pop_options,\
    GCC unroll,GCC ivdep";

#[derive(Default)]
pub(super) struct Constructs {
    attributes: BTreeMap<String, usize>,
    pragmas: Vec<String>,
    /// Those that a `section` attribute names.
    pub sections: BTreeSet<String>,
}

impl Constructs {
    /// A toolchain's headers are written for both compilers, so those that `is_toolchains` are passed over.
    pub fn of(preprocessed: &str, is_toolchains: impl Fn(&str) -> bool) -> Self {
        let (mut found, mut code, mut is_skipped) = (Self::default(), Vec::new(), false);
        let mut verdicts = HashMap::new();
        for line in preprocessed.lines() {
            if let Some(pragma) = line.trim_start().strip_prefix("#pragma ") {
                found.pragmas.extend((!is_skipped).then(|| pragma.split_whitespace().collect::<Vec<_>>().join(" ")));
            } else if let Some(file) = line.strip_prefix("# ").and_then(|marker| marker.split('"').nth(1)) {
                is_skipped = *verdicts.entry(file).or_insert_with(|| is_toolchains(file));
            } else if !is_skipped {
                code.extend(tokens(line));
            }
        }
        for at in 0..code.len() {
            match &code[at..] {
                ["__attribute__" | "__attribute", "(", "(", list @ ..] => found.add_list(list),
                ["[" | ",", "gnu" | "__gnu__", ":", ":", one @ ..] => found.add(one),
                _ => {}
            }
        }
        found
    }

    /// Whether GCC has seen anything that clang lacks.
    pub fn check(&self) -> Result<(), Unfit> {
        if let Some(name) = self.attributes.keys().find(|name| !ATTRIBUTES.split_whitespace().any(|it| it == *name)) {
            return Err(Unfit::Construct(format!("the attribute {name}")));
        }
        let is_known = |pragma: &str| {
            let mut rests = PRAGMAS.split(',').filter_map(|known| pragma.strip_prefix(known));
            rests.any(|rest| !rest.starts_with(is_in_name))
        };
        let unknown = self.pragmas.iter().find(|pragma| !is_known(pragma));
        unknown.map_or(Ok(()), |pragma| Err(Unfit::Construct(format!("#pragma {pragma:.60}"))))
    }

    /// A header may test `__clang__` or `__GNUC__`, and leave an attribute out.
    pub fn check_seen_by(&self, clang: &Self) -> Result<(), Unfit> {
        let hidden = VITAL.split_whitespace().find(|name| self.attributes.get(*name) > clang.attributes.get(*name));
        hidden.map_or(Ok(()), |name| Err(Unfit::Construct(format!("the attribute {name} for GCC alone"))))
    }

    /// `list` starts after the two parentheses.
    fn add_list(&mut self, list: &[&str]) {
        let mut depth = 0;
        for (at, token) in list.iter().enumerate() {
            match *token {
                "(" => depth += 1,
                ")" if depth == 0 => break,
                ")" => depth -= 1,
                "," => {}
                _ if depth == 0 => self.add(&list[at..]),
                _ => {}
            }
        }
    }

    fn add(&mut self, attribute: &[&str]) {
        let Some(name) = attribute.first().map(|name| name.trim_matches('_')) else { return };
        *self.attributes.entry(name.into()).or_default() += 1;
        if name == "section" {
            let literals = attribute.iter().skip(2).map_while(|token| token.strip_prefix('"')?.strip_suffix('"'));
            self.sections.insert(literals.collect());
        }
    }
}

fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '$')
}

/// Names, numbers, literals with their quotes, and single marks.
fn tokens(mut line: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        line = line.trim_start();
        let first = line.chars().next()?;
        let length = match first {
            '"' | '\'' => {
                let mut is_escaped = false;
                let closes = |character| {
                    let closes = character == first && !is_escaped;
                    is_escaped = character == '\\' && !is_escaped;
                    closes
                };
                line[1..].find(closes).map_or(1, |at| at + 2)
            }
            // A quote within a number parts its digits.
            _ if first.is_ascii_digit() => line.find(|it| !is_in_name(it) && it != '\'').unwrap_or(line.len()),
            _ if is_in_name(first) => line.find(|it| !is_in_name(it)).unwrap_or(line.len()),
            _ => first.len_utf8(),
        };
        let token;
        (token, line) = line.split_at(length);
        Some(token)
    })
}
