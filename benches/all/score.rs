//! `score` beside a loop of `reset` and one step of several actions, for 200 lists on 10 programs.

use std::num::NonZero;
use std::sync::Arc;

use fastrand::Rng;
use irgym::{Action, ActionSpace, Engine, Env, ProgramSpec, Selection, Value, in_parallel};

use crate::harness::{program, settings};
use crate::ratio::{Target, report_times, time};

const PROGRAMS: [&str; 10] =
    ["avl", "base64", "calculator", "chess", "dijkstra", "huffman", "json", "lisp", "regex", "sha256"];
const LISTS: usize = 200;
const LENGTH: usize = 20;

type Values = Vec<Vec<Option<Arc<Value>>>>;

pub fn run() {
    let space = ActionSpace::default();
    // The two sides must agree, and LLVM runs `-newgvn` differently each time.
    let steady = Vec::from_iter(space.entries().iter().filter(|it| it.nondeterministic_because.is_none()));
    let mut random = Rng::with_seed(0);
    let mut draw = |count| Vec::from_iter((0..count).map(|_| steady[random.usize(..steady.len())].action.clone()));
    let unrelated = Vec::from_iter((0..LISTS).map(|_| draw(LENGTH)));
    let after_oz = Vec::from_iter((0..LISTS).map(|_| [vec![Action::from("clang<Oz>")], draw(5)].concat()));
    let mutant = |list: usize| {
        let mut child = unrelated[list % 10].clone();
        child[list / 10] = draw(1).remove(0);
        child
    };
    let mutants = Vec::from_iter((0..LISTS).map(mutant));

    let cores = std::thread::available_parallelism().unwrap();
    for (kind, lists) in [("unrelated", &unrelated), ("mutants of 10", &mutants), ("-Oz and 5 more", &after_oz)] {
        for spaces in [&["IrInstructionCount"][..], &["FlashBytes", "IrInstructionCount"]] {
            let [mut looped, mut side_by_side, mut scored]: [Values; 3] = Default::default();
            // Each takes seconds, which evens out the machine's noise.
            let one = time(|| looped = by_a_loop(lists, spaces, 1));
            let ours = time(|| scored = by_score(lists, spaces, cores));
            let all = time(|| side_by_side = by_a_loop(lists, spaces, cores.get()));
            assert!(looped == scored && side_by_side == scored, "the values differ");
            for (rival, time) in [("a loop", one), ("a loop a core", all)] {
                report_times(&format!("{kind}, {}: {rival} / score", spaces[0]), [time, ours], Target::AtLeast(3.0));
            }
        }
    }
}

fn by_a_loop(lists: &[Vec<Action>], spaces: &[&str], threads: usize) -> Values {
    let pool = irgym::Pool::new(&Engine::new(settings()).unwrap(), threads);
    let values = in_parallel(threads, PROGRAMS, |name| {
        pool.with(|engine| {
            let mut env = Env::on(engine, program(&format!("builtin/{name}"), &[]))?;
            let values = lists.iter().map(|actions| {
                env.reset();
                let step = env.step_with(actions, spaces, &[]);
                step.map_or(vec![None; spaces.len()], |step| step.observations.into_iter().map(Result::ok).collect())
            });
            Ok(Vec::from_iter(values))
        })
    });
    values.into_iter().flat_map(Result::unwrap).collect()
}

fn by_score(lists: &[Vec<Action>], spaces: &[&str], jobs: NonZero<usize>) -> Values {
    let programs = Selection::new(&ProgramSpec::new(PROGRAMS.map(|name| format!("builtin/{name}"))), None).unwrap();
    let rows = Engine::new(settings()).unwrap().score(programs, lists.iter().cloned().map(Ok).collect(), spaces, jobs);
    rows.unwrap().flat_map(|row| row.unwrap().1).map(|score| score.values).collect()
}
