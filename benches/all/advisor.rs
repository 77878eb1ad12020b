//! What asking an advisor adds to `clang<Oz>`.

use irgym::{Engine, Env};

use crate::harness::{THUMB, program, settings};
use crate::probes::ADVISOR;
use crate::ratio::{Target, medians, report, time};
use crate::tune::{HELD_OUT, geometric_mean, paths};

const ROUNDS: usize = 15;

pub fn run() {
    let programs: Vec<_> = paths(&HELD_OUT).iter().map(|path| program(path, &[THUMB, &["-w"]].concat())).collect();
    let plain = Engine::new(settings()).unwrap();
    for (policy, what) in [("echo", "echoes LLVM"), ("features", "also reads the features")] {
        let mut advised = settings();
        advised.advisor = Some(ADVISOR.clone().into());
        advised.options.insert("probe.policy".into(), policy.into());
        let advised = Engine::new(advised).unwrap();
        let ratios = programs.iter().map(|program| {
            let step = |engine| {
                let mut env = Env::on(engine, program.clone()).unwrap();
                env.step("no-op-function").unwrap();
                time(|| env.step("clang<Oz>").unwrap())
            };
            let [with, without] = medians(ROUNDS, || step(&advised), || step(&plain));
            with.div_duration_f64(without)
        });
        let ratios: Vec<_> = ratios.collect();
        let detail = format!(
            "geometric mean of {} files, at worst {:.2}",
            ratios.len(),
            ratios.iter().copied().fold(0.0, f64::max)
        );
        report(
            &format!("clang<Oz> with an advisor that {what} / none"),
            geometric_mean(&ratios),
            Target::AtMost(1.1),
            &detail,
        );
    }
}
