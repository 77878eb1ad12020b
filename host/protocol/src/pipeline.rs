//! `opt -passes` text as a tree. It knows the syntax, and nothing of which passes there are.

use std::fmt;
use std::str::FromStr;

use crate::{Error, Result};

/// Clang's own pipelines are six deep.
const MAX_DEPTH: usize = 64;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Pipeline(pub Vec<Pass>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Pass {
    /// With its parameters, as in `simplifycfg<no-keep-loops>`.
    pub text: String,
    /// What an adaptor such as `function(…)` runs.
    pub inner: Option<Pipeline>,
}

impl Pass {
    /// Without its parameters.
    pub fn name(&self) -> &str {
        self.text.split('<').next().unwrap_or_default()
    }
}

impl Pipeline {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// `adaptor(self)`.
    pub fn within(self, adaptor: &str) -> Self {
        Self(vec![Pass { text: adaptor.into(), inner: Some(self) }])
    }

    /// Puts passes before the first of this name at the top level.
    pub fn insert_before(&mut self, anchor: &str, passes: Self) -> Result<()> {
        let missing = || Error::input(format_args!("the pipeline has no `{anchor}` to put `{passes}` before"));
        let at = self.0.iter().position(|pass| pass.name() == anchor).ok_or_else(missing)?;
        self.0.splice(at..at, passes.0);
        Ok(())
    }

    /// Calls `edit` on each pass at any depth, an adaptor before what it runs.
    pub fn for_each(&mut self, edit: &mut impl FnMut(&mut Pass)) {
        for pass in &mut self.0 {
            edit(pass);
            pass.inner.iter_mut().for_each(|inner| inner.for_each(edit));
        }
    }

    /// Whether a pass at any depth is like this.
    pub fn any(&self, test: &impl Fn(&Pass) -> bool) -> bool {
        self.0.iter().any(|pass| test(pass) || pass.inner.as_ref().is_some_and(|inner| inner.any(test)))
    }

    /// Reads passes up to a `)` or the end, and leaves the rest.
    fn read(rest: &mut &str, depth: usize) -> Result<Self, &'static str> {
        let mut passes = Vec::new();
        if depth > MAX_DEPTH {
            return Err("it is nested too deeply");
        }
        if rest.trim_start().is_empty() || rest.trim_start().starts_with(')') {
            *rest = rest.trim_start();
            return Ok(Self(passes));
        }
        loop {
            let (text, after) = rest.split_at(rest.find([',', '(', ')']).unwrap_or(rest.len()));
            let mut pass = Pass { text: text.trim().into(), inner: None };
            *rest = after;
            if pass.text.is_empty() {
                return Err("a pass has no name");
            }
            if let Some(inside) = rest.strip_prefix('(') {
                *rest = inside;
                pass.inner = Some(Self::read(rest, depth + 1)?);
                *rest = rest.strip_prefix(')').ok_or("a parenthesis is never closed")?.trim_start();
            }
            passes.push(pass);
            match rest.strip_prefix(',') {
                Some(more) => *rest = more,
                None => return Ok(Self(passes)),
            }
        }
    }
}

impl FromStr for Pipeline {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut rest = text;
        let read = Self::read(&mut rest, 0);
        read.and_then(
            |pipeline| if rest.is_empty() { Ok(pipeline) } else { Err("a comma or a parenthesis is missing") },
        )
        .map_err(|why| Error::usage(format_args!("`{text:.200}` is no pipeline: {why}")))
    }
}

/// One after the other.
impl FromIterator<Self> for Pipeline {
    fn from_iter<I: IntoIterator<Item = Self>>(pipelines: I) -> Self {
        Self(pipelines.into_iter().flat_map(|pipeline| pipeline.0).collect())
    }
}

impl fmt::Display for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (index, Pass { text, inner }) in self.0.iter().enumerate() {
            write!(f, "{}{text}", if index == 0 { "" } else { "," })?;
            inner.iter().try_for_each(|inner| write!(f, "({inner})"))?;
        }
        Ok(())
    }
}
