//! Random episodes, after which a program must build and behave as before. `make bench ONLY=audit` shares this.

use std::time::Duration;

use irgym::{Action, ActionSpace, Engine, Env, NamedAction, Outcome, Program, ProgramSpec, State};

use crate::harness::{case, files_in, settings};

const STEPS: usize = 100;

/// A program, and how it behaves with no action taken.
pub struct Subject {
    pub program: Program,
    expected: Outcome,
}

impl Subject {
    pub fn new(engine: &Engine, input: &str, flags: &str) -> irgym::Result<Self> {
        let mut spec = ProgramSpec::new([input]);
        spec.flags = flags.split_whitespace().map(String::from).collect();
        spec.flags.extend(input.ends_with(".cpp").then(|| "-std=c++20".into()));
        spec.commands.run = Some("$BIN".into());
        let program = spec.load()?;
        Ok(Self { expected: State::new(engine, &program).run()?, program })
    }

    /// The programs that are written to break passes. Each checks itself.
    pub fn delicate(engine: &Engine, flags: &str) -> Vec<Self> {
        let inputs = [files_in(&case("audit"), "c"), files_in(&case("audit/cxx"), "cpp")].concat();
        let subjects: Vec<_> = inputs.iter().map(|input| Self::new(engine, input, flags).unwrap()).collect();
        subjects.iter().for_each(|it| assert_eq!(it.expected.status, 0, "{}", it.program.name()));
        subjects
    }

    /// What is wrong after these actions. A crash of LLVM and a failed link count.
    pub fn fault_after(&self, engine: &Engine, entries: &[&NamedAction]) -> Option<String> {
        let actions: Vec<Action> = entries.iter().map(|entry| entry.action.clone()).collect();
        let mut env = Env::on(engine, self.program.clone()).unwrap();
        match env.step_with(&actions, &[], &[]).and_then(|_| env.state()?.run()) {
            Ok(outcome) if outcome == self.expected => None,
            Ok(outcome) => Some(format!("it behaves otherwise, with the status {}", outcome.status)),
            Err(error) => Some(error.message),
        }
    }

    /// Takes a random episode. If that breaks the program, it says how, and names the actions that it takes to.
    pub fn audit(&self, engine: &Engine, space: &ActionSpace, seed: u64) -> Result<(), String> {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut entries: Vec<_> = (0..STEPS).map(|_| random.choice(space.entries()).unwrap()).collect();
        // Most passes find little to do until variables are in registers.
        if random.bool() {
            entries[0] = space.get(space.position("-sroa").unwrap()).unwrap();
        }
        let Some(mut fault) = self.fault_after(engine, &entries) else { return Ok(()) };
        for length in [32, 8, 2, 1] {
            for start in (0..entries.len()).step_by(length).rev() {
                let fewer = [&entries[..start], &entries[entries.len().min(start + length)..]].concat();
                if let Some(still) = self.fault_after(engine, &fewer) {
                    (entries, fault) = (fewer, still);
                }
            }
        }
        let flags: Vec<_> = entries.iter().map(|entry| &*entry.flag).collect();
        Err(format!(
            "seed {seed}: {} {:?} after {}: {fault}",
            self.program.name(),
            self.program.flags(),
            flags.join(" ")
        ))
    }
}

/// A broken program may never end.
pub fn engine(seconds: u64) -> Engine {
    let mut settings = settings();
    settings.timeout = Duration::from_secs(seconds);
    Engine::new(settings).unwrap()
}
