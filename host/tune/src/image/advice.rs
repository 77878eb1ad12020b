//! What flags that irgym must never apply would save: they change the program's meaning, or need another core.

use irgym_protocol::Result;
use irgym_protocol::compile::{Bytes, Scrutiny, Sketch};
use irgym_toolchain::image::elf::Elf;
use serde::Serialize;

use super::subject::Subject;
use super::unless_fatal;
use super::whole::Whole;
use crate::evaluate::cost::Cost;
use crate::evaluate::evaluator::Trial;

/// A smaller saving may be chance.
const LEAST_SAVING: f64 = 16.0;
/// The routines of `<math.h>` that set `errno`, without the `f` or `l` of their types.
const SET_ERRNO: &str = "acos acosh asin atan2 atanh cos cosh exp exp2 expm1 fmod hypot ldexp log log10 log1p log2 pow \
    remainder scalbn sin sinh sqrt tan tgamma";

/// A change to the user's build, priced on the best candidate.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Advice {
    pub flag: &'static str,
    /// What the cost would fall by. Files that are not tuned are left as they are, so the flag may save more.
    pub saves: u64,
    /// When it is safe.
    pub condition: &'static str,
}

enum Change {
    Compile(Sketch),
    Link(&'static str),
}

/// Each flag that could save something, its condition, and how to try it.
fn open_to(image: &Subject, whole: &Whole, object: &[u8]) -> Vec<(&'static str, &'static str, Change)> {
    let (job, link) = (|word: &str| whole.lead.job.iter().any(|it| it == word), &image.inputs.link);
    let sets_errno =
        |name: &str| SET_ERRNO.split_whitespace().any(|it| matches!(name.strip_prefix(it), Some("" | "f" | "l")));
    let has_math = Elf::read(object).unwrap_or_default().globals().any(|it| !it.is_defined && sets_errno(&it.name));
    let is_riscv = whole.compiler.outline.triple.starts_with("riscv");
    let features = |features: &str| Change::Compile(Sketch { features: features.into(), ..Sketch::default() });
    let files = || image.inputs.trace.files.iter().map(|file| link.directory.join(file));
    let has_nano = files().any(|file| file.ends_with("libc.a") && file.with_file_name("libc_nano.a").exists());
    let all = [
        (
            has_math,
            "-fno-math-errno",
            "nothing reads `errno` after a function of <math.h>",
            Change::Compile(Sketch { ignores_math_errno: true, ..Sketch::default() }),
        ),
        (
            is_riscv && !job("+save-restore"),
            "-msave-restore",
            "each call may take a few cycles more",
            features("+save-restore"),
        ),
        (
            is_riscv && (job("+c") || job("+zca")) && !job("+d") && !job("+zcmp"),
            "_zcb_zcmp in -march",
            "the core and the compiler have those extensions",
            features("+zca,+zcb,+zcmp"),
        ),
        (
            has_nano,
            "--specs=nano.specs",
            "nothing prints or scans floating-point or 64-bit numbers",
            Change::Link("--specs=nano.specs"),
        ),
        (
            !link.has("--gc-sections -gc-sections"),
            "-Wl,--gc-sections",
            "the script has KEEP for the vector table, and for all else that no code refers to",
            Change::Link("-Wl,--gc-sections"),
        ),
    ];
    all.into_iter().filter(|row| row.0).map(|(_, flag, condition, change)| (flag, condition, change)).collect()
}

/// `trial` is the search's best, and `result` its cost or the baseline's. The largest saving comes first, and a flag under
/// which the image does not link is left out.
pub(crate) fn advise(image: &Subject, cost: &Cost, trial: &Trial, result: f64) -> Result<Vec<Advice>> {
    let Ok(whole) = &image.whole else { return Ok(Vec::new()) };
    let price = |change: Change| {
        let linked = match change {
            Change::Compile(sketch) => {
                let compiled =
                    whole.compiler.sketching(sketch).compile_and_observe(&trial.choices, Scrutiny::Quick, &[]);
                whole.link(&image.inputs, &compiled?.lowered.object)?.image.bytes
            }
            Change::Link(flag) => {
                let linked = whole.link(&image.inputs, &trial.object)?;
                Bytes::new(linked.command.with(linked.command.arguments.and([flag])).trace()?.image?.into())
            }
        };
        Ok(cost.read(&image.measure(&linked, &cost.queries)?)?.cost)
    };
    let priced = whole.compiler.pool.each(open_to(image, whole, &trial.object), |(flag, condition, change)| {
        let saving = unless_fatal(price(change))?.map_or(0.0, |cost| result - cost);
        Ok((saving >= LEAST_SAVING).then_some(Advice { flag, saves: saving as u64, condition }))
    });
    let mut all = priced.into_iter().filter_map(Result::transpose).collect::<Result<Vec<_>>>()?;
    all.sort_by_key(|advice| std::cmp::Reverse(advice.saves));
    Ok(all)
}
