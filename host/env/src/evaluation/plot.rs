//! Results as an SVG: a line for each program, with a bar for each policy that starts at clang's figure.

use std::collections::HashMap;

use irgym_process::text;
use maud::html;

use super::table::ratio;
use super::{Report, Results, geomean};

/// Okabe and Ito's, which most colour-blind readers can tell apart.
const COLOURS: [&str; 6] = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"];
const NAME_CHARS: usize = 36;
const LEFT: f64 = 260.0;
const WIDTH: f64 = 420.0;
const MARGIN: f64 = 70.0;
const BAR: f64 = 14.0;
const GAP: f64 = 6.0;

/// A name, and each policy's mean over its seeds, if it has a result.
type Line<'a> = (&'a str, Vec<Option<f64>>);

impl Report<'_> {
    /// The axis is logarithmic, so half the cost is as far to the right as twice the cost is to the left.
    pub fn svg(&self) -> String {
        let (lines, policies) = (self.lines(), self.0.len() as f64);
        let logs =
            lines.iter().flat_map(|(_, ratios)| ratios.iter().flatten()).filter(|it| **it > 0.0).map(|it| it.ln());
        let (low, high) = logs.fold((-0.01, 0.01), |(low, high): (f64, f64), log| (low.min(log), high.max(log)));
        let x = |ratio: f64| (LEFT + MARGIN + (ratio.ln() - low) / (high - low) * WIDTH).round();
        let (top, pitch) = ((policies + 1.0) * (BAR + GAP), policies * BAR + GAP);
        let bottom = top + lines.len() as f64 * pitch;
        let (width, height) = (LEFT + WIDTH + 2.0 * MARGIN, bottom + 2.0 * (BAR + GAP));
        let colour = |policy: usize| COLOURS[policy % COLOURS.len()];
        let svg = html! {
            svg xmlns="http://www.w3.org/2000/svg" width=(width) height=(height) viewBox={"0 0 " (width) " " (height)}
                font-family="sans-serif" font-size="12" {
                rect width="100%" height="100%" fill="white" {}
                @for (policy, Results { policy: name, cost, baseline, .. }) in self.0.iter().enumerate() {
                    @let y = GAP + policy as f64 * (BAR + GAP);
                    rect x=(LEFT) y=(y) width=(BAR) height=(BAR) fill=(colour(policy)) {}
                    text x=(LEFT + BAR + GAP) y=(y + BAR - 3.0) { (shown(name)) ": " (shown(cost)) " against clang -" (baseline) }
                }
                @for (place, (name, ratios)) in lines.iter().enumerate() {
                    @let y = top + place as f64 * pitch;
                    text x=(LEFT) y=(y + pitch / 2.0 + 1.0) text-anchor="end" { (shown(name)) }
                    @for (policy, value) in ratios.iter().enumerate().filter_map(|(policy, it)| Some((policy, (*it)?))) {
                        @let (y, end) = (y + policy as f64 * BAR, x(if value > 0.0 { value } else { 1.0 }));
                        rect x=(end.min(x(1.0))) y=(y) width=((end - x(1.0)).abs()) height=(BAR - 2.0) fill=(colour(policy)) {}
                        text x=(end + if value < 1.0 { -4.0 } else { 4.0 }) y=(y + BAR - 4.0) font-size="10"
                            text-anchor=(if value < 1.0 { "end" } else { "start" }) {
                            @if value > 0.0 { (ratio(value)) } @else { "failed" }
                        }
                    }
                }
                line x1=(x(1.0)) x2=(x(1.0)) y1=(top - GAP) y2=(bottom) stroke="black" {}
                text x=(LEFT + MARGIN + WIDTH / 2.0) y=(bottom + BAR + GAP) text-anchor="middle" {
                    "clang's cost over the policy's, on a log scale: right of the line is better"
                }
            }
        };
        svg.into_string() + "\n"
    }

    fn lines(&self) -> Vec<Line<'_>> {
        let (mut names, mut ratios) = (Vec::new(), HashMap::new());
        for (policy, results) in self.0.iter().enumerate() {
            for row in &results.rows {
                let each = ratios.entry(row.name()).or_insert_with(|| {
                    names.push(row.name());
                    vec![Vec::new(); self.0.len()]
                });
                each[policy].push(row.cost.ratio);
            }
        }
        let mean = |ratios: &Vec<f64>| (!ratios.is_empty()).then(|| geomean(ratios.iter().copied()));
        let lines = names.into_iter().map(|name| (name, ratios[name].iter().map(mean).collect()));
        lines.chain([("overall", self.0.iter().map(|results| Some(results.geomean())).collect())]).collect()
    }
}

/// The end of a long path says the most.
fn shown(name: &str) -> String {
    let name = text::escape_line(name);
    let extra = name.chars().count().saturating_sub(NAME_CHARS);
    (extra > 0).then_some('…').into_iter().chain(name.chars().skip(extra)).collect()
}
