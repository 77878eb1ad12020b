//! The merged parts of an image as one program, and the user's link with its object in their place.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use irgym::{Pool, Program};
use irgym_process::Scratch;
use irgym_protocol::compile::{Bytes, Setup, Visibility};
use irgym_protocol::{Digest, Error, Input, Level, Result};
use irgym_toolchain::image::elf::Elf;
use irgym_toolchain::image::{Change, LinkCommand, Loaded, Overflows};

use super::inputs::Inputs;
use super::layout::Layout;
use super::part::Front;
use super::{placement, routines};
use crate::evaluate::compiler::Compiler;

/// LLVM runs a constructor as it compiles if it can, and so ahead of those before it. It runs none of a list that has
/// an entry which is no function. This one takes no bytes, since its key is defined elsewhere. Were the key only
/// declared, linking the modules would drop the entry.
const CONSTRUCTORS_IN_ORDER: &str = "@irgym.order = available_externally global i8 0
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }]
  [{ i32, ptr, ptr } { i32 65535, ptr @irgym.order, ptr @irgym.order }]\n";

pub(crate) struct Whole {
    pub layout: Layout,
    pub compiler: Compiler,
    /// The part whose flags the object is made under.
    pub lead: Front,
}

#[derive(Clone)]
pub(crate) struct Image {
    pub bytes: Bytes,
    pub overflows: Overflows,
}

/// A link that has been tried and checked.
pub(crate) struct Linked {
    pub command: LinkCommand,
    pub image: Image,
    /// Has the files that the command names.
    pub _scratch: Scratch,
}

impl Whole {
    /// `known` are symbols that an earlier link was found to need.
    pub fn new(inputs: &Inputs, layout: Layout, known: &[String], pool: &Arc<Pool>) -> Result<Self> {
        let fronts = || layout.merged.keys().filter_map(|&index| Some((index, inputs.objects[index].front()?)));
        let sections = |front: &Front| front.job.iter().filter(|word| word.ends_with("-sections")).count();
        let lead = fronts().rev().max_by_key(|(_, front)| sections(front));
        let (first, lead) = lead.ok_or_else(|| Error::input("no file can be merged with others"))?;
        let module = |(index, front): (usize, &Front)| Input {
            name: inputs.objects[index].part.as_ref().map_or("", |part| part.file_name()).into(),
            bytes: front.bitcode.to_vec(),
        };
        let mut modules: Vec<_> = fronts().map(module).collect();
        // A symbol that nothing refers to draws its member in, and keeps no section from being dropped.
        let mut wanted: String =
            layout.wanted(inputs).iter().map(|it| format!("module asm \".globl \\22{it}\\22\"\n")).collect();
        if layout.merged.keys().any(|&index| inputs.has_ordered_constructors(index)) {
            wanted += CONSTRUCTORS_IN_ORDER;
        }
        let mut exports = layout.exports(inputs);
        if !exports.is_empty() {
            wanted += &routines::claims(inputs, &layout, &lead.job);
            exports.extend(layout.offers().filter(|name| known.contains(name)).cloned());
        }
        modules.push(Input { name: "link.ll".into(), bytes: (layout.merged[&first].header.clone() + &wanted).into() });
        let name = inputs.link.output().file_name().unwrap_or_default().to_string_lossy();
        let program = Program::of_modules(&name, modules, &lead.job, &lead.flags, &inputs.link.directory);
        let whole = Some(Visibility { exports: exports.into_iter().collect(), wrapped: Vec::new() });
        let compiler = Compiler::new(pool, program, Setup { level: Level::Oz, whole, reference: None, sketch: None })?;
        Ok(Self { lead: lead.clone(), layout, compiler })
    }

    /// Compiles and links. Clang may call other routines than the build's compiler did, and their members may need more
    /// of the program, which is then exported too.
    pub fn settle(&mut self, inputs: &Inputs, compile: impl Fn(&Compiler) -> Result<Bytes>) -> Result<Linked> {
        loop {
            let missed = match self.attempt(inputs, &compile(&self.compiler)?)? {
                Ok(linked) => return Ok(linked),
                Err(missed) => missed,
            };
            let exports = &mut self.compiler.setup.whole.get_or_insert_default().exports;
            exports.extend(missed);
            exports.sort();
        }
    }

    /// Links an object of the program as it is settled.
    pub fn link(&self, inputs: &Inputs, object: &[u8]) -> Result<Linked> {
        let hidden = |missed: BTreeSet<_>| missed.into_iter().collect::<Vec<_>>().join(", ");
        let refusal = |missed| Error::refused(format_args!("it draws in a library that uses {}", hidden(missed)));
        self.attempt(inputs, object)?.map_err(refusal)
    }

    /// The inner error has the hidden symbols that other objects name. Without them a link may well succeed, by a weak
    /// default or a library's own version.
    fn attempt(&self, inputs: &Inputs, object: &[u8]) -> Result<Result<Linked, BTreeSet<String>>> {
        let (scratch, object) = (Scratch::new()?, self.lead.finish(object)?);
        // The linker is asked for all of these members at once, and would take them in the order of their archive.
        let is_ordered = |&index: &usize| {
            let elf = inputs.objects[index].elf();
            let is_anchored = elf.has_constructors() || elf.named_sections().next().is_some();
            is_anchored && inputs.trace.loaded[index].member.is_some() && inputs.can_move(index)
        };
        let ordered = (0..inputs.objects.len()).filter(is_ordered).map(|index| (index, Change::Order));
        let changes = ordered.chain(self.layout.merged.keys().map(|&index| (index, Change::Drop))).collect();
        let command =
            inputs.link.changed(&inputs.trace, &changes, Some(&scratch.write("whole.o", &object)?), &scratch)?;
        let trace = command.trace()?;

        let ours = Elf::read(&object).ok_or_else(|| Error::input("the tuned object is not ELF"))?;
        let exports = self.compiler.setup.whole.iter().flat_map(|whole| &whole.exports);
        let visible: HashSet<_> = ours.offers().map(|symbol| &symbol.name).chain(exports).collect();
        let hidden: HashSet<_> = self.layout.offers().filter(|name| !visible.contains(name)).collect();
        let elves: Vec<_> = trace.loaded.iter().map(|loaded| Elf::read(&loaded.bytes).unwrap_or_default()).collect();
        let named = elves.iter().flat_map(Elf::globals).map(|symbol| &symbol.name);
        let missed: BTreeSet<_> = named.filter(|name| hidden.contains(name)).cloned().collect();
        if !missed.is_empty() && self.compiler.hides_symbols() {
            return Ok(Err(missed));
        }
        let image = Image { bytes: Bytes::new(trace.image?.into()), overflows: trace.overflows };
        self.check_order(inputs, &trace.loaded, &object)?;
        placement::moved_entry(inputs, &image.bytes).map_or(Ok(()), |moved| Err(Error::refused(moved)))?;
        Ok(Ok(Linked { command, image, _scratch: scratch }))
    }

    /// The user's objects that list constructors, and those that share a named section, are all there and in their order.
    fn check_order(&self, inputs: &Inputs, loaded: &[Loaded], ours: &[u8]) -> Result<()> {
        let mut lists = BTreeMap::<&str, Vec<Digest>>::new();
        for (index, object) in inputs.objects.iter().enumerate().filter(|(_, object)| object.is_given) {
            let (elf, is_merged) = (object.elf(), self.layout.merged.contains_key(&index));
            let named = elf.named_sections().filter(|_| !is_merged).map(|section| &*section.name);
            for list in named.chain(elf.has_constructors().then_some("the constructors")) {
                let bytes = if is_merged { ours } else { &inputs.trace.loaded[index].bytes };
                lists.entry(list).or_default().push(Digest::of(bytes));
            }
        }
        if lists.is_empty() {
            return Ok(());
        }
        let all: Vec<_> = loaded.iter().map(|loaded| Digest::of(&loaded.bytes)).collect();
        for (list, mut expected) in lists {
            let mut found: Vec<_> = all.iter().copied().filter(|digest| expected.contains(digest)).collect();
            [&mut expected, &mut found].into_iter().for_each(Vec::dedup);
            if found != expected {
                return Err(Error::refused(format_args!("the link would change the order or the members of {list}")));
            }
        }
        Ok(())
    }
}
