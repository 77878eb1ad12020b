//! Proposes choices and keeps the best. It knows a cost only by what [`crate::evaluate`] says of it.

mod advice;
pub mod credit;
mod draft;
pub mod file;
mod moves;
pub mod offer;
mod propose;
mod prune;
mod repeat;
pub mod schedule;
mod sharing;
