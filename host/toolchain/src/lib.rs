//! The one reader of compiler commands.
