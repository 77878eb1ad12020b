//! The best cost over time, as SVG.

use maud::{Markup, html};

use super::outcome::Outcome;

const LEFT: f64 = 70.0;
const RIGHT: f64 = 850.0;
/// Where the baseline is drawn.
const TOP: f64 = 24.0;
/// Where the best cost is drawn.
const BOTTOM: f64 = 220.0;
const TICKS: [f64; 5] = [0.0, 0.25, 0.5, 0.75, 1.0];

pub fn chart(outcome: &Outcome) -> Markup {
    let Some(last) = outcome.history.last() else { return html! {} };
    let (high, low) = (last.baseline, outcome.history.iter().map(|point| point.best).fold(last.baseline, f64::min));
    let x = |seconds: f64| tenths(LEFT + (RIGHT - LEFT) * seconds / last.seconds.max(1e-3));
    let y = |cost: f64| tenths(if high > low { TOP + (BOTTOM - TOP) * (high - cost) / (high - low) } else { TOP });
    let is_whole = high.fract() == 0.0 && low.fract() == 0.0;
    let costs = TICKS.map(|tick| high - (high - low) * tick).map(|cost| if is_whole { cost.round() } else { cost });
    let steps: String =
        outcome.history.iter().map(|point| format!("H{}V{}", x(point.seconds), y(point.best))).collect();
    html! {
        svg viewBox="0 0 880 260" role="img" aria-label="The best cost over time" {
            @for cost in costs {
                path.grid d={ "M" (LEFT) " " (y(cost)) "H" (RIGHT) } {}
                text x="62" y=(y(cost)) dy="4" text-anchor="end" { (Outcome::show(cost)) }
            }
            @for seconds in TICKS.map(|tick| last.seconds * tick) {
                text x=(x(seconds)) y="250" text-anchor="middle" { (tenths(seconds)) " s" }
            }
            path.baseline d={ "M" (LEFT) " " (TOP) "H" (RIGHT) } {}
            text x=(RIGHT) y="16" text-anchor="end" { (outcome.baseline_name()) }
            path.best d={ "M" (LEFT) " " (TOP) (steps) } {}
        }
    }
}

fn tenths(number: f64) -> String {
    format!("{number:.1}")
}
