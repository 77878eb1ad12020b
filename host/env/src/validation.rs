//! Checks a state by building it and running it beside the unoptimised program.

use irgym_protocol::{Error, ErrorKind, Format, Outcome, Result, ask};
use irgym_toolchain::compare::Behaviour;

use crate::{Env, State};

/// What a check found.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Validation {
    /// Whether the program was built and run. Without a run command only the IR and the rewards can be checked.
    pub ran: bool,
    /// Each way in which the state is wrong.
    pub problems: Vec<String>,
}

impl Validation {
    pub fn is_ok(&self) -> bool {
        self.problems.is_empty()
    }

    /// Records a failure that the state is to blame for, and passes on any other.
    pub(crate) fn attempt<T>(&mut self, result: Result<T>) -> Result<Option<T>> {
        match result {
            Err(error) if !matches!(error.kind, ErrorKind::Interrupted | ErrorKind::System) => {
                self.problems.push(error.message);
                Ok(None)
            }
            other => other.map(Some),
        }
    }
}

impl State {
    /// Builds the module, and runs the program's run command once. Death by a signal is an error.
    pub fn run(&mut self) -> Result<Outcome> {
        self.request(|state| ask::Run { state })
    }

    /// Verifies the IR, and compares the exit status and standard output with those of the start module.
    ///
    /// It is an error, not a problem, if the start module itself fails or gives different output each time.
    pub fn validate(&mut self) -> Result<Validation> {
        let mut validation = Validation::default();
        if validation.attempt(self.export(Format::Bitcode))?.is_none() || self.program().commands().run.is_none() {
            return Ok(validation);
        }
        let name = self.program().name().to_owned();
        let no_reference = |error: Error| error.context(format_args!("cannot validate against the unoptimised {name}"));
        let mut start = State::new(self.engine(), self.program());
        let expected = Behaviour::from(start.run().map_err(no_reference)?);
        validation.ran = true;
        let Some(actual) = validation.attempt(self.run())? else { return Ok(validation) };
        let differences = expected.differences(actual.into());
        if !differences.is_empty() {
            start.run().and_then(|again| expected.agreed_with(again.into(), "it")).map_err(no_reference)?;
        }
        validation.problems.extend(differences.iter().map(|it| it.against("the unoptimised program")));
        Ok(validation)
    }
}

impl Env {
    /// [`State::validate`] for the current state.
    pub fn validate(&mut self) -> Result<Validation> {
        self.state()?.validate()
    }
}
