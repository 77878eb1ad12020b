//! `make bench ONLY=audit`: the evidence that the `default` and `size` actions are safe.
//!
//! `EPISODES` is the number for each space, and `FIRST` the first seed. `SPACE` names one space, and `PROGRAMS` is a text
//! that each program's name must have.

use std::str::FromStr;

use irgym::{ActionSpace, Dataset, Engine};

use crate::harness::{case, files_in};
use crate::random_episodes::{Subject, engine};

pub fn run() {
    let (first, count) = (variable("FIRST").unwrap_or(0), variable("EPISODES").unwrap_or(1000));
    let spaces = variable("SPACE").map_or(vec!["default".to_owned(), "size".into()], |name| vec![name]);
    let (engine, groups) = (engine(30), subjects(&variable::<String>("PROGRAMS").unwrap_or_default()));
    let programs = groups.iter().map(Vec::len).sum::<usize>();

    let mut failures = 0;
    for name in spaces {
        let space = ActionSpace::named(&name).unwrap();
        let faults = (first..first + count).filter_map(|seed: usize| {
            let group = &groups[seed % groups.len()];
            group[seed / groups.len() % group.len()].audit(&engine, &space, seed as u64).err()
        });
        let failed = faults.inspect(|fault| println!("  {fault}")).count();
        println!("  {name}: {failed} of {count} episodes failed, on {programs} programs");
        failures += failed;
    }
    assert_eq!(failures, 0);
}

fn variable<T: FromStr>(name: &str) -> Option<T> {
    let text = std::env::var(name).ok()?;
    Some(text.parse().unwrap_or_else(|_| panic!("{name} cannot be {text}")))
}

/// The programs that are written to break passes, and the others. Each group gets half of the episodes.
fn subjects(wanted: &str) -> Vec<Vec<Subject>> {
    let patient = engine(30);
    let delicate = ["-Oz", "-O2 -g", "-O0"].into_iter().flat_map(|flags| Subject::delicate(&patient, flags));
    let delicate = delicate.filter(|subject| subject.program.name().contains(wanted)).collect();
    // Some of Csmith's programs never end.
    let groups = [delicate, ordinary(&engine(3), wanted)];
    let groups: Vec<_> = groups.into_iter().filter(|group| !group.is_empty()).collect();
    assert!(!groups.is_empty(), "no program's name has {wanted}");
    groups
}

fn ordinary(engine: &Engine, wanted: &str) -> Vec<Subject> {
    let builtin = Dataset::open("builtin").unwrap().names().unwrap().map(Result::unwrap);
    let builtin = builtin.flat_map(|name| ["-Oz", "-O2"].map(|level| (format!("builtin/{name}"), level)));
    let csmith = (0..40).map(|seed| (format!("csmith-v0/{seed}"), "-Oz"));
    let cpp = ["episodes", "split"].into_iter().flat_map(|folder| files_in(&case(folder), "cpp"));
    let inputs = builtin.chain(csmith).chain(cpp.map(|path| (path, "-Oz")));
    let inputs = inputs.filter(|(input, _)| input.contains(wanted));
    inputs.filter_map(|(input, level)| Subject::new(engine, &input, level).ok()).collect()
}
