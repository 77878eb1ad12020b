//! A whole program's baseline: what `clang -flto` and lld make of its modules, with the same symbols kept.

use std::sync::Arc;
use std::time::Duration;

use irgym::MAX_INPUT_BYTES;
use irgym_process::Scratch;
use irgym_protocol::Result;
use irgym_protocol::compile::Bytes;

use super::compiler::{Compiler, clang};

impl Compiler {
    pub fn lto_object(&self, timeout: Duration) -> Result<Bytes> {
        let (scratch, data) = (Scratch::new()?, self.program.data());
        let target = format!("--target={}", self.outline.triple);
        let flags: Vec<&str> =
            [&target].into_iter().chain(&data.flags).map(String::as_str).chain(["-flto=full"]).collect();
        let run = |arguments: &[&str]| clang(&[&flags[..], arguments].concat(), &data.directory, &scratch, timeout);
        let mut link = vec!["-nostdlib".into(), "-fuse-ld=lld".into(), "-x".into(), "none".into()];
        for (index, input) in data.inputs.iter().enumerate() {
            let (module, object) =
                (scratch.write(&format!("{index}.bc"), &input.bytes)?, scratch.word(&format!("{index}.o")));
            run(&[&self.recorded_flags()[..], &["-c", "-x", "ir", &module, "-o", &object]].concat())?;
            link.push(object);
        }
        let (mut options, output) = (self.linker_options(), scratch.word("program.o"));
        link.extend((!self.hides_symbols()).then(|| "-r".into()));
        if self.hides_symbols() || self.wrapped().next().is_some() {
            // A relocatable link keeps every symbol, and any link applies `--wrap`, which the user's would apply again.
            // So this takes the object that LTO hands to the link.
            options.push(format!("--lto-obj-path={output}"));
            link.extend(["-o".into(), scratch.word("linked")]);
        } else {
            link.extend(["-o".into(), output]);
        }
        link.extend(options.into_iter().flat_map(|option| ["-Xlinker".into(), option]));
        run(&link.iter().map(String::as_str).collect::<Vec<_>>())?;
        Ok(Arc::new(scratch.read("program.o", 4 * MAX_INPUT_BYTES)?.into()))
    }

    fn wrapped(&self) -> impl Iterator<Item = &str> {
        let given = self.setup.whole.iter().flat_map(|whole| &whole.wrapped).map(String::as_str);
        given.chain(self.outline.needs.iter().filter_map(|name| name.strip_prefix("__wrap_")))
    }

    fn linker_options(&self) -> Vec<String> {
        let recorded = &self.outline.recorded_flags;
        let cpu = recorded.iter().skip_while(|word| *word != "-target-cpu").nth(1);
        let mut options: Vec<_> = cpu.map(|cpu| format!("-plugin-opt=mcpu={cpu}")).into_iter().collect();
        options.extend(self.wrapped().map(|name| format!("--wrap={name}")));
        let Some(whole) = self.setup.whole.as_ref().filter(|_| self.hides_symbols()) else { return options };
        options.extend(whole.exports.iter().chain(&self.outline.needs).map(|name| format!("--undefined={name}")));
        options.extend(["--unresolved-symbols=ignore-all".into(), "--noinhibit-exec".into()]);
        // In a full link, lld goes by the kind of image and not by what the modules ask for.
        let is_pic = |word: &String| ["pic", "-fpic", "-fPIC", "-fpie", "-fPIE"].contains(&word.as_str());
        options.extend(recorded.iter().chain(self.program.flags()).any(is_pic).then(|| "--pie".into()));
        options
    }
}
