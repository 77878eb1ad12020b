//! From sources to measured objects: each file's baseline, and any candidate beside it.

pub mod compiler;
pub mod cost;
pub mod estimator;
pub mod evaluator;
mod lto;
pub mod memo;
pub mod noise;
pub mod project;
pub mod unit;
pub mod whole;
