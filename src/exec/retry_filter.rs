//! Telling the test tools of a script to run only some tests, through their own variables.
//!
//! A filter may select too much, or miss a test. Only the retry's reports say what it has run.

use std::{
    borrow::Cow, collections::BTreeSet, env, ffi::OsString, fs, io, path, path::Path,
    process::Command, sync::LazyLock,
};

use regex::Regex;

use super::retry_patterns;
use crate::{
    protocol::ExecJob,
    testdiff::{TestRun, TestTool},
};

pub const REGEX_VARIABLE: &str = "PROOFGATE_RETRY_REGEX";

const PLUGIN: &str = "proofgate_retry";
const PLUGIN_SOURCE: &str = include_str!("retry_plugin.py");
const PLUGIN_FOLDER_VARIABLE: &str = "PROOFGATE_PYTEST_PLUGIN";

/// Windows holds 32,767 characters in a variable. A tool with a longer filter runs whole.
const MAX_FILTER_BYTES: usize = 30_000;

/// The tools that a script ran the first time.
#[derive(Debug, Clone)]
pub struct ScriptTools {
    all: BTreeSet<TestTool>,
    failing: BTreeSet<TestTool>,
}

impl ScriptTools {
    pub fn of(run: &TestRun) -> Self {
        Self { all: run.tools().collect(), failing: run.failing_tools().collect() }
    }

    pub fn has_a_filter(&self) -> bool {
        self.all.iter().any(|&tool| self.may_filter(tool))
    }

    /// Whether a failed test ran in one process with others.
    pub fn shares_a_process(&self) -> bool {
        self.failing.contains(&TestTool::GoogleTest) || self.failing.contains(&TestTool::Pytest)
    }

    /// A failed test of another tool may itself start `tool`, as CTest starts a GoogleTest program.
    /// If it inherited the filter, it would run nothing, and pass.
    fn may_filter(&self, tool: TestTool) -> bool {
        let hides_the_filter = |outer: &TestTool| match outer {
            _ if *outer == tool => true,
            // lit gives its tests only the variables on a list, which has `GTEST_FILTER`.
            TestTool::Lit => tool != TestTool::GoogleTest,
            // Our plugin takes the filters out of pytest's environment.
            TestTool::Pytest => self.may_load_plugin(),
            _ => false,
        };
        match tool {
            _ if !self.all.contains(&tool) => false,
            // Only the script itself reads this one.
            TestTool::CTest => true,
            TestTool::Pytest => self.may_load_plugin(),
            TestTool::Lit | TestTool::GoogleTest => self.failing.iter().all(hides_the_filter),
            TestTool::Nextest | TestTool::Other => false,
        }
    }

    fn may_load_plugin(&self) -> bool {
        self.failing.iter().all(|outer| matches!(outer, TestTool::Pytest | TestTool::Lit))
    }
}

/// The tests that a retry is for.
#[derive(Debug, Clone, Copy)]
pub struct RetryRequest<'a> {
    pub names: &'a [String],
    /// For each script, in order. Empty if the scripts are to run whole.
    pub tools: &'a [ScriptTools],
}

/// The filters for one script of a retry.
pub struct RetryFilter<'a> {
    names: &'a [String],
    lit: Option<String>,
    gtest: Option<String>,
    ctest: Option<String>,
    has_pytest: bool,
}

impl<'a> RetryFilter<'a> {
    pub fn new(request: RetryRequest<'a>, script_index: usize) -> Self {
        let RetryRequest { names, tools } = request;
        let may_filter = |tool| tools.get(script_index).is_some_and(|it| it.may_filter(tool));
        let pattern = |tool, write: fn(&[String]) -> String| {
            may_filter(tool).then(|| write(names)).filter(|it| it.len() <= MAX_FILTER_BYTES)
        };
        Self {
            names,
            lit: pattern(TestTool::Lit, retry_patterns::for_lit),
            gtest: pattern(TestTool::GoogleTest, retry_patterns::for_gtest),
            ctest: pattern(TestTool::CTest, retry_patterns::for_ctest),
            has_pytest: may_filter(TestTool::Pytest),
        }
    }

    /// A shell script without the assignments of its own that would undo the filters.
    pub fn adapt<'s>(&self, script: &'s str) -> Cow<'s, str> {
        static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
            let names = "GTEST_TOTAL_SHARDS|GTEST_SHARD_INDEX|PYTHONPATH|PYTEST_PLUGINS";
            Regex::new(&format!(r"(?m)(^|[\s;&|(])({names})=")).expect("a valid expression")
        });
        ASSIGNMENT.replace_all(script, |found: &regex::Captures<'_>| {
            let before = &found[1];
            match &found[2] {
                "PYTHONPATH" if self.has_pytest => {
                    format!("{before}PYTHONPATH=${{{PLUGIN_FOLDER_VARIABLE}}}:")
                }
                "PYTEST_PLUGINS" if self.has_pytest => format!("{before}PYTEST_PLUGINS={PLUGIN},"),
                name if name.starts_with("GTEST") && self.gtest.is_some() => {
                    format!("{before}PROOFGATE_UNUSED_{name}=")
                }
                _ => found[0].to_owned(),
            }
        })
    }

    /// Both lit and GoogleTest deal out shards after they filter, so a filtered run has one shard.
    pub fn pass_to(&self, command: &mut Command, job: &ExecJob, scratch: &Path) -> io::Result<()> {
        let given =
            |name: &str| job.env.get(name).map(OsString::from).or_else(|| env::var_os(name));
        let extended = |name: &str, separator: &str, ours: &str| {
            let mut value = given(name).unwrap_or_default();
            if !value.is_empty() {
                value.push(separator);
            }
            value.push(ours);
            value
        };
        if let Some(pattern) = &self.lit {
            // `LIT_OPTS` overrides the command line. `LIT_FILTER` serves a script that sets it itself.
            let options =
                format!("--filter='{pattern}' --allow-empty-runs --num-shards=1 --run-shard=1");
            command.env("LIT_OPTS", extended("LIT_OPTS", " ", &options)).env("LIT_FILTER", pattern);
        }
        if let Some(pattern) = &self.gtest {
            command.env("GTEST_FILTER", pattern);
            command.env_remove("GTEST_TOTAL_SHARDS").env_remove("GTEST_SHARD_INDEX");
        }
        if let Some(pattern) = &self.ctest {
            command.env(REGEX_VARIABLE, pattern);
        }
        if !self.has_pytest {
            return Ok(());
        }
        let folder = path::absolute(scratch.join("pytest-plugin"))?;
        let text_of = |name| given(name).map(|value| value.to_string_lossy().into_owned());
        let hidden = ["GTEST_FILTER", "LIT_FILTER", "LIT_OPTS"];
        let settings = serde_json::json!({
            "names": self.names,
            "environment": hidden.map(|name| (name, text_of(name))),
        });
        fs::create_dir_all(&folder)?;
        fs::write(folder.join(format!("{PLUGIN}.py")), PLUGIN_SOURCE)?;
        fs::write(folder.join(format!("{PLUGIN}.json")), settings.to_string())?;
        let others = given("PYTHONPATH").filter(|paths| !paths.is_empty());
        let paths = others.iter().flat_map(env::split_paths).chain([folder.clone()]);
        command.env("PYTHONPATH", env::join_paths(paths).map_err(io::Error::other)?);
        command.env("PYTEST_PLUGINS", extended("PYTEST_PLUGINS", ",", PLUGIN));
        command.env(PLUGIN_FOLDER_VARIABLE, folder);
        Ok(())
    }
}
