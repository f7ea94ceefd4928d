//! A job's steps, as they are announced on a console.

use crate::{
    model::Side,
    protocol::{ExecStep, StepEnd, StepPhase},
    render::markdown::one_line,
};

/// `head: build`, `base: run 3`.
pub fn name(side: Side, phase: StepPhase, round: u32) -> String {
    let round = if round > 1 { format!(" {round}") } else { String::new() };
    format!("{}: {}{round}", side.as_str(), phase.as_str())
}

pub fn ended(step: &ExecStep) -> String {
    let how = match &step.end {
        StepEnd::Exit(0) => "done".into(),
        StepEnd::Exit(code) => format!("exit code {code}"),
        StepEnd::Signal(signal) => format!("killed by signal {signal}"),
        StepEnd::TimedOut => "timed out".into(),
        StepEnd::Cancelled => "cancelled".into(),
        StepEnd::Error(cause) => one_line(cause),
    };
    let seconds = step.milliseconds as f64 / 1000.0;
    format!("{}: {how} ({seconds:.1} s)", name(step.side, step.phase, step.round))
}
