//! An advisor's decisions, as choices. They name their calls, so they outlast other choices and edits elsewhere.

use std::collections::{HashMap, HashSet};

use irgym_llvm::advice::{Question, consulting};
use irgym_protocol::Result;
use irgym_protocol::choices::{Choice, Choices, Plan};
use irgym_protocol::os_text::byte_of;

use super::Compiler;
use super::stages::Optimised;
use crate::counsel::Counsel;
use crate::link;

impl Compiler {
    /// The choices, with an answer wherever the advisor differs from LLVM.
    pub fn consult(&self, choices: &Choices, mut counsel: Counsel) -> Result<Choices> {
        choices.check()?;
        let (mut advised, findings) = (choices.keeping(|choice| !choice.is_answer()), self.findings()?);
        if let Some(finding) = findings.file.iter().find(|it| !any_answer().handles(std::slice::from_ref(it))) {
            link::warn(format_args!("the advisor is not asked about {}, as {}", self.program.name, finding.reason));
            return Ok(advised);
        }
        let optimised = self.optimised_asking(&self.middle_plan(&advised)?, false, |nth, question| {
            let (caller, callee, stock) = (question.caller.clone(), question.callee.clone(), question.stock);
            let answer = counsel.decide(question);
            if answer != stock {
                advised.functions.entry(caller.into()).or_default().push(Choice::answer(&callee, nth, answer));
            }
            answer
        });
        counsel.finish().and(optimised).map(|_| advised)
    }

    pub(super) fn optimised(&self, plan: &Plan, with_stand_ins: bool) -> Result<Optimised> {
        let rest = plan.without_answers();
        if rest == *plan {
            return self.optimised_by_llvm(plan, with_stand_ins);
        }
        let lists = plan.functions().iter();
        let answers: HashSet<_> = lists.flat_map(|(name, list)| list.iter().map(move |it| (&**name, it))).collect();
        self.optimised_asking(&rest, with_stand_ins, |nth, Question { caller, callee, stock, .. }| {
            stock != answers.contains(&(&*caller, &Choice::answer(&callee, nth, !stock)))
        })
    }

    /// `decide` gets each question that meets the answers' precondition, with its number among those about that pair.
    fn optimised_asking(
        &self,
        plan: &Plan,
        with_stand_ins: bool,
        mut decide: impl FnMut(u32, Question) -> bool,
    ) -> Result<Optimised> {
        let (findings, answer) = (self.findings()?, any_answer());
        let unfit = findings.functions.iter().filter(|(_, found)| !answer.handles(found));
        let unfit: HashSet<&str> = unfit.map(|(name, _)| &**name).collect();
        let is_fit = |name: &str| {
            !name.is_empty() && !name.contains(|c| c == '\0' || byte_of(c).is_some()) && !unfit.contains(name)
        };
        let mut asked: HashMap<(String, String), u32> = HashMap::new();
        let mut ask = |question: Question| {
            if !is_fit(&question.caller) || !is_fit(&question.callee) {
                return question.stock;
            }
            let count = asked.entry((question.caller.clone(), question.callee.clone())).or_default();
            *count += 1;
            decide(*count - 1, question)
        };
        consulting(&mut ask, || self.optimised_by_llvm(plan, with_stand_ins))
    }
}

/// All have one precondition.
fn any_answer() -> Choice {
    Choice::answer("f", 0, true)
}
