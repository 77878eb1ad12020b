//! A plugin's own cases, in `tests/cases.toml`: a module, a space, and the value that it should have.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use irgym::split::{self, Splitter};
use irgym::{Commands, Engine, Env, Error, ErrorKind, Plugin, PluginKind, ProgramSpec, Result, Settings, State};
use irgym_process::files;
use irgym_script::{Run, Script};
use serde::Deserialize;
use serde_json::Value as Json;

const FILE: &str = "tests/cases.toml";
const VERSION: u32 = 1;
const MAX_BYTES: u64 = 16 << 20;
const TOLERANCE: f64 = 1e-9;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Cases {
    #[serde(rename = "version")]
    _version: u32,
    #[serde(default, rename = "case")]
    all: Vec<Case>,
    #[serde(skip)]
    folder: PathBuf,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    module: String,
    #[serde(default)]
    flags: Vec<String>,
    passes: Option<String>,
    space: Option<String>,
    #[serde(default)]
    options: BTreeMap<String, Json>,
    /// The folder that the plugin may read.
    folder: Option<PathBuf>,
    build: Option<String>,
    run: Option<String>,
    value: Option<Json>,
    /// How far a number may be from the one expected, as a share of it.
    tolerance: Option<f64>,
    /// In place of a value: words that the error must have.
    error: Option<String>,
}

/// What came of one case.
pub struct Verdict {
    pub title: String,
    pub failure: Option<String>,
}

impl Cases {
    /// Those of the plugin in a folder. There must be some.
    pub fn read(plugin: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Header {
            version: u32,
        }
        let path = plugin.join(FILE);
        let text =
            files::read_text(&path, MAX_BYTES).map_err(|error| error.note("each template comes with such a file"))?;
        let wrong =
            |why: &dyn std::fmt::Display| Error::input(format_args!("cannot read {}", path.display())).note(why);
        let Header { version } = toml::from_str(&text).map_err(|cause| wrong(&cause))?;
        if version != VERSION {
            return Err(wrong(&format_args!("it is of version {version}, and this irgym reads version {VERSION}")));
        }
        let cases: Self = toml::from_str(&text).map_err(|cause| wrong(&cause))?;
        match cases.all.iter().position(|case| case.value.is_some() == case.error.is_some()) {
            _ if cases.all.is_empty() => Err(wrong(&"it has no [[case]]")),
            Some(index) => Err(wrong(&format_args!("case {} needs either a value or an error", index + 1))),
            None => Ok(Self { folder: files::current_directory()?.join(path.with_file_name("")), ..cases }),
        }
    }

    /// Runs each on the built plugin. An error is one that no case is to blame for.
    pub fn run<'a>(&'a self, plugin: &'a Plugin, settings: &'a Settings) -> impl Iterator<Item = Result<Verdict>> + 'a {
        self.all.iter().map(move |case| {
            let (outcome, tolerance) =
                (case.value_of(plugin, &self.folder, settings), case.tolerance.unwrap_or(TOLERANCE));
            let outcome = outcome.map(|got| within(case.value.as_ref(), got));
            let failure = match (outcome, &case.value, &case.error) {
                (Err(error), ..) if error.kind == ErrorKind::Interrupted => return Err(error),
                (Err(error), _, Some(words)) if error.message.contains(words) => None,
                (Err(error), ..) => Some(error.message),
                (Ok(got), Some(expected), _) if agrees(expected, &got, tolerance) => None,
                (Ok(got), Some(expected), _) => {
                    Some(format!("expected {expected}\ngot      {:.2000}", got.to_string()))
                }
                (Ok(got), None, _) => Some(format!("expected an error\ngot      {:.2000}", got.to_string())),
            };
            let passes = case.passes.iter().map(|passes| format!("after {passes}"));
            let words: Vec<_> = case.space.iter().chain([&case.module]).cloned().chain(passes).collect();
            Ok(Verdict { title: words.join(" "), failure })
        })
    }
}

impl Case {
    fn value_of(&self, Plugin { source, manifest }: &Plugin, folder: &Path, settings: &Settings) -> Result<Json> {
        let file = source.path.clone().unwrap_or_default();
        let mut settings = settings.clone();
        let text = |value: &Json| value.as_str().map_or_else(|| value.to_string(), String::from);
        let qualified = |key: &String| if key.contains('.') { key.clone() } else { format!("{}.{key}", manifest.name) };
        settings.options.extend(self.options.iter().map(|(key, value)| (qualified(key), text(value))));
        settings.allow_read.extend(self.folder.iter().map(|path| (manifest.name.clone(), folder.join(path))));
        match manifest.kind {
            PluginKind::Advisor => settings.advisor = Some(file.clone()),
            _ => settings.plugins.push(file.clone()),
        }
        let mut spec = ProgramSpec::new([&self.module]);
        (spec.flags, spec.directory) = (self.flags.clone(), Some(folder.into()));
        spec.commands = Commands { build: self.build.clone(), run: self.run.clone() };
        let program = spec.load()?;

        match (manifest.kind, &self.space, &self.passes) {
            (PluginKind::Script, None, None) => {
                let mut run = Run::default();
                run.arguments = self.options.iter().map(|(key, value)| (key.clone(), text(value))).collect();
                Ok(Script::load(file, settings)?.run(&program, &run)?.value.to_json())
            }
            (PluginKind::Splitter, None, None) => {
                let pieces = split::pieces(&mut State::new(&Engine::new(settings)?, &program), &Splitter::default())?;
                Ok(pieces.into_iter().map(|piece| piece.label).collect())
            }
            (PluginKind::Script | PluginKind::Splitter, ..) => {
                Err(Error::input("a case of this kind has no space and no passes"))
            }
            (_, None, _) => Err(Error::input("the case names no space")),
            (_, Some(space), passes) => {
                let mut env = Env::new(program, settings)?;
                passes.iter().try_for_each(|passes| env.step(&**passes).map(drop))?;
                // Another plugin may have a space of the same name.
                let own = format!("{manifest}:{space}");
                let is_own = env.engine().catalog()?.observation(&own).is_ok();
                Ok(env.observe(if is_own { &own } else { space })?.to_json())
            }
        }
    }
}

/// Without the keys that a case does not ask about.
fn within(expected: Option<&Json>, mut got: Json) -> Json {
    if let (Some(Json::Object(expected)), Json::Object(got)) = (expected, &mut got)
        && expected.keys().any(|key| got.contains_key(key))
    {
        got.retain(|key, _| expected.contains_key(key));
    }
    got
}

/// A table that is expected need not name every key.
fn agrees(expected: &Json, got: &Json, tolerance: f64) -> bool {
    match (expected, got) {
        (Json::Object(expected), Json::Object(got)) if !expected.is_empty() => {
            expected.iter().all(|(key, expected)| got.get(key).is_some_and(|got| agrees(expected, got, tolerance)))
        }
        (Json::Array(expected), Json::Array(got)) => {
            expected.len() == got.len()
                && expected.iter().zip(got).all(|(expected, got)| agrees(expected, got, tolerance))
        }
        _ if expected.is_i64() && got.is_i64() && tolerance <= TOLERANCE => expected == got,
        _ => match expected.as_f64().zip(got.as_f64()) {
            Some((expected, got)) => (expected - got).abs() <= tolerance * expected.abs(),
            None => expected == got,
        },
    }
}
