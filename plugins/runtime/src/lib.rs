//! How long the user's build and run commands take.

mod samples;

use irgym_plugin::{
    ElementKind, Error, Module, Observer, Options, Result, Setting, Space, TensorKind, Value, ValueKind, log,
};
use samples::{Samples, Statistics};

/// Starting a process varies by about this much, so a smaller difference is no basis for a reward.
const RESOLUTION: f64 = 0.001;

struct Runtime;

impl Observer for Runtime {
    fn spaces() -> Vec<Space> {
        let timed = |space: Space| {
            space
                .with_setting(Setting::new("warmups", 1, "Runs that are checked but not timed"))
                .with_setting(Setting::new("repeats", 5, "Timed runs"))
        };
        let flag = |name, description| {
            Space::new(name, description, ValueKind::Integer).at_most(1.0).with_hint("python", "bool")
        };
        let series = ValueKind::Tensor(TensorKind { element: ElementKind::Float64, shape: vec![None] });
        [
            timed(Space::real_cost("Runtime", "The median seconds that the run command takes", RESOLUTION))
                .with_setting(Setting::new("quiet", false, "Whether to leave out the log line that gives the spread"))
                .with_hint("baseline", "O3")
                .with_hint("needs", "run")
                // The spread of each candidate's times would drown a search's progress.
                .with_hint("search-settings", "quiet=true"),
            timed(Space::new("RuntimeStats", "Runtime with its spread, in seconds", ValueKind::NamedReals))
                .labelled(Statistics::NAMES),
            timed(Space::new("RuntimeSamples", "The seconds of each timed run, in order", series)),
            Space::new("Buildtime", "The seconds that the build takes, lowering included", ValueKind::Real),
            flag("IsBuildable", "1 if the program has a build and it succeeds"),
            flag("IsRunnable", "1 if the program builds, and its run command exits with status 0"),
        ]
        .map(|space| space.at_least(0.0).not_deterministic())
        .into()
    }

    fn observe(module: &Module, space: &str, options: &Options) -> Result<Value> {
        Ok(match space {
            "Runtime" => {
                let statistics = Samples::take(module, options)?.statistics();
                if !options.get::<bool>("quiet")? {
                    log::info(&statistics.to_string());
                }
                Value::Real(statistics.median)
            }
            "RuntimeStats" => Value::NamedReals(Samples::take(module, options)?.statistics().named()),
            "RuntimeSamples" => Samples::take(module, options)?.seconds.into(),
            "Buildtime" => Value::Real(module.build()?.seconds()),
            "IsBuildable" => {
                attempt(module.has_build_command() || module.has_run_command(), || module.build().map(|_| true))?
            }
            "IsRunnable" => attempt(module.has_run_command(), || Ok(module.build()?.run()?.status == 0))?,
            _ => return Err(Error::unknown_space(space)),
        })
    }
}

/// A command that is missing or fails is the answer no. One that was not granted gives no answer.
fn attempt(has_command: bool, succeeds: impl FnOnce() -> Result<bool>) -> Result<Value> {
    match if has_command { succeeds() } else { Ok(false) } {
        Ok(answer) => Ok(Value::Integer(answer.into())),
        Err(Error::Failed(_)) => Ok(Value::Integer(0)),
        Err(error) => Err(error),
    }
}

irgym_plugin::export!(Runtime);
