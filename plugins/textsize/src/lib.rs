//! Code and data sizes of objects, executables and archives, counted as `llvm-size` counts them, and what a linked
//! image takes of flash and RAM.

mod artifact;
mod functions;
mod image;
mod sections;

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use irgym_plugin::{Error, Module, Observer, Options, Result, Space, Value, ValueKind, log};
use object::File;

use crate::image::Image;

/// Bytes by name. A name may recur.
type Sizes = Vec<(String, u64)>;

struct TextSize;

impl Observer for TextSize {
    fn spaces() -> Vec<Space> {
        let cost = |name, description, needs| {
            Space::integer_cost(name, description).with_hint("needs", needs).with_hint("adds-up", "true")
        };
        let size = |name, description| cost(name, description, "object").with_hint("function-price", "bytes");
        let linked = |name, description| Space::integer_cost(name, description).with_hint("needs", "build");
        let breakdown = |name, description, part| {
            Space::new(name, description, ValueKind::NamedIntegers).with_hint("breakdown", part)
        };
        [
            cost("ObjectTextSizeBytes", "Text size after `clang -c` with no -O", "module"),
            size("TextSizeBytes", "Text size of the build, or of the module lowered as for -Oz"),
            size("FlashBytes", "TextSizeBytes plus initialised data"),
            linked("ImageBytes", "What the linked image stores in flash: allocated sections that have contents")
                .with_hint("function-price", "bytes"),
            linked(
                "RamBytes",
                "What the linked image takes of RAM: sections that are copied there or have no contents",
            )
            .with_hint("reports", "ram"),
            breakdown("SectionSizes", "Bytes in each section of the build", "sections"),
            breakdown("FunctionSizes", "Bytes in each function of the build, largest first", "functions"),
        ]
        .map(|space| space.at_least(0.0))
        .into()
    }

    fn observe(module: &Module, space: &str, _: &Options) -> Result<Value> {
        let (origin, bytes) = if space == "ObjectTextSizeBytes" {
            ("the module's object", module.unoptimised_object()?)
        } else if module.has_build_command() {
            ("what the build command made", module.build()?.bytes()?)
        } else if matches!(space, "ImageBytes" | "RamBytes") {
            ("the linked program", module.build()?.bytes()?)
        } else {
            ("the module's object", module.object()?)
        };
        let refuse = |problem| Error::new(format_args!("{origin} {problem}"));
        let files = artifact::object_files(&bytes).map_err(refuse)?;
        let columns = || files.iter().map(sections::columns);
        Ok(match space {
            "ObjectTextSizeBytes" | "TextSizeBytes" => Value::Integer(total(columns().map(|columns| columns.text))),
            "FlashBytes" => Value::Integer(total(columns().flat_map(|columns| [columns.text, columns.data]))),
            "ImageBytes" => Value::Integer(total(Image::of(&files).map_err(refuse)?.flash())),
            "RamBytes" => Value::Integer(total(Image::of(&files).map_err(refuse)?.ram())),
            "SectionSizes" => Value::NamedIntegers(totals_by_name(&files, sections::sizes)),
            "FunctionSizes" => {
                let mut sizes = totals_by_name(&files, functions::sizes);
                if sizes.is_empty() && module.has_build_command() {
                    log::warning("what the build command made names no function: it may have been stripped");
                }
                sizes.sort_by(|left, right| right.1.cmp(&left.1).then_with(|| left.0.cmp(&right.0)));
                Value::NamedIntegers(sizes)
            }
            _ => return Err(Error::unknown_space(space)),
        })
    }
}

fn total(sizes: impl IntoIterator<Item = u64>) -> i64 {
    sizes.into_iter().fold(0, i64::saturating_add_unsigned)
}

/// Names in a value must be distinct, so sizes that share one are added up where it first appears.
fn totals_by_name(files: &[File], sizes: fn(&File) -> Sizes) -> Vec<(String, i64)> {
    let mut totals = Vec::<(String, i64)>::new();
    let mut positions = HashMap::new();
    for (name, size) in files.iter().flat_map(sizes) {
        let position = match positions.entry(name) {
            Entry::Occupied(entry) => *entry.get(),
            Entry::Vacant(entry) => {
                totals.push((entry.key().clone(), 0));
                *entry.insert(totals.len() - 1)
            }
        };
        totals[position].1 = totals[position].1.saturating_add_unsigned(size);
    }
    totals
}

irgym_plugin::export!(TextSize);
