//! What a recipe for a linked image has beside the choices.

use irgym_protocol::Digest;
use serde::{Deserialize, Serialize};

use crate::image::inputs::Standing;
use crate::image::part::{Part, last_name};
use crate::image::stock::Stock;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ImageRecipe {
    /// The name of the file that the link writes.
    pub name: String,
    /// The least stock build, which is the one to make unless the choices beat it.
    pub baseline: Stock,
    /// Each compile of C or C++ that the link loads.
    pub parts: Vec<PartRecipe>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PartRecipe {
    pub path: String,
    /// Of the source, its own headers and its flags.
    pub inputs: Digest,
    #[serde(default, skip_serializing_if = "is_fit")]
    pub standing: Standing,
}

fn is_fit(standing: &Standing) -> bool {
    *standing == Standing::Fit
}

impl ImageRecipe {
    pub(crate) fn knows(&self, inputs: Digest) -> bool {
        self.parts.iter().any(|known| known.inputs == inputs)
    }

    pub(crate) fn has_file(&self, name: &str) -> bool {
        self.parts.iter().any(|known| last_name(&known.path) == name)
    }

    /// A file that has been edited goes by its name.
    pub(crate) fn standing(&self, part: &Part) -> Standing {
        let namesake = |known: &&PartRecipe| last_name(&known.path) == part.file_name() && !is_fit(&known.standing);
        let same = self.parts.iter().find(|known| known.inputs == part.inputs);
        same.or_else(|| self.parts.iter().find(namesake)).map_or(Standing::Fit, |known| known.standing)
    }
}
