//! Cutting a module into pieces, and merging them again.

pub mod cut;
pub mod merge;
