//! What is shared or kept to save work must give what doing that work again would.

use irgym::{Env, Format, Program, ProgramSpec};

use crate::harness::{Folder, env, integer, settings};
use crate::stock::{assert_same_ir, ir, reloaded};

#[test]
fn many_files_link_into_what_llvm_link_makes() {
    let folder = Folder::new();
    let module = |index: usize| {
        let (next, width) = ((index + 1) % 150, index % 7 + 1);
        format!(
            "target triple = \"x86_64-pc-linux-gnu\"\n%s{width} = type {{ i32, [{width} x i8] }}\n\
             @own = internal global %s{width} zeroinitializer\ndeclare ptr @f{next}()\n\
             define ptr @f{index}() {{\n call ptr @f{next}()\n ret ptr @own\n}}"
        )
    };
    let paths: Vec<_> = (0..150).map(|index| folder.write(&format!("{index}.ll"), module(index))).collect();
    let words: Vec<_> = paths.iter().map(String::as_str).chain(["-o", "stock.bc"]).collect();
    folder.llvm("llvm-link", &words);
    let body = |paths: &[String]| {
        let text = ir(&mut reloaded(&mut Env::new(ProgramSpec::new(paths).load().unwrap(), settings()).unwrap()));
        text[text.find("\n%s").unwrap()..].to_owned()
    };
    assert_same_ir(&body(&[folder.path("stock.bc")]), &body(&paths), "llvm-link");
}

#[test]
fn forks_that_share_a_long_history_each_keep_their_own_end_of_it() {
    let mut parent = env("builtin/crc32");
    for _ in 0..2000 {
        parent.step("instsimplify").unwrap();
    }
    let mut forks = ["sroa", "mem2reg"].map(|action| (parent.fork().unwrap(), action));
    parent.step("dce").unwrap();
    for (fork, action) in &mut forks {
        fork.step(*action).unwrap();
        let actions = fork.actions();
        assert_eq!((actions.len(), &actions[2000]), (2001, &(*action).into()));
        assert_eq!(actions[..2000], parent.actions()[..2000]);
    }
    assert_eq!(parent.actions()[2000..], ["dce".into()]);
}

#[test]
fn a_module_that_comes_back_has_the_object_that_a_new_worker_makes() {
    let (mut kept, mut sizes) = (env("builtin/crc32"), Vec::new());
    for action in ["sroa", "instcombine", "sroa"] {
        let mut fresh = env("builtin/crc32");
        kept.reset();
        let objects = [&mut kept, &mut fresh].map(|env| env.step(action).and_then(|_| env.export(Format::Object)));
        assert!(objects[0].as_ref().unwrap() == objects[1].as_ref().unwrap(), "{action}");
        sizes.push(integer(&mut kept, "TextSizeBytes"));
    }
    assert!(sizes[0] == sizes[2] && sizes[0] != sizes[1], "{sizes:?}");
}

#[test]
fn a_file_that_assembly_includes_is_read_again() {
    let folder = Folder::new();
    let text = format!(
        "target triple = \"x86_64-pc-linux-gnu\"\nmodule asm \".text\"\nmodule asm \".incbin \\22{}\\22\"",
        folder.temporaries().join("blob").display()
    );
    let mut env = env("builtin/crc32");
    for bytes in [16, 48] {
        std::fs::write(folder.temporaries().join("blob"), vec![0; bytes]).unwrap();
        env.reset_to(Program::from_ir("blob.ll", text.clone()).unwrap()).unwrap();
        let object = folder.write("blob.o", env.export(Format::Object).unwrap());
        assert_eq!(folder.llvm_size(&object).0, bytes as i64);
    }
}
