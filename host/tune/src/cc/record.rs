//! `irgym cc --record`: the command as typed, and a note of it.

use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use irgym_process::Scratch;
use irgym_protocol::Result;
use irgym_toolchain::database::normalised;
use irgym_toolchain::dependencies;
use irgym_toolchain::image::LinkCommand;
use irgym_toolchain::words::{from_text, to_text};

use super::Call;
use super::products::{Product, Wish};
use crate::image::record::Record;
use crate::image::unless_fatal;

/// Each stock build is measured later, perhaps when generated sources have gone. So all that it needs is compiled now.
const WISH: Wish = Wish { needs_lto: true, recipe: None };

pub(super) fn run(call: &Call, folder: &Path) -> Result<ExitStatus> {
    if !call.builds() {
        return call.invocation.as_typed();
    }
    let record = Record::create(&call.directory.join(folder))?;
    let status = call.invocation.as_typed()?;
    if !status.success() {
        if call.arguments.links() && unless_fatal(note_overflow(call, &record))?.unwrap_or(false) {
            call.note("the image does not fit, and its link is recorded all the same: `irgym tune` may make it fit");
        }
        return Ok(status);
    }
    match unless_fatal(note(call, &record)) {
        Ok(Ok(())) => {}
        Ok(Err(error)) => call.note(error.context("this command is not recorded")),
        Err(error) => {
            // The next `make` must run the command again.
            let output = call.arguments.output().map(Path::new).filter(|output| output.is_file());
            let _ = output.map(std::fs::remove_file);
            return Err(error);
        }
    }
    // `-MP` lets `make` go on once the record has been deleted.
    dependencies::add(&call.arguments.and(["-MP"]), &call.directory, &record.marker()).map(|()| status)
}

fn note_compile(call: &Call, record: &Record, mut product: Product, output: &Path) -> Result<()> {
    product.part.source = to_text(normalised(&call.directory.join(from_text(&product.part.source))).as_os_str());
    record.note_compile(&product.typed, output, &product.part, &product.plain)
}

fn output_of(call: &Call) -> PathBuf {
    call.directory.join(call.arguments.output().unwrap_or("a.out".as_ref()))
}

fn note_link(call: &Call, record: &Record, (link, products): (LinkCommand, Vec<Product>)) -> Result<()> {
    products.into_iter().try_for_each(|product| note_compile(call, record, product, &output_of(call)))?;
    record.note_link(&link)
}

/// Records a link that has failed only because its image is too large, and says whether this is one.
fn note_overflow(call: &Call, record: &Record) -> Result<bool> {
    let scratch = Scratch::new()?;
    let (link, products) = call.link(WISH, &scratch)?;
    // lld writes no such image, so there would be nothing to measure.
    if !link.makes_image() || !link.trace().map(|trace| trace.image.is_ok() && !trace.overflows.is_empty())? {
        return Ok(false);
    }
    note_link(call, record, (link, products)).map(|()| true)
}

fn note(call: &Call, record: &Record) -> Result<()> {
    if !call.arguments.links() {
        let paired = call.compiled(WISH)?.into_iter().map(|product| (product.path.clone(), product));
        return paired.into_iter().try_for_each(|(output, product)| note_compile(call, record, product, &output));
    }
    let (scratch, output) = (Scratch::new()?, output_of(call));
    // A precompiled header is made by a command that looks like a link.
    let is_header = output.extension().is_some_and(|ending| ending == "gch" || ending == "pch");
    if !output.is_file() || is_header || call.arguments.has("-Wl,--version -Wl,-v") {
        return Ok(());
    }
    let (link, products) = call.link(WISH, &scratch)?;
    if link.makes_image() { note_link(call, record, (link, products)) } else { Ok(()) }
}
