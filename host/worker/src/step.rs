//! Takes a step's actions, under their guards and any advisor.

use irgym_llvm::advice::{Question, consulting};
use irgym_llvm::analyses::Remarks;
use irgym_protocol::{Action, Amendments, Effect, Error, Result};

use crate::counsel::Counsel;
use crate::state::State;
use crate::{printing, watchdog};

impl State {
    pub fn apply(&mut self, actions: &[Action], mut counsel: Option<Counsel>) -> Result<(Effect, Amendments)> {
        let (mut effect, mut amendments) = (Effect::Nothing, Amendments::default());
        let mut printed = String::new();
        for (place, action) in actions.iter().enumerate() {
            let mut take = || self.take(action, place, counsel.as_mut(), &mut amendments);
            effect = effect.max(if action.prints() { printing::noting(&mut printed, take) } else { take() }?);
        }
        Ok((effect, Amendments { printed, ..amendments }))
    }

    fn take(
        &mut self,
        action: &Action,
        place: usize,
        counsel: Option<&mut Counsel>,
        amendments: &mut Amendments,
    ) -> Result<Effect> {
        match (action, counsel) {
            (Action::Guarded(passes), _) if self.is_at_risk_from(passes)? => {
                amendments.withheld.push(place);
                Ok(Effect::Nothing)
            }
            (Action::Advised(overruled, action), _) => {
                self.apply_asking(action, |nth, question| question.stock != overruled.binary_search(&nth).is_ok())
            }
            (_, Some(counsel)) if action.is_open_to_advice() => {
                let mut overruled = Vec::new();
                let effect = self.apply_asking(action, |nth, question| {
                    let (stock, answer) = (question.stock, counsel.decide(question));
                    overruled.extend((answer != stock).then_some(nth));
                    answer
                });
                counsel.finish()?;
                if !overruled.is_empty() {
                    amendments.advised.push((place, Action::Advised(overruled.into(), action.clone().into())));
                }
                effect
            }
            _ => self.apply_one(action),
        }
    }

    /// A copy after these actions, which has their remarks.
    pub fn reviewed(&self, actions: &[Action]) -> Result<Self> {
        actions.iter().try_for_each(|action| self.check_own_passes(action.unadvised(), "remarks"))?;
        let mut copy = self.fork()?;
        let (remarks, applied) = Remarks::of(|| copy.apply(actions, None));
        copy.remarks = Some(remarks);
        applied.map(|_| copy)
    }

    fn is_at_risk_from(&self, passes: &str) -> Result<bool> {
        let module = self.module()?;
        watchdog::in_llvm("an action's guard", || module.is_at_risk_from(passes))
    }

    /// `decide` gets the inliner's questions, with their numbers.
    pub fn apply_asking(&mut self, action: &Action, mut decide: impl FnMut(u32, Question) -> bool) -> Result<Effect> {
        self.check_own_passes(action, "advice")?;
        let mut numbers = 0..;
        consulting(&mut |question| decide(numbers.next().unwrap_or(u32::MAX), question), || self.apply_one(action))
    }

    /// Fails if the action's passes run in clang, where nobody can listen.
    fn check_own_passes(&self, action: &Action, wanted: &str) -> Result<()> {
        if matches!(action, Action::Clang(_) | Action::Baseline(_)) && self.program.lowering()?.codegen().is_none() {
            let why =
                format_args!("one of the program's flags makes clang itself run {action}, so there can be no {wanted}");
            return Err(Error::input(why));
        }
        Ok(())
    }
}
