//! A pass is skipped for a function that lacks what it acts on. Stock `opt` skips nothing, and must agree.

use irgym::{Action, Env};

use crate::harness::{THUMB, X86, case, program, settings};
use crate::stock::{assert_opt_agrees, deterministic_actions};

const SKIPPED_BY_FUNCTION: [&str; 9] = [
    "function(mem2reg)",
    "function(sroa)",
    "function(consthoist)",
    "function(div-rem-pairs)",
    "function(float2int)",
    "function(lower-atomic)",
    "function(lower-switch)",
    "function(mergeicmps)",
    "function(lcssa)",
];

fn is_for_loops(action: &Action) -> bool {
    ["loop", "irce"].iter().any(|word| action.to_string().contains(word))
}

#[test]
fn a_pass_acts_on_the_functions_that_have_its_construct_as_under_stock_opt() {
    let mut actions: Vec<_> = deterministic_actions().into_iter().filter(is_for_loops).collect();
    actions.extend(SKIPPED_BY_FUNCTION.into_iter().chain(["called-value-propagation"]).map(Action::from));
    let mut acted = Vec::new();
    for target in [X86, THUMB] {
        let mut env = Env::new(program(&case("episodes/mixed.c"), &[target, &["-O2"]].concat()), settings()).unwrap();
        for preparation in ["no-op-module", "sroa", "early-cse,simplifycfg<no-speculate-blocks>,loop(loop-rotate)"] {
            env.step(preparation).unwrap();
            for action in &actions {
                let mut fork = env.fork().unwrap();
                acted.extend(fork.step(action).unwrap().then(|| action.to_string()));
                assert_opt_agrees(&mut fork);
            }
        }
    }
    let idle: Vec<_> = SKIPPED_BY_FUNCTION.iter().filter(|pass| !acted.iter().any(|it| it == *pass)).collect();
    assert!(idle.is_empty(), "{idle:?} found nothing to do");
}
