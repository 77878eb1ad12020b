//! What outlining would take off some functions, given the rest of the module.
//!
//! Functions are priced with nothing outlined, so that each has one price whatever the others are. But code that others
//! have too costs only a call. This is a model of that, which takes the greatest saving first, as the outliners do.

use std::collections::{BinaryHeap, HashMap};
use std::ops::Range;

use irgym_protocol::choices::Name;
use irgym_protocol::compile::Step;

use crate::evaluate::estimator::Estimate;

const LONGEST: usize = 48;
const RETURN_BYTES: u32 = 2;

#[derive(Default)]
pub(super) struct Sharing {
    /// Of all the functions, each of which ends in a barrier.
    steps: Vec<Step>,
    ranges: HashMap<Name, Range<usize>>,
    starts: Vec<Start>,
    places: HashMap<Step, Vec<usize>>,
    call_bytes: u32,
    overhead: u32,
}

/// What starts at a step, and how long it is.
#[derive(Clone, Copy, PartialEq)]
enum Start {
    /// Any part of it from here can be shared.
    Unshared(usize),
    /// Only all of it can.
    Outlined(usize),
}

/// A sequence, where it is among the steps that are being priced, and where else in the module.
struct Repeat {
    length: usize,
    bytes: u32,
    own: Vec<usize>,
    others: Vec<usize>,
}

impl Sharing {
    pub fn new(estimate: &Estimate) -> Self {
        let (mut sharing, mut steps) = (Self::default(), Vec::new());
        for (name, made) in estimate.functions.iter().filter(|(_, made)| !made.code.steps.is_empty()) {
            (sharing.call_bytes, sharing.overhead) = (made.code.call_bytes, made.code.overhead);
            sharing.ranges.insert(name.clone(), steps.len()..steps.len() + made.code.steps.len());
            steps.extend(&made.code.steps);
        }
        let mut starts = vec![Start::Unshared(LONGEST); steps.len()];
        for site in sharing.outline(&steps, &[]).1 {
            starts[site.clone()].fill(Start::Outlined(0));
            starts[site.start] = Start::Outlined(site.len());
        }
        let mut run = 0;
        for (place, (start, &step)) in starts.iter_mut().zip(&steps).enumerate().rev() {
            run = if matches!(start, Start::Unshared(_)) && step != Step::BARRIER { run + 1 } else { 0 };
            *start = if matches!(start, Start::Unshared(_)) { Start::Unshared(run) } else { *start };
            if start.length() > 0 {
                sharing.places.entry(step).or_default().push(place);
            }
        }
        Self { steps, starts, ..sharing }
    }

    /// What these functions save if they are as `estimate` has them, and the others stay as they were.
    pub fn saving(&self, estimate: &Estimate, names: &[Name]) -> f64 {
        let made = names.iter().filter_map(|name| estimate.functions.get(name));
        let steps: Vec<_> = made.flat_map(|made| &made.code.steps).copied().collect();
        let replaced: Vec<_> = names.iter().filter_map(|name| self.ranges.get(name)).cloned().collect();
        if self.steps.is_empty() { 0.0 } else { self.outline(&steps, &replaced).0.into() }
    }

    /// The bytes saved, and the parts of `steps` that become calls.
    fn outline(&self, steps: &[Step], replaced: &[Range<usize>]) -> (u32, Vec<Range<usize>>) {
        let repeats = self.repeats(steps, replaced);
        let (mut is_taken, mut saved, mut sites) = (vec![false; steps.len()], 0, Vec::new());
        let mut queue: BinaryHeap<_> = repeats.iter().map(|it| self.offer(it, steps, &is_taken).0).zip(0..).collect();
        while let Some((promised @ 1.., index)) = queue.pop() {
            let (saving, places) = self.offer(&repeats[index], steps, &is_taken);
            if saving < promised {
                queue.push((saving, index));
                continue;
            }
            places.iter().for_each(|place| is_taken[place.clone()].fill(true));
            sites.extend(places);
            saved += saving;
        }
        (saved, sites)
    }

    /// Each repeat is split by the step that follows it, which gives those that are one longer.
    fn repeats(&self, steps: &[Step], replaced: &[Range<usize>]) -> Vec<Repeat> {
        let mut pending = vec![Repeat { length: 0, bytes: 0, own: (0..steps.len()).collect(), others: Vec::new() }];
        let mut repeats = Vec::new();
        while let Some(repeat @ Repeat { length, .. }) = pending.pop() {
            let mut starts = repeat.own.clone();
            starts.retain(|start| length == 0 || (length < LONGEST && !steps[start + length - 1].ends()));
            starts.sort_by_key(|start| steps[start + length]);
            for own in starts.chunk_by(|a, b| steps[a + length] == steps[b + length]) {
                let step = steps[own[0] + length];
                let goes_on = |&place: &usize| match length {
                    0 => !replaced.iter().any(|range| range.contains(&place)),
                    _ => self.starts[place].length() > length && self.steps[place + length] == step,
                };
                let so_far = if length == 0 { self.places.get(&step) } else { Some(&repeat.others) };
                let others: Vec<_> = so_far.into_iter().flatten().copied().filter(goes_on).collect();
                if step != Step::BARRIER && own.len() + others.len() > 1 {
                    pending.push(Repeat {
                        length: length + 1,
                        bytes: repeat.bytes + step.bytes(),
                        own: own.into(),
                        others,
                    });
                }
            }
            repeats.extend((repeat.bytes > self.call_bytes).then_some(repeat));
        }
        repeats
    }

    /// What the module gains from those places of a repeat that are still free, beyond what it gains from the others.
    fn offer(&self, repeat: &Repeat, steps: &[Step], is_taken: &[bool]) -> (u32, Vec<Range<usize>>) {
        let mut places: Vec<Range<usize>> = Vec::new();
        for place in repeat.own.iter().map(|&start| start..start + repeat.length) {
            if places.last().is_none_or(|last| last.end <= place.start) && !is_taken[place.clone()].contains(&true) {
                places.push(place);
            }
        }
        let fits = |place: &&usize| !matches!(self.starts[**place], Start::Outlined(all) if all != repeat.length);
        let others = repeat.others.iter().filter(fits).count();
        let exit = if steps[repeat.own[0] + repeat.length - 1].ends() { 0 } else { RETURN_BYTES };
        let saving = |sites: usize| {
            (sites as u32 * (repeat.bytes - self.call_bytes)).saturating_sub(repeat.bytes + exit + self.overhead)
        };
        (saving(others + places.len()) - saving(others), places)
    }
}

impl Start {
    fn length(self) -> usize {
        let (Self::Unshared(length) | Self::Outlined(length)) = self;
        length
    }
}
