//! Checks a state against the unoptimised program: its symbols, its build and its run.

use std::fmt;

use irgym_protocol::{Commands, Error, ErrorKind, Format, Notice, Outcome, Result, ask};
use irgym_toolchain::compare::Behaviour;

use crate::interface::Change;
use crate::{Env, State};

/// What a check found. It prints as a sentence that says whether the program ran.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Validation {
    /// Whether the state was built and run. It is false without a run command, and if the state does not build.
    pub ran: bool,
    /// Each way in which the state is wrong.
    pub problems: Vec<String>,
}

impl Validation {
    /// Whether nothing is wrong as far as could be checked. It is true of a library too, which nothing can run.
    pub fn is_ok(&self) -> bool {
        self.problems.is_empty()
    }

    /// Whether the program ran, and nothing is wrong.
    pub fn ran_ok(&self) -> bool {
        self.ran && self.is_ok()
    }

    /// Records a failure that the state is to blame for, and passes on any other.
    pub(crate) fn attempt<T>(&mut self, result: Result<T>) -> Result<Option<T>> {
        match result {
            Err(error) if is_of_state(&error) => {
                self.problems.push(error.message);
                Ok(None)
            }
            other => other.map(Some),
        }
    }
}

impl fmt::Display for Validation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.is_ok(), self.ran) {
            (true, true) => f.write_str("ran, and did what the unoptimised program does"),
            (true, false) => f.write_str("NOT RUN, as there is no run command: the other checks found nothing"),
            (false, _) => write!(f, "failed: {}", self.problems.join("\n")),
        }
    }
}

impl State {
    /// Builds the module, and runs the program's run command once. Death by a signal is an error.
    pub fn run(&mut self) -> Result<Outcome> {
        self.request(|state| ask::Run { state })
    }

    /// Verifies the IR, and compares the module with the start module: its symbols, and as far as the program has
    /// commands, whether it builds, its exit status and its standard output.
    ///
    /// It is an error, not a problem, if there is nothing to compare with: if the start module itself fails or gives
    /// different output each time, or the run command does not start it.
    pub fn validate(&mut self) -> Result<Validation> {
        // A whole program that has been linked and run has no other file to serve.
        self.check(self.program().commands().clone(), |ran, change| !(ran && change.starts_with_main()))
    }

    /// As [`State::validate`], for a result that is compared with clang's object, and so must keep each of its exports.
    /// A program whose start cannot be built or run has its symbols checked.
    pub(crate) fn validate_as_rival(&mut self) -> Result<Validation> {
        match self.check(self.program().commands().clone(), |_, _| true) {
            Err(error) if is_of_state(&error) => {
                self.engine().notify(Notice::Warning(error.message));
                self.check(Commands::default(), |_, _| true)
            }
            checked => checked,
        }
    }

    /// `owes_exports` is told whether the state ran.
    fn check(&mut self, commands: Commands, owes_exports: fn(bool, &Change) -> bool) -> Result<Validation> {
        let mut validation = Validation::default();
        if validation.attempt(self.export(Format::Bitcode))?.is_none() {
            return Ok(validation);
        }
        let mut start = State::new(self.engine(), self.program());
        let interface = |state| ask::Interface { state };
        let change = Change { start: &start.request(interface)?, state: &self.request(interface)? };
        match (commands.build, commands.run) {
            (_, Some(_)) => self.compare_runs(&mut start, &mut validation)?,
            (Some(_), None) => {
                if validation.attempt(self.build())?.is_none() {
                    start.build().map_err(|error| self.no_reference(error))?;
                }
            }
            (None, None) => validation.problems.extend(change.unmet(self.program().flags())),
        }
        if owes_exports(validation.ran, &change) {
            validation.problems.extend(change.lost().into_iter().chain(change.altered()));
        }
        Ok(validation)
    }

    fn compare_runs(&mut self, start: &mut State, validation: &mut Validation) -> Result<()> {
        let reference = start.request(|state| ask::RunReference { state });
        let expected = Behaviour::from(reference.map_err(|error| self.no_reference(error))?);
        validation.ran = validation.attempt(self.build())?.is_some();
        if !validation.ran {
            return Ok(());
        }
        let Some(actual) = validation.attempt(self.run())? else { return Ok(()) };
        let differences = expected.differences(actual.into());
        if !differences.is_empty() {
            let agreed = start.run().and_then(|again| expected.agreed_with(again.into(), "it"));
            agreed.map_err(|error| self.no_reference(error))?;
        }
        validation.problems.extend(differences.iter().map(|it| it.against("the unoptimised program")));
        Ok(())
    }

    fn build(&mut self) -> Result<()> {
        self.request(|state| ask::Build { state })
    }

    fn no_reference(&self, error: Error) -> Error {
        error.context(format_args!("cannot validate against the unoptimised {}", self.program().name()))
    }
}

impl Env {
    /// [`State::validate`] for the current state.
    pub fn validate(&mut self) -> Result<Validation> {
        self.state()?.validate()
    }
}

pub(crate) fn is_of_state(error: &Error) -> bool {
    !matches!(error.kind, ErrorKind::Interrupted | ErrorKind::System | ErrorKind::Memory)
}
