//! The programs that some datasets, folders, compilation databases and single programs amount to.

use std::path::Path;

use irgym_datasets::Dataset;
use irgym_protocol::os_text::{to_path, to_text};
use irgym_protocol::{Error, Result};

use crate::{CompileCommand, ProgramSpec, Task};

type Tasks = Box<dyn Iterator<Item = Task> + Send + Sync>;

/// Programs in a stable order, listed as they are needed.
pub struct Selection {
    tasks: Tasks,
    size: u64,
}

impl Selection {
    /// Each of `spec`'s inputs is a dataset, a folder, a `compile_commands.json` or one program, and gives at most
    /// `limit` programs. Each of those gets the rest of `spec`. Archives are installed here.
    pub fn new(spec: &ProgramSpec, limit: Option<u64>) -> Result<Self> {
        let (mut parts, mut size) = (Vec::new(), 0u64);
        for input in &spec.inputs {
            let (tasks, count) = expand(input, spec)?;
            let unbounded = || Error::usage(format_args!("{input} has no end: give a limit on the number of programs"));
            let count = count.into_iter().chain(limit).min().ok_or_else(unbounded)?;
            if count == 0 && limit != Some(0) {
                return Err(Error::input(format_args!("{input} has no programs"))
                    .note("a program is a .c, .cc, .cpp, .ll or .bc file whose name does not start with a dot"));
            }
            size = size.saturating_add(count);
            parts.push(tasks.take(limit.map_or(usize::MAX, |limit| limit as usize)));
        }
        Ok(Self { tasks: Box::new(parts.into_iter().flatten()), size })
    }

    /// How many programs there were at the start.
    pub fn size(&self) -> u64 {
        self.size
    }
}

impl Iterator for Selection {
    type Item = Task;

    fn next(&mut self) -> Option<Task> {
        self.tasks.next()
    }
}

/// A folder or a database of a project starts at the project's folder, as its programs do.
fn rooted(input: &str, directory: Option<&Path>) -> Option<String> {
    let path = directory?.join(to_path(input));
    let is_named = || Dataset::open(input).is_ok_and(|dataset| !dataset.is_folder());
    (input.ends_with(".json") || path.is_dir() && !is_named()).then(|| to_text(path.as_os_str()))
}

/// The tasks, and their number if it is bounded.
fn expand(input: &str, shared: &ProgramSpec) -> Result<(Tasks, Option<u64>)> {
    let rooted = rooted(input, shared.directory.as_deref());
    let input = rooted.as_deref().unwrap_or(input);
    let mut shared = shared.clone();
    shared.inputs.clear();
    let task = move |name: String, input: String| {
        let mut spec = shared.clone();
        spec.inputs.push(input);
        Task { name, spec: Ok(spec) }
    };

    if let Some(dataset) = Dataset::find(input)? {
        let (size, names) = (dataset.size()?, dataset.names()?);
        let tasks = names.map(move |name| match name {
            Ok(name) if dataset.is_folder() => task(dataset.path_of(&name), dataset.path_of(&name)),
            // Without its scheme, a name such as `linux-v0/main.c` would be taken for a file.
            Ok(name) => task(dataset.path_of(&name), dataset.uri_of(&name)),
            Err(error) => Task { name: dataset.name().into(), spec: Err(error) },
        });
        return Ok((Box::new(tasks), size));
    }
    if input.ends_with(".json") {
        let commands = CompileCommand::read_all(&to_path(input))?;
        let size = commands.len() as u64;
        let tasks = commands.into_iter().map(move |command| {
            let path = to_text(command.directory.join(to_path(&command.file)).as_os_str());
            let mut task = task(path, command.file);
            task.spec = task.spec.and_then(|mut spec| {
                spec.flags.splice(..0, command.flags);
                spec.unknown_compiler = command.unknown_compiler;
                spec.check_target(&command.directory)?;
                spec.directory = Some(command.directory);
                Ok(spec)
            });
            task
        });
        return Ok((Box::new(tasks), Some(size)));
    }
    let path = input.rsplit("://").next().unwrap_or(input).trim_end_matches('/');
    let member = path.split_once('/').and_then(|(dataset, name)| Some((Dataset::open(dataset).ok()?, name)));
    let uri = match member.filter(|(dataset, _)| !dataset.is_folder() && !to_path(input).is_file()) {
        Some((dataset, name)) => dataset.uri_of(name),
        // What has no extension was meant as a dataset or a folder, and this says which is missing.
        None if Path::new(path).extension().is_none() => Dataset::open(input)?.uri(),
        None => input.into(),
    };
    Ok((Box::new([task(input.into(), uri)].into_iter()), Some(1)))
}
