//! `irgym cc` under the recipe of an image.
//!
//! A compile runs as typed, and leaves its part behind the object. The link makes the tuned code. Whatever keeps it from
//! that, the objects still make the image that the build makes without irgym.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::ExitStatus;
use std::sync::Arc;

use irgym::{Engine, Pool};
use irgym_process::{Scratch, files};
use irgym_protocol::{Error, Result};
use irgym_toolchain::image::LinkCommand;

use super::Call;
use super::products::{Product, Wish};
use crate::evaluate::compiler::Compiler;
use crate::image::inputs::Inputs;
use crate::image::layout::{Layout, Purpose};
use crate::image::stock::{Stock, with_own_lto};
use crate::image::unless_fatal;
use crate::image::whole::{Linked, Whole};
use crate::options::cores;
use crate::recipe::{FileRecipe, ImageRecipe, Recipe, left_out_note};

struct Rebuild<'a> {
    call: &'a Call<'a>,
    recipe: &'a Recipe,
    image: &'a ImageRecipe,
    file: &'a FileRecipe,
}

pub(super) fn run(call: &Call, recipe: &Recipe, image: &ImageRecipe) -> Result<ExitStatus> {
    let rebuild = Rebuild { call, recipe, image, file: &recipe.files[0] };
    let needs_lto = !rebuild.is_tuned() && image.baseline == Stock::OwnLto;
    let wish = Wish { needs_lto, recipe: Some(image) };
    match (call.builds(), call.arguments.links()) {
        (false, _) => call.invocation.as_typed(),
        (true, false) => rebuild.compile(wish),
        (true, true) => rebuild.link(wish),
    }
}

impl Rebuild<'_> {
    fn is_tuned(&self) -> bool {
        self.file.best.as_f64() < self.file.baseline.as_f64()
    }

    fn compile(&self, wish: Wish) -> Result<ExitStatus> {
        let status = self.call.invocation.as_typed()?;
        if status.success() {
            match unless_fatal(self.call.compiled(wish))? {
                Ok(products) => products.iter().try_for_each(write)?,
                Err(error) => self.call.depart(error.context("the recipe does not apply to this compile"))?,
            }
        }
        Ok(status)
    }

    fn link(&self, wish: Wish) -> Result<ExitStatus> {
        let (call, scratch) = (self.call, Scratch::new()?);
        let output = Path::new(call.arguments.output().unwrap_or("a.out".as_ref()));
        let is_ours = output.file_name().is_some_and(|name| name.to_string_lossy() == self.image.name);
        // So the diagnostics and the dependency files are the compiler's own.
        let first = call.has_sources().then(|| call.invocation.as_typed()).transpose()?;
        if let Some(status) = first.filter(|_| !is_ours) {
            return Ok(status);
        }
        let as_typed = || first.map_or_else(|| call.invocation.as_typed(), Ok);
        let inputs = call.link(wish, &scratch).and_then(|(link, products)| {
            products.iter().try_for_each(write)?;
            link.makes_image().then(|| Inputs::of(link)).transpose()
        });
        let mut inputs = match unless_fatal(inputs)? {
            Ok(Some(inputs)) => inputs,
            Ok(None) => return as_typed(),
            Err(error) => {
                // If the link is wrong, the linker has the words for it.
                let status = as_typed()?;
                return if status.success() && is_ours { self.give_up(error).map(|()| status) } else { Ok(status) };
            }
        };
        for object in &mut inputs.objects {
            object.standing = object.part.as_ref().map(|part| self.image.standing(part)).unwrap_or_default();
        }

        let typed = Stock::as_typed(&inputs);
        let is_wanted = is_ours && inputs.parts().next().is_some() && (self.is_tuned() || self.image.baseline != typed);
        let failure = match is_wanted.then(|| unless_fatal(self.make(&inputs))).transpose()? {
            Some(Ok(linked)) => {
                self.check_freshness(&inputs)?;
                if first.is_some_and(|status| !status.success()) && linked.image.overflows.is_empty() {
                    call.note("that was the link without the recipe, and the tuned one follows");
                }
                return self.finish(&linked.command, &inputs);
            }
            Some(Err(error)) if call.is_refused() => return Err(error),
            failure => failure.and_then(Result::err),
        };
        let status = match typed {
            Stock::OwnLto if first.is_none() => self.finish(&with_own_lto(&inputs, &scratch)?, &inputs)?,
            _ => as_typed()?,
        };
        if status.success() && is_ours {
            self.check_freshness(&inputs)?;
            failure.map_or(Ok(()), |error| self.give_up(error))?;
        }
        Ok(status)
    }

    fn give_up(&self, cause: Error) -> Result<()> {
        let name = &self.image.name;
        self.call.depart(cause.context(format_args!("the recipe does not apply, so {name} is built as without irgym")))
    }

    fn check_freshness(&self, inputs: &Inputs) -> Result<()> {
        const SHOWN: usize = 3;
        let changed = inputs.parts().filter(|(_, part)| !self.image.knows(part.inputs));
        let changed: BTreeSet<_> = changed.map(|(_, part)| part.file_name()).collect();
        let missing = self.image.parts.iter().filter(|known| inputs.parts().all(|(_, it)| it.inputs != known.inputs));
        let missing: BTreeSet<_> = missing.map(|known| &*known.path).collect();
        let list = |names: &BTreeSet<&str>| {
            let shown = names.iter().take(SHOWN).copied().collect::<Vec<_>>().join(", ");
            if names.len() > SHOWN { format!("{shown} and {} more", names.len() - SHOWN) } else { shown }
        };
        let why = match (changed.is_empty(), missing.is_empty()) {
            (true, true) => return Ok(()),
            (false, _) => format!(
                "the text, a header or a flag of {} has changed: record the build and run `irgym tune` again",
                list(&changed)
            ),
            (true, false) => format!(
                "the link has no object that was compiled from {} under it: build from nothing, as after `make clean`",
                list(&missing)
            ),
        };
        self.call.depart(format_args!("the recipe for {} is stale, as {why}", self.image.name))
    }

    fn make(&self, inputs: &Inputs) -> Result<Linked> {
        let jobs = if self.is_tuned() { 2 } else { cores() };
        let pool = Arc::new(Pool::new(&Engine::without_plugins(self.call.settings.clone()), jobs));
        if !self.is_tuned() {
            return self.image.baseline.link(inputs, None, &pool);
        }
        let known = self.recipe.whole_program_exports.as_deref().unwrap_or_default();
        let mut whole = Whole::new(inputs, Layout::of(inputs, Purpose::Tuning, &pool)?, known, &pool)?;
        self.check_fit(&whole.compiler)?;
        let choices = whole.compiler.admitted(&self.file.choices);
        let linked = whole.settle(inputs, |compiler| Ok(compiler.compile_on_two_workers(&choices)?.object))?;
        let Compiler { outline, setup, .. } = &whole.compiler;
        let is_as_checked = self.file.is_surely_for(&outline.identity)
            && (&choices, &outline.llvm, &setup.whole)
                == (&self.file.choices, &self.recipe.llvm, &self.recipe.visibility());
        if choices.has_tried_passes() && !is_as_checked {
            return Err(Error::input("it is stale, and has passes from --try, which only a run can check"));
        }
        Ok(linked)
    }

    fn check_fit(&self, compiler: &Compiler) -> Result<()> {
        let (tuned_for, target) = (&self.file.target, &compiler.outline.triple);
        if target != tuned_for {
            return Err(Error::input(format_args!("it was tuned for {tuned_for}, not {target}")));
        }
        let left_out = self.file.choices.parts().map(|part| part.1).filter(|choice| !compiler.admits(choice));
        left_out_note(left_out).map_or(Ok(()), |note| self.call.depart(note))?;
        let (then, now) = (&self.recipe.llvm, &compiler.outline.llvm);
        if then != now {
            self.call.depart(format_args!("the recipe was made with LLVM {then}, and {now} may give other sizes"))?;
        }
        Ok(())
    }

    /// Runs a link on the user's streams, so that it writes their map and warnings too.
    fn finish(&self, link: &LinkCommand, inputs: &Inputs) -> Result<ExitStatus> {
        // The linker would list files that are about to go.
        let (listing, link) = link.take_dependency_file();
        let status = self.call.invocation.run(link.arguments.words(), None)?;
        if let Some(path) = listing.filter(|_| status.success()) {
            files::write(path.as_ref(), &inputs.trace.dependencies)?;
        }
        Ok(status)
    }
}

/// In one step, and as a new file: ccache may have linked the old one to its own copy.
fn write(product: &Product) -> Result<()> {
    files::replace(&product.path, &product.part.behind(&product.plain))
}
