//! What the console output of tools other than lit adds to their reports: whether they finished.

use std::{
    borrow::Cow,
    collections::{BTreeMap, BTreeSet},
};

use super::{TestTool, console_failures::ConsoleFailures};

/// make's exit code when a recipe fails.
const MAKE_FAILURE: i32 = 2;

/// How a tool's run ended. The maximum of several endings is what is known of them all.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ToolEnding {
    Unknown,
    Finished,
    Stopped,
}

#[derive(Debug, Default)]
pub struct ConsoleFacts {
    endings: BTreeMap<TestTool, ToolEnding>,
    pub failures: ConsoleFailures,
    /// Whether the text is the output of a test runner, or of the script itself.
    pub is_recognised: bool,
    pub ninja_left_targets: bool,
    pub build_failed: bool,
    make_failed: bool,
}

impl ConsoleFacts {
    pub fn ending(&self, tool: TestTool) -> ToolEnding {
        self.endings.get(&tool).copied().unwrap_or(ToolEnding::Unknown)
    }

    /// Whether a failed build step spoils the run. Other tools than lit fail a step by failing a test.
    pub fn shows_failed_build(&self, tools: &BTreeSet<TestTool>) -> bool {
        self.build_failed && tools.iter().all(|&tool| tool == TestTool::Lit)
    }

    /// Whether one of `tools`, or a make that ran it, ends with `exit` when tests fail.
    pub fn is_exit_of_failed_tests(&self, exit: i32, tools: &BTreeSet<TestTool>) -> bool {
        (exit == MAKE_FAILURE && self.make_failed) || tools.iter().any(|tool| tool.fails_with(exit))
    }

    pub fn absorb(&mut self, other: Self) {
        other.endings.into_iter().for_each(|(tool, ending)| self.note_ending(tool, ending));
        self.failures.absorb(other.failures);
        self.is_recognised |= other.is_recognised;
        self.ninja_left_targets |= other.ninja_left_targets;
        self.build_failed |= other.build_failed;
        self.make_failed |= other.make_failed;
    }

    pub fn note_ending(&mut self, tool: TestTool, ending: ToolEnding) {
        self.endings.insert(tool, self.ending(tool).max(ending));
    }
}

#[derive(Default)]
pub struct ConsoleReader {
    console: ConsoleFacts,
    /// The tools that began a run and have not yet summed it up.
    running: BTreeSet<TestTool>,
    /// CTest's `done/planned`.
    progress: Option<(usize, usize)>,
    /// `lit -q` prints no header, so its runs are not read.
    quiet_lit_failed: bool,
    /// How many steps were still to come at ninja's last line of progress.
    ninja_steps_left: usize,
}

impl ConsoleReader {
    pub fn line(&mut self, line: &str) {
        self.console.build_failed |= line.starts_with("ninja: build stopped");
        self.quiet_lit_failed |= line.starts_with("Total Discovered Tests: ");
        self.console.make_failed |=
            ["make", "gmake"].iter().any(|make| line.starts_with(make)) && line.contains(": *** ");
        self.console.is_recognised |= self.console.failures.line(line);
        self.ninja(line);
        self.ctest(line.trim_start());
        self.gtest(line);
        self.pytest(line);
        self.nextest(line.trim_start());
    }

    pub fn finish(mut self) -> ConsoleFacts {
        self.running.iter().for_each(|&tool| self.console.note_ending(tool, ToolEnding::Stopped));
        self.console.build_failed &= !self.quiet_lit_failed;
        self.console.is_recognised |= !self.console.endings.is_empty()
            || self.console.build_failed
            || self.console.make_failed;
        self.console
    }

    /// ninja announces a step that has the console before it counts it, so one left is that step.
    fn ninja(&mut self, line: &str) {
        if let Some(left) = ninja_steps_left(line) {
            self.ninja_steps_left = left;
        } else if line == "ninja: build stopped: subcommand failed." {
            self.console.ninja_left_targets |= self.ninja_steps_left > 1;
        }
    }

    fn end(&mut self, tool: TestTool, finished: bool) {
        self.running.remove(&tool);
        let ending = if finished { ToolEnding::Finished } else { ToolEnding::Stopped };
        self.console.note_ending(tool, ending);
    }

    fn ctest(&mut self, line: &str) {
        if let Some((done, planned)) = ctest_progress(line) {
            self.running.insert(TestTool::CTest);
            let (most_done, first_planned) = self.progress.get_or_insert((done, planned));
            if *first_planned == planned {
                *most_done = done.max(*most_done);
            }
        } else if line.starts_with(|c: char| c.is_ascii_digit())
            && line.contains("% tests passed")
            && let Some((done, planned)) = self.progress.take()
        {
            self.end(TestTool::CTest, done == planned);
        }
    }

    fn gtest(&mut self, line: &str) {
        if let Some(rest) = line.strip_prefix("[==========] ") {
            if !rest.starts_with("Running ") {
                self.end(TestTool::GoogleTest, true);
            } else if !self.running.insert(TestTool::GoogleTest) {
                self.console.note_ending(TestTool::GoogleTest, ToolEnding::Stopped);
            }
        } else if let Some(rest) = line.strip_prefix("[  FAILED  ] ") {
            let name = if rest.contains(": SetUpTestSuite") {
                rest
            } else {
                rest.split([' ', ',']).next().unwrap_or(rest)
            };
            if name.contains(['.', ':']) {
                self.console.failures.note_gtest(name);
            }
        }
    }

    fn pytest(&mut self, line: &str) {
        let text = line.trim_matches(['=', '!', ' ']);
        let stops = [
            "stopping after ",
            "Interrupted",
            "KeyboardInterrupt",
            "_pytest.outcomes.Exit",
            "xdist.",
        ];
        if line.starts_with('!') && stops.iter().any(|stop| text.starts_with(stop)) {
            self.end(TestTool::Pytest, false);
        } else if is_pytest_summary(text) {
            self.end(TestTool::Pytest, true);
        }
    }

    /// `Summary [ 0.033s] 1/8 tests run: …`, with a plain `8` if all of them ran.
    fn nextest(&mut self, line: &str) {
        if let Some((_, rest)) = line.strip_prefix("Summary [").and_then(|it| it.split_once("] ")) {
            let ran_all = rest.split(' ').next().is_some_and(|count| !count.contains('/'));
            self.end(TestTool::Nextest, ran_all);
        } else if line.starts_with("Nextest run ID ") {
            self.running.insert(TestTool::Nextest);
        }
    }
}

/// `[3/7] Running the tests`
fn ninja_steps_left(line: &str) -> Option<usize> {
    let (done, planned) = line.strip_prefix('[')?.split_once("] ")?.0.split_once('/')?;
    planned.parse::<usize>().ok()?.checked_sub(done.parse().ok()?)
}

/// `17/18 Test #17: name …`
fn ctest_progress(line: &str) -> Option<(usize, usize)> {
    let (fraction, rest) = line.split_once(' ')?;
    let (done, planned) = fraction.split_once('/')?;
    rest.strip_prefix("Test ")?.trim_start().strip_prefix('#')?;
    Some((done.parse().ok()?, planned.parse().ok()?))
}

/// `5 failed, 6 passed in 0.17s`
fn is_pytest_summary(text: &str) -> bool {
    let mut words = text.split([' ', ',']);
    words.next().is_some_and(|count| count.parse::<usize>().is_ok())
        && matches!(words.next(), Some("failed" | "passed"))
        && text.rsplit_once(" in ").is_some_and(|(_, time)| time.contains('s'))
}

/// A line as a terminal would leave it, without the time that a log from Actions begins with.
pub fn as_shown(line: &str) -> Cow<'_, str> {
    let is_stamp = |word: &str| word.len() == 28 && word.ends_with('Z') && word.contains('T');
    let line = line.split_once(' ').filter(|(word, _)| is_stamp(word)).map_or(line, |it| it.1);
    let line = line.trim_end();
    let line = line.rsplit_once('\r').map_or(line, |(_, last)| last);
    if line.contains('\x1b') {
        return Cow::Owned(strip_ansi_escapes::strip_str(line).trim_end().into());
    }
    Cow::Borrowed(line)
}
