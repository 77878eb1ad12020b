//! `irgym cc --record`: the command as typed, and a note of it.

use std::path::Path;
use std::process::ExitStatus;

use irgym_process::Scratch;
use irgym_protocol::Result;
use irgym_toolchain::database::normalised;
use irgym_toolchain::dependencies;
use irgym_toolchain::words::{from_text, to_text};

use super::Call;
use super::products::{Product, Wish};
use crate::image::record::Record;
use crate::image::unless_fatal;

/// Each stock build is measured later, perhaps when generated sources have gone. So all that it needs is compiled now.
const WISH: Wish = Wish { needs_lto: true, is_known: &|_| false };

pub(super) fn run(call: &Call, folder: &Path) -> Result<ExitStatus> {
    if !call.builds() {
        return call.invocation.as_typed();
    }
    let record = Record::create(&call.directory.join(folder))?;
    let status = call.invocation.as_typed()?;
    if !status.success() {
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

fn note(call: &Call, record: &Record) -> Result<()> {
    let note_compile = |mut product: Product, output: &Path| {
        product.part.source = to_text(normalised(&call.directory.join(from_text(&product.part.source))).as_os_str());
        record.note_compile(&product.typed, output, &product.part, &product.plain)
    };
    if !call.arguments.links() {
        let paired = call.compiled(WISH)?.into_iter().map(|product| (product.path.clone(), product));
        return paired.into_iter().try_for_each(|(output, product)| note_compile(product, &output));
    }
    let (scratch, output) = (Scratch::new()?, call.directory.join(call.arguments.output().unwrap_or("a.out".as_ref())));
    // A precompiled header is made by a command that looks like a link.
    let is_header = output.extension().is_some_and(|ending| ending == "gch" || ending == "pch");
    if !output.is_file() || is_header || call.arguments.has("-Wl,--version -Wl,-v") {
        return Ok(());
    }
    let (link, products) = call.link(WISH, &scratch)?;
    if link.makes_image() {
        products.into_iter().try_for_each(|product| note_compile(product, &output))?;
        record.note_link(&link)?;
    }
    Ok(())
}
