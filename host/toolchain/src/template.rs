use std::ffi::OsString;
use std::fmt;
use std::path::Path;

use irgym_process::{Command, text, tools};
use irgym_protocol::{Error, Result};

use crate::Argument;
use crate::words::from_text;

/// What may stand beside a file's name within one word: a shell's syntax, and that of options like `file=a.elf,raw`.
const SEPARATORS: &str = " \t\n;|&()<>'\"`=,";

/// A user's command, split into words as a shell would, with `$NAME` or `${NAME}` still in them.
#[derive(Clone, Debug)]
pub struct Template {
    role: String,
    text: String,
    words: Vec<String>,
    displaced_output: Option<String>,
}

impl Template {
    /// `role` is the subject of error messages, such as `the build command`.
    pub fn parse(role: &str, text: &str) -> Result<Self> {
        let invalid = |why: &str| Error::usage(format_args!("{role} {why}: {text}"));
        let words = text::shell_split(text).ok_or_else(|| invalid("has a quote that is never closed"))?;
        if words.is_empty() {
            return Err(Error::usage(format_args!("{role} is empty")));
        }
        if text.contains('\0') {
            return Err(invalid("has a NUL character"));
        }
        Ok(Self { role: role.into(), text: text.into(), words, displaced_output: None })
    }

    /// The words, with the script of `sh -c` split into words too.
    pub fn all_words(&self) -> Vec<String> {
        let script = |index: usize| self.is_shell_script(index).then(|| text::shell_split(&self.words[index]))?;
        (0..self.words.len())
            .flat_map(|index| script(index).unwrap_or_else(|| vec![self.words[index].clone()]))
            .collect()
    }

    /// Whether any word uses the variable.
    pub fn mentions(&self, name: &str) -> bool {
        self.words.iter().any(|word| word.match_indices('$').any(|(at, _)| name_at(&word[at..]).0 == name))
    }

    /// Makes the command write to `$OUT`, if it doesn't say so itself: in place of its own `-o`, or with one added.
    pub fn writing_to_out(mut self) -> Self {
        if self.mentions("OUT") {
            return self;
        }
        let mut given = self.words.split_off(1).into_iter().map(Into::into);
        while let Some(argument) = Argument::take(&mut given) {
            let mut words: Vec<String> = argument.words().iter().map(|word| word.to_string_lossy().into()).collect();
            let is_cut_short = !argument.is_complete();
            let mut displaced = argument.output().map(|output| output.to_string_lossy().into_owned());
            match (&mut words[..], &displaced) {
                ([_, output], Some(_)) => *output = "$OUT".into(),
                // The program need not be clang, and another's `-opt-level` is no output.
                ([joined], Some(output)) if joined.starts_with("--") || looks_like_file(output) => {
                    joined.replace_range(joined.len() - output.len().., "$OUT");
                }
                // So too, its `-b` or `-e` may take no word, and be followed by the output.
                ([_, last], None) if *last == "-o" && !argument.is("-X* -mllvm") && given.len() > 0 => {
                    displaced = given.next().map(|output: OsString| output.to_string_lossy().into_owned());
                    words.push("$OUT".into());
                }
                ([only], None) if is_cut_short && *only == "-o" => words.push("$OUT".into()),
                _ => {
                    self.words.extend(words);
                    continue;
                }
            }
            self.words.extend(words);
            self.displaced_output = displaced;
        }
        if !self.mentions("OUT") {
            self.words.extend(["-o".into(), "$OUT".into()]);
            self.displaced_output = Some("a.out".into());
        }
        self
    }

    /// The file that the command as typed would write, if [`Template::writing_to_out`] has changed that.
    pub(crate) fn displaced_output(&self) -> Option<&str> {
        self.displaced_output.as_deref()
    }

    /// Makes a command that does not name `$BIN` use that in place of a file, whose path starts at `directory`.
    pub(crate) fn running_bin_for(mut self, file: &str, directory: &Path) -> Self {
        let is_file = |name: &str| directory.join(name) == directory.join(file);
        // A bare name may be an argument that only looks the same, or a program on `$PATH` such as `test`.
        let as_path = |name: &str| name.contains('/') && is_file(name);
        let as_name = |name: &str| is_file(name) && tools::on_path(name).is_none();
        for names_it in [&as_path as &dyn Fn(&str) -> bool, &as_name] {
            if !self.mentions("BIN") {
                self.words.iter_mut().for_each(|word| *word = with_bin(word, names_it));
            }
        }
        self
    }

    /// Whether the program that it starts is the variable itself.
    pub(crate) fn starts(&self, name: &str) -> bool {
        name_at(&self.words[0]) == (name, "")
    }

    /// Fills in the variables, and sets them in the environment too. Other `$` text stays as it is.
    ///
    /// A variable with several values becomes several words where it is a word by itself, and is joined by spaces
    /// elsewhere. In the script of `sh -c`, a value that would become shell syntax is left for that shell to expand.
    pub fn command(&self, variables: &[(&str, Vec<String>)]) -> Command {
        let values = |name: &str| variables.iter().find(|(known, _)| *known == name).map(|(_, values)| values);
        let mut words = Vec::new();
        for (index, word) in self.words.iter().enumerate() {
            if self.is_shell_script(index) {
                let plain = |values: &&Vec<String>| values.iter().all(|value| text::shell_join([value]) == **value);
                words.push(substitute(word, |name| values(name).filter(plain).map(|values| values.join(" "))));
            } else if let (name, "") = name_at(word)
                && let Some(values) = values(name)
            {
                words.extend(values.iter().cloned());
            } else {
                words.push(substitute(word, |name| values(name).map(|values| values.join(" "))));
            }
        }
        let words: Vec<_> = words.iter().map(|word| from_text(word)).collect();
        let command = Command::new(&self.role, &words).shown_as(&self.text);
        variables.iter().fold(command, |command, (name, values)| command.variable(name, values.join(" ")))
    }

    fn is_shell_script(&self, index: usize) -> bool {
        let is_shell = |word: &String| matches!(word.rsplit('/').next(), Some("sh" | "bash" | "dash" | "zsh"));
        let is_script_flag = |word: &String| word.starts_with('-') && !word.starts_with("--") && word.ends_with('c');
        index >= 2 && is_shell(&self.words[index - 2]) && is_script_flag(&self.words[index - 1])
    }
}

/// As it was typed.
impl fmt::Display for Template {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}

fn with_bin(word: &str, names_it: &dyn Fn(&str) -> bool) -> String {
    let is_separator = |c| SEPARATORS.contains(c);
    let part = |part: &str| match part.split_at(part.trim_end_matches(is_separator).len()) {
        (name, separator) if names_it(name) => format!("${{BIN}}{separator}"),
        _ => part.into(),
    };
    if names_it(word) { "$BIN".into() } else { word.split_inclusive(is_separator).map(part).collect() }
}

fn looks_like_file(text: &str) -> bool {
    text.contains(['.', '/']) && !text.contains('=')
}

/// The variable that `text` starts with, and what follows it. The name is empty if there is none.
fn name_at(text: &str) -> (&str, &str) {
    let Some(rest) = text.strip_prefix('$') else { return ("", text) };
    match rest.strip_prefix('{').and_then(|braced| braced.split_once('}')) {
        Some(parts) => parts,
        None => rest.split_at(rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(rest.len())),
    }
}

fn substitute(mut word: &str, value: impl Fn(&str) -> Option<String>) -> String {
    let mut result = String::new();
    while let Some(at) = word.find('$') {
        result.push_str(&word[..at]);
        let (name, rest) = name_at(&word[at..]);
        let (text, rest) = value(name).map_or(("$".into(), &word[at + 1..]), |value| (value, rest));
        result.push_str(&text);
        word = rest;
    }
    result + word
}
