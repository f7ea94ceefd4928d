//! Progress of jobs on this machine. It goes to stderr, so that stdout holds only the report.

use std::{
    io::{self, IsTerminal as _, Write as _},
    time::Duration,
};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::{
    bisect::Bisection,
    exec::StepWatcher,
    local::{RunWatcher, SearchWatcher},
    model::Side,
    protocol::{ExecStep, StepPhase},
    render::{markdown::one_line, outcome::steps},
};

/// The spinner's interval, long enough not to disturb a benchmark.
const TICK: Duration = Duration::from_millis(250);

#[derive(Debug)]
pub struct ProgressDisplay {
    job: String,

    /// Jobs go by the name of their group, not by their own.
    is_in_group: bool,
    mode: ProgressMode,
}

#[derive(Debug)]
enum ProgressMode {
    Spinner(ProgressBar),
    /// A line for each step, with what its script prints.
    Everything,
    /// A line for each job.
    Jobs,
}

impl ProgressDisplay {
    pub fn new(verbose: bool) -> Self {
        let mode = if verbose {
            ProgressMode::Everything
        } else if io::stderr().is_terminal() {
            ProgressMode::Spinner(spinner())
        } else {
            ProgressMode::Jobs
        };
        Self { job: String::new(), mode, is_in_group: false }
    }

    pub fn start_group(&mut self, name: &str) {
        self.is_in_group = false;
        self.job_started(name);
        self.is_in_group = true;
    }
}

fn spinner() -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} {elapsed:>3} {prefix}  {wide_msg:.dim}");
    let bar = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
    bar.set_style(style.expect("the template is fixed"));
    bar.enable_steady_tick(TICK);
    bar
}

fn print_line(line: &str) {
    writeln!(io::stderr(), "{line}").ok();
}

impl RunWatcher for ProgressDisplay {
    fn job_started(&mut self, name: &str) {
        if self.is_in_group {
            return;
        }
        self.job = one_line(name);
        match &self.mode {
            ProgressMode::Spinner(bar) => bar.reset_elapsed(),
            ProgressMode::Jobs => print_line(&format!("Running {}", self.job)),
            ProgressMode::Everything => {}
        }
    }
}

impl SearchWatcher for ProgressDisplay {
    fn probe_started(&mut self, bisection: &Bisection) {
        let Some(probe) = bisection.search.probes.last() else { return };
        let commit = bisection.commit(probe.place).short();
        self.start_group(&format!(
            "{} at {commit}, commit {} of {}",
            bisection.cell_name,
            probe.place,
            bisection.commits.len()
        ));
    }
}

impl StepWatcher for ProgressDisplay {
    fn started(&mut self, side: Side, phase: StepPhase, round: u32) {
        let step = format!("{}, {}", self.job, steps::name(side, phase, round));
        match &self.mode {
            ProgressMode::Spinner(bar) => {
                bar.set_prefix(step);
                bar.set_message("");
            }
            ProgressMode::Everything => print_line(&step),
            ProgressMode::Jobs => {}
        }
    }

    fn printed(&mut self, bytes: &[u8]) {
        match &self.mode {
            ProgressMode::Spinner(bar) => {
                let last = bytes.trim_ascii_end().rsplit(|byte| b"\r\n".contains(byte)).next();
                let plain = strip_ansi_escapes::strip(last.unwrap_or_default());
                bar.set_message(one_line(&String::from_utf8_lossy(&plain)));
            }
            ProgressMode::Everything => drop(io::stderr().write_all(bytes)),
            ProgressMode::Jobs => {}
        }
    }

    fn ended(&mut self, step: &ExecStep) {
        if let ProgressMode::Everything = self.mode {
            print_line(&format!("{}, {}", self.job, steps::ended(step)));
        }
    }
}
