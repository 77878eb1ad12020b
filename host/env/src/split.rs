//! Splits a program into pieces that can be optimised apart, and merges them again.
//!
//! ```no_run
//! use irgym::split::{self, Splitter};
//! use irgym::{Engine, Format, Program, Settings, State};
//!
//! let engine = Engine::new(Settings::default())?;
//! let mut pieces = split::programs(&engine, &Program::open("builtin/crc32")?, &Splitter::default())?;
//! for piece in &mut pieces {
//!     let mut state = State::new(&engine, piece);
//!     state.apply(&["default<Oz>".into()])?;
//!     *piece = piece.with_ir(piece.name(), state.export(Format::Bitcode)?);
//! }
//! let whole = split::merge(&engine, &pieces)?;
//! # Ok::<(), irgym::Error>(())
//! ```

use std::collections::BTreeMap;
use std::sync::Arc;

use irgym_process::files;
pub use irgym_protocol::split::Piece;
use irgym_protocol::split::Planner;
use irgym_protocol::{Commands, Error, ErrorKind, Input, Plugin, PluginKind, Result, Setting, ask};

pub use crate::split_files::{check_folder, file_names, merge_files, piece_files, write};
use crate::{Engine, Program, State};

const DEFAULT_PLUGIN: &str = "split";
const MERGED_NAME: &str = "merged.bc";

/// Which plugin plans the split, and how. The default gives one piece for each function.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Splitter {
    /// `name` or `name@version`. By default the splitter in [`crate::Settings::plugins`], or else `split`.
    pub plugin: Option<String>,
    /// The plugin's settings by their bare names. These override [`crate::Settings::options`].
    pub options: BTreeMap<String, String>,
}

impl Splitter {
    /// Sets an option. Those of `split` are `strategy`, `pieces` and `limit`.
    pub fn with(mut self, name: &str, value: impl ToString) -> Self {
        self.options.insert(name.into(), value.to_string());
        self
    }

    fn planner(&self, engine: &Engine) -> Result<Planner> {
        let Plugin { source, manifest } = &**self.find(engine)?;
        if manifest.kind != PluginKind::Splitter {
            return Err(Error::usage(format_args!("the plugin {manifest} is not a splitter")));
        }
        let mut options = engine.settings().options.clone();
        for (name, value) in &self.options {
            if manifest.settings.iter().all(|setting| setting.name != *name) {
                return Err(Error::usage(format_args!("the plugin {manifest} has no option named {name}")));
            }
            options.insert(format!("{}.{name}", manifest.name), value.clone());
        }
        let options = Setting::values(&manifest.settings, &[&manifest.name], &options);
        Ok(Planner { plugin: source.clone(), options })
    }

    fn find<'a>(&self, engine: &'a Engine) -> Result<&'a Arc<Plugin>> {
        let catalog = engine.catalog()?;
        if let Some(name) = &self.plugin {
            return catalog.plugin(name);
        }
        let here = files::current_directory()?;
        let paths: Vec<_> = engine.settings().plugins.iter().map(|path| Some(here.join(path))).collect();
        let splitters = catalog.all_plugins().filter(|plugin| plugin.manifest.kind == PluginKind::Splitter);
        match splitters.filter(|plugin| paths.contains(&plugin.source.path)).collect::<Vec<_>>()[..] {
            [] => catalog.plugin(DEFAULT_PLUGIN),
            [given] => Ok(given),
            _ => Err(Error::usage("several of the given plugins are splitters: name one, with --splitter")),
        }
    }
}

/// The pieces of a state's module, the globals piece first. The state is left as it is.
pub fn pieces(state: &mut State, splitter: &Splitter) -> Result<Vec<Piece>> {
    let planner = splitter.planner(state.engine())?;
    state.load()?;
    let pieces = state.request(|state| ask::Split { state, planner: planner.clone() });
    pieces.map_err(|error| error.context(format_args!("cannot split {}", state.program().name())))
}

/// The pieces of a program, as programs named by [`file_names`]. Each keeps the flags and commands, for [`merge`].
pub fn programs(engine: &Engine, program: &Program, splitter: &Splitter) -> Result<Vec<Program>> {
    let pieces = pieces(&mut State::new(engine, program), splitter)?;
    Ok(file_names(&pieces).iter().zip(pieces).map(|(name, piece)| program.with_ir(name, piece.bitcode)).collect())
}

/// Merges all the pieces of one split, in any order. The result has the flags and commands of the first that has any.
pub fn merge(engine: &Engine, pieces: &[Program]) -> Result<Program> {
    let only_input = |piece: &Program| match &piece.data().inputs[..] {
        [input] => Ok(input.clone()),
        _ => Err(Error::input(format_args!("{} is several files, and a piece is one", piece.name()))),
    };
    let bitcode = merge_inputs(engine, pieces.iter().map(only_input).collect::<Result<_>>()?)?;
    let is_bare = |piece: &&Program| piece.flags().is_empty() && *piece.commands() == Commands::default();
    Ok(pieces.iter().find(|piece| !is_bare(piece)).unwrap_or(&pieces[0]).with_ir(MERGED_NAME, bitcode))
}

pub(crate) fn merge_inputs(engine: &Engine, pieces: Vec<Arc<Input>>) -> Result<Vec<u8>> {
    if pieces.is_empty() {
        return Err(Error::usage("there are no pieces to merge"));
    }
    let error = match engine.call(ask::Merge { pieces }) {
        Ok(bitcode) => return Ok(bitcode.into_vec()),
        // Damaged bitcode can crash the reader.
        Err(error) if error.kind == ErrorKind::Crash => Error { kind: ErrorKind::Input, ..error },
        Err(error) => error,
    };
    Err(error.context("cannot merge the pieces"))
}
