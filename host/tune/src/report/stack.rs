//! How deep the stack gets before and after, for the summary.

use irgym_protocol::choices::Choices;
use irgym_protocol::compile::Bytes;
use irgym_protocol::{Digest, Error, ErrorKind, Result, Value};
use serde::{Deserialize, Serialize};

use super::outcome::Outcome;
use crate::evaluate::compiler::Compiler;
use crate::evaluate::memo::Memo;
use crate::evaluate::project::{Bests, Project};
use crate::evaluate::unit::Unit;

/// Of an image, or of the deepest object by itself.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct StackChange {
    pub baseline: Depth,
    pub best: Depth,
}

/// What is read of a space whose hint `reports` is `stack`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Depth {
    /// The deepest chain of calls that can be followed.
    pub known_bytes: u64,
    /// Whether no other can be deeper.
    pub bounded: bool,
}

/// Each object is measured once, however often the result is saved.
pub(crate) struct StackGauge<'a> {
    project: &'a Project<'a>,
    known: Memo<Depth>,
}

impl<'a> StackGauge<'a> {
    pub fn new(project: &'a Project<'a>) -> Self {
        Self { project, known: Memo::new(4 * project.units.len()) }
    }

    /// Fills in the outcome's figures, or why there are none.
    pub fn report(&self, bests: &Bests, outcome: &mut Outcome) {
        let change = self.deepest(&vec![None; bests.len()]).and_then(|baseline| {
            let best = self.deepest(bests)?;
            Ok(baseline.zip(best).map(|(baseline, best)| StackChange { baseline, best }))
        });
        match change {
            Ok(change) => outcome.stack = change,
            Err(error) if error.kind == ErrorKind::Interrupted => {}
            Err(error) => outcome.stack_obstacle = error.message.lines().next().map(String::from),
        }
    }

    fn deepest(&self, bests: &Bests) -> Result<Option<Depth>> {
        let Project { cost, units, .. } = self.project;
        let Some(query) = &cost.stack else { return Ok(None) };
        let measure = |unit: &Unit, object: &Bytes| {
            let queries = std::slice::from_ref(query);
            let values = match &unit.image {
                Some(image) => image.observe(object, queries),
                // The user's commands are not run for a summary.
                None if cost.uses_commands => {
                    let program = unit.compiler.program.with_commands(Default::default());
                    Compiler { program, ..unit.compiler.clone() }.observe(&Choices::default(), object, queries)
                }
                None => unit.compiler.observe(&Choices::default(), object, queries),
            };
            let [Value::Json(report)] = &values?[..] else {
                return Err(Error::plugin("the stack's report is not JSON"));
            };
            serde_json::from_str(report).map_err(Error::plugin)
        };
        let pairs = units.iter().zip(self.project.objects(bests));
        let depths = units[0]
            .compiler
            .pool
            .each(pairs, |(unit, object)| self.known.get(&Digest::of(&object), || measure(unit, &object)));
        let deeper = |one: Depth, other: Depth| Depth {
            known_bytes: one.known_bytes.max(other.known_bytes),
            bounded: one.bounded && other.bounded,
        };
        Ok(depths.into_iter().collect::<Result<Vec<_>>>()?.into_iter().reduce(deeper))
    }
}

impl Outcome {
    pub(super) fn stack_remark(&self) -> Option<String> {
        let Some(StackChange { baseline, best }) = self.stack else {
            return self.stack_obstacle.as_ref().map(|why| format!("Stack depth: not known, as {why}."));
        };
        let (before, after) = (baseline.known_bytes, best.known_bytes);
        let figures = format!("{before} to {after} bytes ({:+})", after as i64 - before as i64);
        let scope = if self.files.len() > 1 { " within one file" } else { "" };
        Some(match baseline.bounded && best.bounded {
            true => format!("Stack depth{scope}: {figures}."),
            false => format!(
                "Stack depth{scope}: {figures} on the calls that can be followed. That is no bound: StackReport says why."
            ),
        })
    }
}
