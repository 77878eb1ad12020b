//! What the compiler knows, as rows. [`crate::analysis`] and [`crate::machine`] have the raw columns.

use crate::analysis::{attributes, locations, loops, remarks};
use crate::bindings::irgym::spaces::others;
use crate::machine::routines::Origin;
use crate::machine::{frames, routine_calls, routines};
use crate::{Error, Module, Result, Value, ir};

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Loop {
    /// A row of `blocks`.
    pub header: usize,
    /// The loop that it lies directly in.
    pub parent: Option<usize>,
}

/// A place in the source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Remark {
    /// `passed`, `missed` or `analysis`.
    pub kind: String,
    pub pass: String,
    pub name: String,
    pub function: String,
    pub message: String,
    pub place: Option<Place>,
    pub arguments: Vec<(String, String)>,
}

/// A function of machine code.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Routine {
    pub name: String,
    /// The most stack that it takes by itself.
    pub bytes: u64,
    /// Why that is no bound: `absent`, `dynamic` or `unreadable`.
    pub gap: Option<String>,
    pub calls: Vec<RoutineCall>,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RoutineCall {
    /// `None` for a call through a pointer.
    pub callee: Option<usize>,
    /// The most stack that the caller holds meanwhile.
    pub bytes: u64,
}

impl Module {
    /// The value of another space. The reading space must name it, in [`Cost::READS`](crate::Cost::READS) or with
    /// [`Space::reading`](crate::Space::reading).
    pub fn read(&self, space: &str) -> Result<Value> {
        others::read(space)
    }

    /// The same, for a space that is one number.
    pub fn number(&self, space: &str) -> Result<f64> {
        match self.read(space)? {
            Value::Integer(number) => Ok(number as f64),
            Value::Real(number) => Ok(number),
            _ => Err(Error::new(format_args!("{space} is not a number"))),
        }
    }

    /// For each instruction, the function that it calls directly.
    pub fn callees(&self) -> Vec<Option<usize>> {
        let mut callees = vec![None; ir::blocks::instruction_counts().iter().sum::<u32>() as usize];
        for (row, callee) in ir::calls::instructions().into_iter().zip(ir::calls::callees()) {
            callees[row as usize] = index(callee);
        }
        callees
    }

    /// A loop comes before those inside it.
    pub fn loops(&self) -> Vec<Loop> {
        let rows = loops::headers().into_iter().zip(loops::parents());
        rows.map(|(header, parent)| Loop { header: header as usize, parent: index(parent) }).collect()
    }

    /// For each function, the names of its attributes with their values.
    pub fn attributes(&self) -> Vec<Vec<(String, String)>> {
        let mut all = vec![Vec::new(); ir::functions::block_counts().len()];
        let pairs = attributes::names().into_iter().zip(attributes::values());
        attributes::functions().into_iter().zip(pairs).for_each(|(row, pair)| all[row as usize].push(pair));
        all
    }

    /// For each instruction, where its source is. That takes debug information.
    pub fn places(&self) -> Vec<Option<Place>> {
        let (names, points) = (locations::file_names(), locations::lines().into_iter().zip(locations::columns()));
        let place = |(file, (line, column))| Some(Place { file: names[index(file)?].clone(), line, column });
        locations::files().into_iter().zip(points).map(place).collect()
    }

    /// Those of the last step, for a space that is [`Space::per_step`](crate::Space::per_step).
    pub fn remarks(&self) -> Vec<Remark> {
        let points = remarks::files().into_iter().zip(remarks::lines()).zip(remarks::columns());
        let places = points.map(|((file, line), column)| (!file.is_empty()).then_some(Place { file, line, column }));
        let sorts = remarks::kinds().into_iter().zip(remarks::passes()).zip(remarks::names());
        let texts = remarks::functions().into_iter().zip(remarks::messages()).zip(remarks::arguments());
        let remark = |((((kind, pass), name), ((function, message), arguments)), place)| Remark {
            kind,
            pass,
            name,
            function,
            message,
            place,
            arguments,
        };
        sorts.zip(texts).zip(places).map(remark).collect()
    }

    /// Each function of the module's object, with what `-fstack-usage` gives for it.
    pub fn frames(&self) -> Result<Vec<(String, u64)>> {
        Ok(frames::names()?.into_iter().zip(frames::sizes()?).collect())
    }

    /// Those of the build if the program has a build command, and otherwise of the module's object.
    pub fn routines(&self) -> Result<Vec<Routine>> {
        let of = if self.has_build_command() { Origin::Build } else { Origin::Object };
        let rows = routines::names(of)?.into_iter().zip(routines::sizes(of)?).zip(routines::gaps(of)?);
        let routine = |((name, bytes), gap): (_, String)| Routine {
            name,
            bytes,
            gap: Some(gap).filter(|gap| !gap.is_empty()),
            calls: Vec::new(),
        };
        let mut all: Vec<_> = rows.map(routine).collect();
        let calls = routine_calls::callees(of)?.into_iter().zip(routine_calls::depths(of)?);
        for (caller, (callee, bytes)) in routine_calls::callers(of)?.into_iter().zip(calls) {
            all[caller as usize].calls.push(RoutineCall { callee: index(callee), bytes });
        }
        Ok(all)
    }
}

fn index(row: Option<u32>) -> Option<usize> {
    row.map(|row| row as usize)
}
