//! Which of the sources that were given can be tuned, so that a build gets the gain that `tune` reports.

use std::collections::{BTreeSet, HashSet};

use irgym::in_parallel;
use irgym_protocol::compile::Bytes;
use irgym_protocol::{Error, Level, Notice, Result};
use irgym_toolchain::Driver;
use irgym_toolchain::gcc::{self, OrUnfit, Original, Unfit};

use crate::options::Options;
use crate::source::Source;

const UNDER_LTO: &str = "with -flto the linker generates the code, and would use no object that is tuned file by file: \
    leave -flto out, or record the build with `irgym cc --record` and tune that";

/// Each source that is left out gets a warning. It is an error if all are.
pub(crate) fn tunable(sources: &[Source], options: &Options) -> Result<Vec<Source>> {
    let warn = |text: String| (options.notify)(&Notice::Warning(text));
    let (mut sources, mut seen) = (sources.to_vec(), HashSet::new());
    let commands = options.commands();
    if options.whole_program || commands.build.is_some() || commands.run.is_some() {
        // One link cannot have both.
        sources.retain(|source| {
            let is_first = seen.insert(source.identity());
            if !is_first {
                warn(format!("{} is listed more than once, and only the first counts", source.input));
            }
            is_first
        });
    }
    if options.whole_program && sources.iter().any(|source| source.flags.uses_lto()) {
        warn("`irgym cc` uses no recipe under -flto, so build without it or link program.o".into());
    }

    let verdicts = in_parallel(options.jobs, &sources, |source| against_gcc(source, options));
    let (mut kept, mut reasons, mut unasked) = (Vec::new(), Vec::new(), BTreeSet::new());
    for (source, verdict) in sources.into_iter().zip(verdicts) {
        match verdict? {
            _ if source.is_for_lto(options) => reasons.push(format!("{} is not tuned, as {UNDER_LTO}", source.input)),
            Ok(source) => kept.push(source),
            Err(unfit @ Unfit::Unasked(_)) => {
                unasked.insert(unfit.to_string());
                kept.push(source);
            }
            Err(unfit) => reasons.push(format!("{} stays as GCC compiles it: {unfit}", source.input)),
        }
    }
    for why in unasked {
        warn(format!("{why}\n  so its name must give the ABI, and the baseline is clang's"));
    }
    if kept.is_empty() {
        return Err(Error::input("there is nothing to tune").note(reasons.join("\n")));
    }
    reasons.into_iter().for_each(warn);
    Ok(kept)
}

/// A GCC's source, as `irgym cc` will compile it and with GCC's object for a baseline. It makes the same checks.
fn against_gcc(source: &Source, options: &Options) -> OrUnfit<Source> {
    let Some((compiler, flags)) = source.gcc.as_ref().filter(|_| !source.is_for_lto(options)) else {
        return Ok(Ok(source.clone()));
    };
    let (name, timeout) = (source.file_name(), options.settings().timeout);
    let original = Original { compiler, flags, name: &name, driver: Driver { directory: &source.directory, timeout } };
    let source = match original.vet()? {
        Ok(translation) => Source { flags: translation.flags_for_any_link(), ..source.clone() },
        Err(unfit) => return Ok(Err(unfit)),
    };
    if options.whole_program || options.stock {
        return Ok(Ok(source));
    }
    let clangs = source.at_level(Level::Oz, timeout)?.clang_object(timeout)?.unwrap_or_default();
    let own = original.object()?.and_then(|own| gcc::check_needs(&own, &clangs).map(|()| own));
    Ok(own.map(|own| Source { own_object: Some(Bytes::new(own.into())), ..source }))
}

impl Source {
    fn is_for_lto(&self, options: &Options) -> bool {
        self.flags.uses_lto() && !options.whole_program
    }
}
