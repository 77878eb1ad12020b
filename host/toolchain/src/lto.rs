//! What `clang -flto` and lld make of some modules, as one object.

use irgym_process::Scratch;
use irgym_protocol::Result;

use crate::{Arguments, Driver, cc1};

const MAX_OBJECT_BYTES: u64 = 1 << 30;

pub struct Lto<'a> {
    pub driver: Driver<'a>,
    pub triple: &'a str,
    pub flags: &'a Arguments,
    /// Words for `clang -cc1` that give the ISA and ABI that the modules record.
    pub recorded: &'a [String],
    /// The symbols that stay visible, unless all do.
    pub kept: Option<Vec<&'a str>>,
    /// The symbols that the user's link has `--wrap` for.
    pub wrapped: Vec<&'a str>,
}

impl Lto<'_> {
    pub fn object<'m>(&self, modules: impl IntoIterator<Item = &'m [u8]>) -> Result<Vec<u8>> {
        let scratch = Scratch::new()?;
        let flags = Arguments::divide([format!("--target={}", self.triple)]).and(self.flags.flags().words());
        let compile = flags.and(cc1::handed_on(self.recorded)).and(["-flto=full", "-c", "-x", "ir"]);
        let mut link = flags.and(["-flto=full", "-nostdlib", "-fuse-ld=lld", "-x", "none"]);
        for (index, module) in modules.into_iter().enumerate() {
            let (module, object) =
                (scratch.write(&format!("{index}.bc"), module)?, scratch.word(&format!("{index}.o")));
            self.driver.run(&compile.and([&module, "-o", &object]), &scratch)?;
            link = link.and([object]);
        }
        let (mut options, mut output) = (self.linker_options(&flags)?, scratch.word("program.o"));
        if self.kept.is_some() || !self.wrapped.is_empty() {
            // A relocatable link keeps every symbol, and any link applies `--wrap`, which the user's would apply again.
            // So this takes the object that LTO hands to the link.
            options.push(format!("--lto-obj-path={output}"));
            output = scratch.word("linked");
        }
        let link = link.and(self.kept.is_none().then_some("-r")).and(["-o", &output]);
        self.driver.run(&link.and(options.iter().flat_map(|option| ["-Xlinker", option])), &scratch)?;
        scratch.read("program.o", MAX_OBJECT_BYTES)
    }

    fn linker_options(&self, flags: &Arguments) -> Result<Vec<String>> {
        let cpu = cc1::value(self.recorded, "-target-cpu");
        let mut options: Vec<_> = cpu.map(|cpu| format!("-plugin-opt=mcpu={cpu}")).into_iter().collect();
        options.extend(self.wrapped.iter().map(|name| format!("--wrap={name}")));
        let Some(kept) = &self.kept else { return Ok(options) };
        options.extend(kept.iter().map(|name| format!("--undefined={name}")));
        options.extend(["--unresolved-symbols=ignore-all".into(), "--noinhibit-exec".into()]);
        // In a full link, lld goes by the kind of image and not by what the modules ask for.
        let job = cc1::as_recorded(&self.driver.back_end(flags)?, self.recorded);
        options.extend((cc1::value(&job, "-mrelocation-model") == Some("pic")).then(|| "--pie".into()));
        Ok(options)
    }
}
