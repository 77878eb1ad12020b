//! Keeps the files that a compile read, so that it can be done again after they are edited or removed.

use std::ffi::OsStr;
use std::path::Path;
use std::time::Duration;

use irgym_process::{Scratch, files};
use irgym_protocol::{Error, Input, Level, Result, Source};

use crate::driver::write_overlay;
use crate::words::{from_text, to_text};
use crate::{Arguments, Compile, Driver, FrontEnd, cc1};

const MAX_FILE_BYTES: u64 = 1 << 30;

/// What `compile` was given, and the files that it read in making `made`.
pub fn take(compile: &Compile, made: &FrontEnd) -> Result<Source> {
    let (directory, name) = (compile.driver.directory, to_text(compile.name));
    // A pipe or a device cannot be read twice.
    let read = made
        .own_files
        .iter()
        .filter(|file| directory.join(file).is_file())
        .map(|file| Ok(Input { name: to_text(file), bytes: files::read(&directory.join(file), MAX_FILE_BYTES)? }));
    Ok(Source {
        directory: directory.into(),
        flags: compile.flags.with_configs(directory).unwrap_or_else(|_| compile.flags.clone()).to_text(),
        level: level_of(made),
        text: compile.text.map(|text| Input { name: name.clone(), bytes: text.into() }),
        files: read.collect::<Result<_>>()?,
        for_speed: None,
        name,
    })
}

/// The level that a module was compiled for, if it is one of ours.
pub fn level_of(made: &FrontEnd) -> Option<Level> {
    let level = format!("O{}", cc1::value(&made.job, "-O")?);
    Level::ALL.into_iter().find(|known| known.to_string() == level)
}

/// Runs the front end on the source as it was kept: at a level, or else at that of its flags.
pub fn front_end(source: &Source, level: Option<Level>, timeout: Duration) -> Result<FrontEnd> {
    let (scratch, name) = (Scratch::new()?, from_text(&source.name));
    let directory = Some(files::home().join(&source.directory)).filter(|directory| directory.is_dir());
    let driver = Driver { directory: directory.as_deref().unwrap_or(scratch.path()), timeout };
    let text = source.text.as_ref().map(|text| &*text.bytes);
    let mut flags = Arguments::divide(source.flags.iter().map(|word| from_text(word)));
    let mut made = || {
        if let Some(level) = level {
            flags = flags.and(Compile { driver, flags: &flags, name: &name, text }.level_flags(level)?);
        }
        flags = flags.and(overlay(&source.files, driver.directory, &scratch)?).and(["-w"]);
        let compile = Compile { driver, flags: &flags, name: &name, text };
        match text.is_some() || driver.directory.join(&name).exists() {
            true => compile.front_end(),
            false => compile.front_end_of_overlaid(),
        }
    };
    made().map_err(|error| error.context(format_args!("cannot compile {}", source.name)))
}

/// The flags under which clang sees each of the files as it was kept. There are none if nothing has changed.
fn overlay(kept: &[Input], directory: &Path, scratch: &Scratch) -> Result<Vec<String>> {
    let is_on_disk = |file: &&Input| {
        files::read(&directory.join(from_text(&file.name)), MAX_FILE_BYTES).is_ok_and(|bytes| bytes == file.bytes)
    };
    let entry = |(index, file): (usize, &Input)| {
        if from_text(&file.name) != OsStr::new(&file.name) {
            return Err(Error::input(format_args!("{} has changed since it was loaded: load it again", file.name)));
        }
        Ok((file.name.clone(), scratch.write(&format!("kept{index}"), &file.bytes)?))
    };
    let roots = kept.iter().filter(|file| !is_on_disk(file)).enumerate().map(entry).collect::<Result<Vec<_>>>()?;
    if roots.is_empty() { Ok(Vec::new()) } else { write_overlay(&roots, scratch) }
}
