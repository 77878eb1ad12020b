//! Pipeline text as a tree.

use irgym::{Level, State};
use irgym_protocol::Pipeline;
use irgym_protocol::choices::{Choice, Choices};

use crate::harness::{assert_says, env};

fn parsed(text: &str) -> Pipeline {
    text.parse().unwrap()
}

#[test]
fn clangs_pipelines_print_as_they_were_read() {
    let mut state: State = env("builtin/crc32").state().unwrap();
    for level in Level::ALL {
        let text = state.clang_pipeline(level).unwrap();
        assert_eq!(parsed(&text).to_string(), text);
    }
    assert_eq!(parsed(" function( a , loop(b<c;d>) ) , e() ").to_string(), "function(a,loop(b<c;d>)),e()");
}

#[test]
fn text_that_is_no_pipeline_is_refused() {
    for text in ["a(", "a)", "a,,b", "a,", "(a)", "a(b)c", &"a(".repeat(100_000)] {
        assert_says(&text.parse::<Pipeline>().unwrap_err().message, &["is no pipeline"]);
    }
}

#[test]
fn added_passes_go_at_their_anchors_and_a_missing_anchor_is_an_error() {
    let choices = Choices::for_module(["after:again", "before:b", "try:t"].map(Choice::new).into());
    let clang = parsed("x(deadargelim),always-inline,deadargelim");
    assert_eq!(
        choices.pipeline(&clang, str::parse).unwrap().to_string(),
        "module(t),module(b),x(deadargelim),function(early),always-inline,function(mid),deadargelim,\
         module(x(deadargelim),always-inline,deadargelim)"
    );
    let error = choices.pipeline(&parsed("always-inline,x(deadargelim)"), str::parse).unwrap_err();
    assert_says(&error.message, &["no `deadargelim`"]);
}
