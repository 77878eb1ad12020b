//! What is known against a pass. Marks go by the pass, so users' own actions get them too.

use irgym_protocol::Action;

/// Why a pass is unsafe, and for a built-in action what its guard does. `hazards.cpp` in `host/llvm` has the guards.
fn hazard_of(pass: &str) -> Option<(&'static str, Option<&'static str>)> {
    const NEVER: &str = "never runs";
    const RUNTIME: &str = "adds instrumentation that needs a runtime library";
    let (why, guard) = match pass {
        "attributor" | "attributor-cgscc" => ("can crash, hang or miscompile", NEVER),
        "insert-gcov-profiling" | "sancov-module" => (RUNTIME, NEVER),
        "lower-invoke" => ("removes exception handling", "runs only if no `invoke` can unwind"),
        "lower-atomic" => ("breaks programs that have threads", "runs only if nothing is atomic"),
        "coro-early" => {
            ("aborts on coroutines that were split and inlined", "runs only if no function begins two coroutines")
        }
        "coro-split" => ("expects coro-early to have run", "runs only after -coro-early"),
        "coro-cleanup" => ("breaks a coroutine that is not yet split", "runs only after -coro-split"),
        "reg2mem" => ("breaks a coroutine that is not yet split", "runs only if there is no unsplit coroutine"),
        "mergereturn" => ("breaks a tail call that is required", "runs only if no call is `musttail`"),
        "flatten-cfg" => {
            ("tests conditions that may be poison", "runs only if no condition that it could merge can be poison")
        }
        "hotcoldsplit" | "partial-inliner" => {
            ("outlines setjmp and parts of coroutines", "runs only if there is no setjmp and no unsplit coroutine")
        }
        "elim-avail-extern" => {
            ("drops bodies that must be inlined", "runs only if no always_inline function would lose its only body")
        }
        "strip" | "strip-nondebug" => {
            ("drops names that assembly uses", "runs only if neither assembly nor the back end needs a static name")
        }
        "mergefunc" => (
            "merges functions that differ in aliasing, or use their own address",
            "runs only if functions that look alike are alike",
        ),
        "scalarizer" => ("can crash on valid vector code", "runs only if no lane can be a constant that is too large"),
        "separate-const-offset-from-gep" => ("miscompiles an index that wraps", "runs only if no index can wrap"),
        "loop-interchange" => ("swaps loops whose order matters", "runs only if no nest of loops is rotated"),
        "loop-fusion" => ("fuses loops whose order matters", "runs only if no two loops side by side are rotated"),
        "sanmd-module" | "instrprof" | "pgo-instr-gen" | "asan" | "dfsan" | "hwasan" | "msan" | "nsan" | "tsan"
        | "tsan-module" | "tysan" | "rtsan" | "memprof" | "memprof-module" => return Some((RUNTIME, None)),
        "internalize" => return Some(("hides symbols that other files may need", None)),
        _ => return None,
    };
    Some((why, Some(guard)))
}

pub(super) fn why_unsafe(action: &Action) -> Option<&'static str> {
    let is_guarded = matches!(action, Action::Guarded(_));
    action.elements().find_map(|(pass, _)| hazard_of(pass)).filter(|_| !is_guarded).map(|(why, _)| why)
}

/// When a built-in action runs once it is guarded. `None` if it needs no guard.
pub(super) fn guard(action: &Action) -> Option<&'static str> {
    action.elements().find_map(|(pass, _)| hazard_of(pass)?.1)
}

pub(super) fn why_varying(action: &Action) -> Option<&'static str> {
    action.elements().find_map(|(pass, _)| match pass {
        "attributor" | "insert-gcov-profiling" if matches!(action, Action::Guarded(_)) => None,
        "attributor" | "attributor-cgscc" => Some("its result varies from run to run"),
        "newgvn" => Some("the order of its use-lists varies, and later passes and object code can follow"),
        "insert-gcov-profiling" => Some("with debug info it puts a temporary path in the module"),
        _ => None,
    })
}
