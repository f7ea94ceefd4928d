//! Progress of jobs on this machine. It goes to stderr, so that stdout holds only the report.

use std::{
    io::{self, IsTerminal as _, Write as _},
    time::Duration,
};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::{
    exec::StepWatcher,
    local::RunWatcher,
    model::Side,
    protocol::{ExecStep, StepPhase},
    render::{markdown::one_line, outcome::steps},
};

/// Slow enough not to disturb a benchmark.
const TICK: Duration = Duration::from_millis(250);

#[derive(Debug)]
pub struct ProgressDisplay {
    job: String,
    display: Display,
}

#[derive(Debug)]
enum Display {
    Spinner(ProgressBar),
    /// A line for each step, with what its script prints.
    Everything,
    /// A line for each job.
    Jobs,
}

impl ProgressDisplay {
    pub fn new(verbose: bool) -> Self {
        let display = match (verbose, io::stderr().is_terminal()) {
            (true, _) => Display::Everything,
            (false, true) => Display::Spinner(spinner()),
            (false, false) => Display::Jobs,
        };
        Self { job: String::new(), display }
    }
}

fn spinner() -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} {elapsed:>3} {prefix}  {wide_msg:.dim}");
    let bar = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
    bar.set_style(style.expect("the template is fixed"));
    bar.enable_steady_tick(TICK);
    bar
}

fn say(line: &str) {
    writeln!(io::stderr(), "{line}").ok();
}

impl RunWatcher for ProgressDisplay {
    fn job_started(&mut self, name: &str) {
        self.job = one_line(name);
        match &self.display {
            Display::Spinner(bar) => bar.reset_elapsed(),
            Display::Jobs => say(&format!("Running {}", self.job)),
            Display::Everything => {}
        }
    }
}

impl StepWatcher for ProgressDisplay {
    fn started(&mut self, side: Side, phase: StepPhase, round: u32) {
        let step = format!("{}, {}", self.job, steps::name(side, phase, round));
        match &self.display {
            Display::Spinner(bar) => {
                bar.set_prefix(step);
                bar.set_message("");
            }
            Display::Everything => say(&step),
            Display::Jobs => {}
        }
    }

    fn printed(&mut self, bytes: &[u8]) {
        match &self.display {
            Display::Spinner(bar) => {
                let last = bytes.trim_ascii_end().rsplit(|byte| b"\r\n".contains(byte)).next();
                let plain = strip_ansi_escapes::strip(last.unwrap_or_default());
                bar.set_message(one_line(&String::from_utf8_lossy(&plain)));
            }
            Display::Everything => drop(io::stderr().write_all(bytes)),
            Display::Jobs => {}
        }
    }

    fn ended(&mut self, step: &ExecStep) {
        if let Display::Everything = self.display {
            say(&format!("{}, {}", self.job, steps::ended(step)));
        }
    }
}
