//! Damaged forms of all that irgym parses itself. Each must be refused or understood, and never panic or crash.
//!
//! The seed is fixed. `IRGYM_FUZZ=100` runs 100 times as many cases, from another seed.

use std::sync::Arc;
use std::time::Duration;

use irgym::{Action, Engine, Env, ErrorKind, Format, SavedState, allowed_action, split};
use irgym_process::text;
use irgym_protocol::ask::{self, Reply, Request};
use irgym_protocol::{Call, Effect, Error, Event, Limits, Value, frame};
use irgym_toolchain::Template;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::harness::{Folder, case, env, listening_settings, program, settings};

fn check<S: Strategy>(cases: u32, strategy: S, test: impl Fn(S::Value)) {
    let scale: u32 = std::env::var("IRGYM_FUZZ").map_or(1, |scale| scale.parse().unwrap());
    let (cases, rng_seed) = (cases * scale, RngSeed::Fixed(scale.into()));
    let config = Config { cases, rng_seed, failure_persistence: None, max_shrink_iters: 200, ..Config::default() };
    let outcome = TestRunner::new(config).run(&strategy, |input| {
        test(input);
        Ok(())
    });
    outcome.unwrap();
}

/// Text made of these fragments, with some other characters between them.
fn soup(fragments: &'static [&'static str]) -> impl Strategy<Value = String> {
    let fragment =
        prop_oneof![9 => select(fragments).prop_map(String::from), 1 => any::<char>().prop_map(String::from)];
    prop::collection::vec(fragment, 0..12).prop_map(|fragments| fragments.concat())
}

/// The sample with a few bytes replaced, dropped or added.
fn damaged_bytes(sample: Vec<u8>) -> impl Strategy<Value = Vec<u8>> {
    let edit = (any::<Index>(), 0..3usize, prop::collection::vec(any::<u8>(), 0..3));
    prop::collection::vec(edit, 1..4).prop_map(move |edits| {
        edits.into_iter().fold(sample.clone(), |mut bytes, (at, dropped, added)| {
            let at = at.index(bytes.len() + 1);
            bytes.splice(at..bytes.len().min(at + dropped), added);
            bytes
        })
    })
}

/// The sample with a few of its strings and numbers replaced, so that it gets past the syntax check.
fn damaged_values(sample: &str, numbers: &'static [&'static str]) -> impl Strategy<Value = String> + use<> {
    const STRINGS: &[&str] = &["", "\u{e9}", "-", "a b", "../a", "main", "Oz", "O0", "function(", "InstCount"];
    let mut tokens: Vec<String> = Vec::new();
    for (index, part) in sample.split('"').enumerate() {
        if index % 2 == 1 {
            tokens.push(format!("\"{part}\""));
        } else {
            let runs = part.as_bytes().chunk_by(|a, b| a.is_ascii_alphanumeric() == b.is_ascii_alphanumeric());
            tokens.extend(runs.map(|run| String::from_utf8_lossy(run).into_owned()));
        }
    }
    let is_value = |token: &str| token.starts_with(|c: char| c == '"' || c.is_ascii_digit());
    let values: Vec<_> = (0..tokens.len()).filter(|&index| is_value(&tokens[index])).collect();
    let edit = (select(values.clone()), select(values), any::<Option<Index>>());
    prop::collection::vec(edit, 1..3).prop_map(move |edits| {
        let mut tokens = tokens.clone();
        for (at, other, choice) in edits {
            tokens[at] = match choice {
                None => tokens[other].clone(),
                Some(choice) if tokens[at].starts_with('"') => format!("\"{}\"", choice.get(STRINGS)),
                Some(choice) => choice.get(numbers).to_string(),
            };
        }
        tokens.concat()
    })
}

const JSON_NUMBERS: &[&str] = &["0", "2", "-1", "1e308", "18446744073709551615", "null", "[]"];

#[test]
fn commands() {
    const FRAGMENTS: &[&str] =
        &["sh -c ", " ", "'", "\"", "\\", "$", "${", "}", "$OBJ", "${OUT}", "-o", "-oa.o", "--output=", "#", "é", "\n"];
    check(2000, soup(FRAGMENTS), |text| {
        if let Ok(template) = Template::parse("the build command", &text) {
            let template = template.writing_to_out();
            template.all_words();
            template.command(&[("OBJ", vec!["a b.o".into(), "c.o".into()]), ("OUT", vec!["out".into()])]);
            assert!(template.mentions("OUT"));
        }
    });
    check(500, prop::collection::vec(soup(FRAGMENTS), 0..4), |words| {
        assert_eq!(text::shell_split(&text::shell_join(&words)), Some(words));
    });
}

#[test]
fn pipelines() {
    const FRAGMENTS: &[&str] = &[
        "function(",
        "cgscc(",
        "loop(",
        ")",
        ",",
        ",",
        "<",
        ">",
        ";",
        " ",
        "instcombine",
        "sroa",
        "dot-cfg",
        "indvars",
    ];
    let start = std::cell::RefCell::new(env(&case("episodes/sum.ll")));
    check(1000, soup(FRAGMENTS), |text| {
        let action = Action::from(&*text);
        assert_eq!(Action::from(&*action.to_string()), action);
        let mut env = start.borrow_mut().fork().unwrap();
        match env.step(&action) {
            Ok(_) if allowed_action(&text).is_ok() => assert!(!env.pipeline().unwrap().contains("dot-cfg")),
            Ok(_) => {}
            Err(error) => assert_eq!(error.kind, ErrorKind::Usage, "{error}"),
        }
    });
}

#[test]
fn saved_states() {
    let sample = std::fs::read_to_string(case("episodes/state-v1.json")).unwrap();
    let (engine, program) = (Engine::new(listening_settings().0).unwrap(), program(&case("episodes/sum.ll"), &[]));
    let bytes = damaged_bytes(sample.clone().into()).prop_map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    check(1000, prop_oneof![bytes, damaged_values(&sample, JSON_NUMBERS)], |text| {
        let Ok(saved) = SavedState::from_json(&text) else { return };
        assert_eq!(SavedState::from_json(&saved.to_json()).unwrap(), saved);
        match saved.replay(&engine, program.clone()) {
            Ok(mut env) => drop(env.step("dce").unwrap()),
            Err(error) => assert!(matches!(error.kind, ErrorKind::Input | ErrorKind::Usage), "{error:?}"),
        }
    });
}

#[test]
fn piece_metadata() {
    let engine = Engine::new(settings()).unwrap();
    let whole = program(&case("episodes/shapes.cpp"), &[]);
    let splitter = split::Splitter::default().with("strategy", "balanced").with("pieces", 2);
    let pieces = split::programs(&engine, &whole, &splitter).unwrap();
    for index in [0, 1] {
        let text = Env::on(&engine, pieces[index].clone()).unwrap().export(Format::Text).unwrap();
        let text = String::from_utf8(text).unwrap();
        let (code, metadata) = text.split_at(text.find("\n!").unwrap());
        check(300, damaged_values(metadata, &["0", "1", "2", "3", "12", "99", "-1", "4294967295"]), |metadata| {
            let mut pieces = pieces.clone();
            pieces[index] = whole.with_ir("piece.ll", format!("{code}{metadata}"));
            match split::merge(&engine, &pieces) {
                Ok(merged) => drop(Env::on(&engine, merged).unwrap()),
                Err(error) => {
                    assert!(!error.message.contains("crashed") && error.kind == ErrorKind::Input, "{error:?}")
                }
            }
        });
    }
}

#[test]
fn worker_messages() {
    fn framed(message: &impl serde::Serialize) -> Vec<u8> {
        let mut bytes = Vec::new();
        frame::write(&mut bytes, message).unwrap();
        bytes
    }
    let sum = program(&case("episodes/sum.ll"), &[]);
    for request in [
        Request::from(ask::Open { state: 1, program: sum.digest(), data: Some(Arc::clone(sum.data())) }),
        Request::from(ask::Step {
            state: 1,
            branch: Some(2),
            actions: vec!["sroa".into()],
            queries: Vec::new(),
            known: 0,
            advisor: None,
        }),
    ] {
        let call = Call { release: vec![7], timeout: Duration::MAX, limits: Limits::default(), request };
        check(2000, damaged_bytes(framed(&call)), |bytes| {
            if let Ok(call) = frame::read::<Call>(&bytes[..]) {
                assert!(framed(&call).len() <= bytes.len());
            }
        });
    }
    let counts = Value::clone(&env("builtin/crc32").observe("InstCount").unwrap());
    let values = vec![Ok(counts), Ok(Value::Text("é".into())), Err(Error::plugin("it trapped"))];
    check(
        2000,
        damaged_bytes(framed(&Event::Reply(Ok(Reply::Step((
            Effect::Changed,
            irgym_protocol::Amendments { withheld: vec![1], advised: Vec::new(), printed: "text".into() },
            values,
        )))))),
        |bytes| {
            if let Ok(event) = frame::read::<Event>(&bytes[..]) {
                assert!(framed(&event).len() <= bytes.len());
            }
        },
    );
}

#[test]
fn recipes() {
    let (folder, sample) = (Folder::new(), std::fs::read_to_string(case("tune/recipe_v1.json")).unwrap());
    let values = damaged_values(&sample, JSON_NUMBERS).prop_map(String::into_bytes);
    check(1000, prop_oneof![damaged_bytes(sample.clone().into()), values], |bytes| {
        let path = folder.write("recipe.json", bytes);
        if let Err(error) = irgym_tune::Recipe::read(path.as_ref()) {
            assert!(error.message.contains(&path), "{error}");
        }
    });
}
