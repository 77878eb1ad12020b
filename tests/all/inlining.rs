//! Episodes in which each step decides about one call.

use irgym::{CallSite, Env, Inlining, Payday};
use rustix::process::{Pid, Signal, kill_process};

use crate::harness::*;

/// The calls that were asked about, and the rewards. `between` is called before each answer.
fn play(episode: &mut Inlining, seed: u64, mut between: impl FnMut(usize)) -> (Vec<CallSite>, Vec<f64>) {
    let (mut random, mut sites, mut rewards) = (fastrand::Rng::with_seed(seed), Vec::new(), Vec::new());
    while let Some(site) = episode.site().cloned() {
        between(sites.len());
        rewards.push(episode.answer(site.stock != (random.u8(..4) == 0)).unwrap());
        sites.push(site);
    }
    (sites, rewards)
}

fn won_by(env: &mut Env, episode: &Inlining) -> f64 {
    let mut result = env.fork().unwrap();
    result.step(episode.action()).unwrap();
    (integer(&mut result, "FlashOz") - integer(&mut result, "FlashBytes")) as f64
}

#[test]
fn following_llvm_gives_clangs_own_size() {
    let (folder, source) = (Folder::new(), root("host/datasets/builtin/lisp.c"));
    folder.llvm("clang", &[THUMB, &["-Oz", "-c", &source, "-o", "lisp.o"]].concat());
    let (text, data) = folder.llvm_size("lisp.o");
    // The level that the source is loaded at makes no difference.
    let mut env = Env::new(program(&source, &[THUMB, &["-O2"]].concat()), settings()).unwrap();
    let (mut episode, mut steps) = (env.inlining("FlashBytes", Payday::EachStep).unwrap(), 0);
    while let Some(stock) = episode.site().map(|site| site.stock) {
        assert_eq!(episode.answer(stock).unwrap(), 0.0);
        steps += 1;
    }
    env.step(episode.action()).unwrap();
    assert_eq!((integer(&mut env, "FlashBytes"), steps > 50), (text + data, true));
}

#[test]
fn the_rewards_add_up_to_the_bytes_won_whenever_they_are_paid() {
    for (seed, name) in [(1, "builtin/json"), (2, "builtin/calculator"), (3, "builtin/uart")] {
        let mut env = env(name);
        let mut episodes = [Payday::End, Payday::EachStep].map(|it| env.inlining("FlashBytes", it).unwrap());
        let [(sites, sparse), (same_sites, dense)] = episodes.each_mut().map(|episode| play(episode, seed, drop));
        let won = won_by(&mut env, &episodes[0]);
        assert_eq!(
            (&sites, sparse.last(), sparse.iter().sum(), dense.iter().sum()),
            (&same_sites, Some(&won), won, won)
        );
        assert!(won != 0.0 && dense.iter().filter(|reward| **reward != 0.0).count() > 1, "{name}");
    }
}

#[test]
fn other_work_and_a_killed_worker_change_nothing() {
    let mut env = env("builtin/json");
    let undisturbed = play(&mut env.inlining("FlashBytes", Payday::End).unwrap(), 5, drop);
    let (mut episode, mut other) = (env.inlining("FlashBytes", Payday::End).unwrap(), env.fork().unwrap());
    let disturbed = play(&mut episode, 5, |step| match step {
        3 => drop(other.step("sroa").unwrap()),
        7 => kill_process(Pid::from_raw(env.engine().worker_id().unwrap() as i32).unwrap(), Signal::KILL).unwrap(),
        9 => drop(env.inlining("FlashBytes", Payday::End).unwrap().answer(true)),
        _ => {}
    });
    assert!(undisturbed.0.len() > 10);
    assert_eq!(disturbed, undisturbed);
}

#[test]
fn a_slow_agent_is_no_timeout() {
    let mut settings = settings();
    settings.timeout = std::time::Duration::from_secs(1);
    let mut env = Env::new(program("builtin/avl", &[]), settings).unwrap();
    let (mut episode, worker) = (env.inlining("FlashBytes", Payday::End).unwrap(), env.engine().worker_id());
    std::thread::sleep(std::time::Duration::from_millis(1500));
    episode.answer(true).unwrap();
    assert_eq!(env.engine().worker_id(), worker);
    assert_says(&env.inlining("Runtime", Payday::End).err().unwrap().message, &["is noisy"]);
}
