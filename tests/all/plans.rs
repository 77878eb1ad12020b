//! Optimising and lowering under a plan, below the worker.

use irgym_llvm::{Job, Machine, Optimiser, Passes, Tuned};
use irgym_protocol::ErrorKind;
use irgym_protocol::choices::{Choice, Choices, Findings, Plan};
use irgym_protocol::compile::Scrutiny;

use crate::findings::module;
use crate::harness::assert_says;

#[test]
fn a_middle_end_choice_whose_anchor_the_pipeline_lacks_is_an_error() {
    let optimiser = Optimiser::like_opt("").unwrap();
    for (choice, anchor) in [("opt-skip:gvn", "`gvn`"), ("early:gvn", "`slot-early`")] {
        let plan = Choices::for_module(vec![Choice::new(choice)]).plan(&Findings::default());
        let error = optimiser.optimise(&mut module(""), Passes::Text("function(sroa)"), &plan).unwrap_err();
        assert_eq!(error.kind, ErrorKind::Input);
        assert_says(&error.message, &[choice, anchor]);
    }
}

#[test]
fn checks_and_prices_change_neither_the_object_nor_the_back_ends_warnings() {
    let ir =
        r#"define void @big(ptr %use) "warn-stack-size"="8" { %a = alloca [99 x i8] call void %use(ptr %a) ret void }"#;
    let (machine, plan, findings) =
        (Machine::like_opt(&module(ir).triple()).unwrap(), Plan::default(), module(ir).findings());
    let plain = machine.lower(module(ir), Job::default()).unwrap();
    assert_says(&plain.warnings.concat(), &["stack frame size", "big"]);
    assert!(plain.prices.is_empty() && plain.side_outputs.is_empty());
    for scrutiny in [Scrutiny::Quick, Scrutiny::Full] {
        let tuned = Some(Tuned { plan: &plan, findings: &findings, scrutiny });
        let lowered = machine.lower(module(ir), Job { tuned, with_prices: true }).unwrap();
        assert_eq!((&lowered.object, &lowered.warnings), (&plain.object, &plain.warnings));
        assert!(matches!(&lowered.prices[..], [(name, price)] if &**name == "big" && price.bytes > 0.0));
    }
}
