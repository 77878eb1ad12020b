//! Proposes choices and keeps the best. It knows a cost only by what [`crate::evaluate`] says of it.

pub mod credit;
pub mod file;
mod moves;
pub mod offer;
mod propose;
mod prune;
mod repeat;
pub mod schedule;
