//! Hands the inliner's questions to the supervisor, one for each call.
//!
//! Passes cannot be paused, so the worker replies from inside the inliner, and waits there. If the next call asks for
//! the question that follows, the inliner goes on. Any other call lets it finish, and a later one starts it again.

use irgym_protocol::ask::{NthCall, Reply, Request};
use irgym_protocol::{Call, CallSite, Event, Result, StateId};

use crate::state::State;
use crate::{link, watchdog};

/// Answers this request and those that go on from it. What they release is added to `released`.
pub fn hold(state: &State, mut asked: NthCall, released: &mut Vec<StateId>) -> Result<()> {
    let action = asked.action.clone();
    let applied = state.fork()?.apply_asking(&action, |nth, question| {
        if nth == asked.nth {
            let features = question.site.features().unwrap_or_default();
            let site = CallSite { caller: question.caller, callee: question.callee, stock: question.stock, features };
            link::send(&Event::Reply(Ok(Reply::NthCall(Some(site)))));
            match watchdog::outside_llvm("the optimiser", || watchdog::while_idle(link::next_call)) {
                Some(Call { request: Request::NthCall(next), release, .. }) if follows(&asked, &next) => {
                    released.extend(release);
                    asked = next;
                }
                // No later question has the number that was asked for, so the inliner runs to its end.
                Some(other) => link::put_back(other),
                None => watchdog::exit(0),
            }
        }
        question.stock != asked.overruled.binary_search(&nth).is_ok()
    });
    applied.map(drop)
}

fn follows(last: &NthCall, next: &NthCall) -> bool {
    let earlier = next.overruled.strip_suffix(&[last.nth]).unwrap_or(&next.overruled);
    (next.state, &next.action, next.nth, earlier) == (last.state, &last.action, last.nth + 1, &last.overruled[..])
}
