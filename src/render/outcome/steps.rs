//! A job's steps, as they are announced on a console.

use crate::{
    model::Side,
    protocol::{End, Phase, Step},
    render::markdown::one_line,
};

/// `head: build`, `base: run 3`.
pub fn name(side: Side, phase: Phase, round: u32) -> String {
    let round = if round > 1 { format!(" {round}") } else { String::new() };
    format!("{}: {}{round}", side.as_str(), phase.as_str())
}

pub fn ended(step: &Step) -> String {
    let how = match &step.end {
        End::Exit(0) => "done".into(),
        End::Exit(code) => format!("exit code {code}"),
        End::Signal(signal) => format!("killed by signal {signal}"),
        End::TimedOut => "timed out".into(),
        End::Cancelled => "cancelled".into(),
        End::Error(cause) => one_line(cause),
    };
    let seconds = step.milliseconds as f64 / 1000.0;
    format!("{}: {how} ({seconds:.1} s)", name(step.side, step.phase, step.round))
}
