//! What `irgym tune` shows of a linked image: where its bytes come from, and that the page is fit to share.

use serde_json::Value as Json;

use crate::harness::{Folder, IRGYM, Ran, assert_says, llvm, root};

const MAIN: &str = r#"
unsigned average(const unsigned *values, unsigned count), nested(unsigned), doubled(unsigned);
volatile unsigned port = SECRET;
static __attribute__((noinline)) unsigned helper(unsigned x) { return x * port + (port ^ x); }
void _start(void) {
  unsigned values[3] = {port, port, port};
  for (;;) port = doubled(nested(average(values, helper(port)))) + helper(port + 1);
}"#;
/// A Cortex-M0 divides by a routine of libgcc.
const AVERAGE: &str = r#"
__attribute__((noinline)) unsigned average(const unsigned *values, unsigned count) {
  unsigned sum = 0;
  for (unsigned at = 0; at < count; at++) sum += values[at];
  return sum / count;
}
unsigned dead(unsigned a, unsigned b) { return a / b; }"#;
/// Clang has no nested functions.
const NESTED: &str = r#"
extern volatile unsigned port;
__attribute__((noinline)) unsigned nested(unsigned x) {
  unsigned inner(void) { return (x + port) * SECRET; }
  return inner();
}"#;
const DOUBLED: &str = ".syntax unified\n.thumb\n.globl doubled\n.thumb_func\ndoubled: adds r0, r0\nbx lr\n";
const MARKUP: &str = "<img src=x onerror=alert(1)>.c";

fn tune(folder: &Folder, more: &[&str]) -> Ran {
    folder.irgym(&[&["tune", "recorded", "-o", "tuned", "--evaluations", "6"], more].concat())
}

fn recorded(linker: &[&str]) -> Folder {
    let folder = Folder::new();
    let gcc = ["cc", "--record", "recorded", "arm-none-eabi-gcc", "-mcpu=cortex-m0", "-mthumb"];
    let sources = [("main.c", MAIN), (MARKUP, AVERAGE), ("nested.c", NESTED), ("doubled.s", DOUBLED)];
    let objects = ["main.o", "average.o", "nested.o", "doubled.o"];
    for ((name, text), object) in sources.into_iter().zip(objects) {
        let source = folder.write(name, text);
        let flags = ["-Os", "-ffunction-sections", "-DSECRET=0x5ec2e7", "-c", &source, "-o", object];
        folder.irgym(&[&gcc[..], &flags].concat()).ok();
    }
    // A routine that the link names stays the library's.
    let link = ["-nostdlib", "-Wl,--gc-sections,-u,__aeabi_uidiv", "-lgcc", "-o", "app.elf"];
    folder.irgym(&[&gcc[..], linker, &objects, &link].concat()).ok();
    folder
}

#[test]
fn each_stored_byte_has_one_owner_with_either_linker() {
    let tools = format!("-B{}", llvm("ld.lld").trim_end_matches("ld.lld"));
    for linker in [&[][..], &["-fuse-ld=lld", &tools]] {
        let outcome = tune(&recorded(linker), &["--json"]).json();
        let shares = outcome["image"]["contents"].as_array().unwrap();
        for side in ["baseline", "best"] {
            let total: u64 = shares.iter().map(|share| share[side].as_u64().unwrap()).sum();
            assert_eq!(outcome[side], total, "{outcome}");
        }
        let share = |name: &str| -> &Json {
            shares.iter().find(|share| share["name"] == name).unwrap_or_else(|| panic!("no {name} in {outcome}"))
        };
        let kinds = ["main.c", MARKUP, "nested.c", "doubled.o", "_udivsi3.o"].map(|name| &share(name)["kind"]);
        assert_eq!(kinds, ["tuned", "tuned", "untuned", "object", "member"], "{outcome}");
        assert!((4..8).contains(&share("doubled.o")["best"].as_u64().unwrap()), "{outcome}");

        let users = |name| share(name)["pulled_in_by"].as_array().unwrap().clone();
        let expected = serde_json::json!({ "file": MARKUP, "user": "average", "symbol": "__aeabi_uidiv" });
        assert_eq!(users("_udivsi3.o"), [expected], "{outcome}");
        assert_eq!(users("_dvmd_tls.o")[0]["file"], "libgcc.a(_udivsi3.o)");
        let unknown = shares.iter().filter(|share| share["kind"] == "unknown");
        assert!(unknown.map(|share| share["best"].as_u64().unwrap()).sum::<u64>() < 16, "{outcome}");
    }
}

#[test]
fn a_short_routine_is_not_counted_as_the_librarys_and_names_of_cxx_are_readable() {
    let folder = Folder::new();
    let source = "volatile unsigned port;\n__attribute__((noinline)) unsigned share(unsigned x) { return x / port; }\n\
        extern \"C\" void _start() { for (;;) port = share(port) + share(7); }\n";
    let flags =
        ["-mcpu=cortex-m0", "-Os", "-fno-exceptions", "-nostdlib", "-Wl,--gc-sections", "-lgcc", "-o", "app.elf"];
    let gcc = ["cc", "--record", "recorded", "arm-none-eabi-g++", &folder.write("main.cpp", source)];
    folder.irgym(&[&gcc[..], &flags].concat()).ok();
    let outcome = tune(&folder, &["--json"]).json();
    let share =
        |name: &str| outcome["image"]["contents"].as_array().unwrap().iter().find(|it| it["name"] == name).unwrap();
    assert!(share("_udivsi3.o")["baseline"].as_u64() > Some(200) && share("_udivsi3.o")["best"] == 0, "{outcome}");
    assert_says(&String::from_utf8(folder.read("tuned/report.html")).unwrap(), &["share(unsigned int)"]);
}

#[test]
fn the_summary_fills_one_screen_and_the_page_is_fit_to_share() {
    let folder = recorded(&[]);
    let ran = tune(&folder, &["--fit", "100"]);
    assert_eq!(ran.status, Some(1), "{}", ran.stderr);
    assert_says(&ran.stdout, &["own (as built)", "clang -Oz -flto", "RAM", "It does not fit in 100"]);
    assert!(ran.stdout.lines().count() <= 24, "{}", ran.stdout);

    let page = String::from_utf8(folder.read("tuned/report.html")).unwrap();
    let headings = ["Fits", "What was tuned", "By file", "By library member", "By function", "were not tuned"];
    assert_says(&page, &headings);
    assert_says(&page, &["It does not fit in 100"]);
    assert_says(&page, &["average in &lt;img src=x onerror=alert(1)&gt;.c, for __aeabi_uidiv", "libgcc.a(_udivsi3.o)"]);
    let temporary = folder.temporaries().parent().unwrap().display().to_string();
    for private in ["<img", "<script", "5ec2e7", "6210279", "my ", "café", "/usr/", &temporary] {
        assert!(!page.contains(private), "the page has {private}:\n{page}");
    }
}

/// The commands of `make demo`, with a shorter search.
#[test]
fn the_example_is_tuned_with_nothing_but_llvm() {
    let folder = Folder::new();
    let make = |output: &str, options: &str| {
        let words = [root("examples/firmware/Makefile"), format!("OUT={output}"), format!("CC='{IRGYM}' cc {options}")];
        Ran::of(folder.command("make", &["-s", "-f"]).args(words).env_remove("MAKEFLAGS")).ok();
        let (text, data) = folder.llvm_size(&format!("{output}/logger.elf"));
        text + data
    };
    let before = make("first", "--record recorded");
    let outcome = tune(&folder, &["--json"]).json();
    assert_eq!(outcome["stock"]["own"], before);
    let after = make("second", "--strict --recipe tuned/recipe.json");
    assert!(outcome["best"] == after && after < before, "{after} bytes for {outcome}");
}
