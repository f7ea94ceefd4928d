//! The dashboard as a check run. It names no time, so that it changes only when the facts do.

use super::{change, words};
use crate::{
    check_run::{CheckConclusion, CheckRunContent, CheckRunState},
    history::{TestHistory, TestState},
    model::Branch,
    overview::RepoOverview,
    render::{
        check::RepoLinks,
        history,
        markdown::{cell_code, clip, code, count, join, thousands},
    },
};

pub const DASHBOARD_CHECK: &str = "proofgate dashboard";

/// Of each table. The pages have the rest.
const MAX_ROWS: usize = 15;
const MAX_NAME_BYTES: usize = 120;
const MOVERS: usize = 8;

pub fn check(overview: &RepoOverview, branch: &Branch, links: &RepoLinks) -> CheckRunContent {
    let tests = overview.failing_and_flaky();
    let lead = format!(
        "An overview of {}. It never blocks.",
        code(&clip(branch.as_str(), MAX_NAME_BYTES))
    );
    let more = links.dashboard.as_ref().map(|url| format!(" [Open the dashboard]({url})"));
    let summary = join(&[
        lead + &more.unwrap_or_default(),
        red_checks(overview),
        regressions(overview, links),
        movers(overview),
        test_section(overview, &tests),
        queues(overview),
        format!("### Jobs spared\n\n{}", words::savings(overview.savings)),
    ]);
    let neutral = CheckRunState::Completed(CheckConclusion::Neutral);
    CheckRunContent {
        details_url: links.dashboard.clone(),
        ..CheckRunContent::new(DASHBOARD_CHECK, neutral, title(overview, &tests), summary)
    }
}

fn title(overview: &RepoOverview, tests: &[TestHistory<'_>]) -> String {
    let in_state = |state| tests.iter().filter(|test| test.state == state).count();
    let counts = [
        (overview.health.iter().filter(|it| it.is_red()).count(), "red check"),
        (in_state(TestState::Failing), "failing test"),
        (in_state(TestState::Flaky), "flaky test"),
        (overview.queues.iter().map(|queue| queue.waiting).sum(), "waiting job"),
        (overview.queues.iter().map(|queue| queue.running).sum(), "running job"),
        (overview.savings.not_run(), "spared job"),
    ];
    let benchmarks = (!overview.tracks.is_empty()).then(|| words::regressions(overview).1);
    let counts = counts.into_iter().filter(|(n, _)| *n > 0).map(|(n, noun)| count(n, noun));
    let parts: Vec<String> = benchmarks.into_iter().chain(counts).collect();
    if parts.is_empty() { "Nothing to report".into() } else { parts.join(" · ") }
}

fn red_checks(overview: &RepoOverview) -> String {
    let red = overview.health.iter().filter(|it| it.is_red()).filter_map(|it| {
        let stretch = it.stretch.as_ref()?;
        let since = format!("{} {}", change::stretch_lead(stretch), code(stretch.since.short()));
        Some([name(&it.cell.name), since])
    });
    table("### Red checks\n\n| Check | State |\n|---|---|", red.collect::<Vec<_>>().into_iter())
}

fn regressions(overview: &RepoOverview, links: &RepoLinks) -> String {
    if overview.tracks.is_empty() {
        return String::new();
    }
    let rows = overview.open_regressions().into_iter().map(|(track, change)| {
        let range = name(&history::range(change));
        let url = history::range_url(change, &links.github);
        let range = url.map_or(range.clone(), |url| format!("[{range}]({url})"));
        [
            name(&change.series),
            name(&track.name),
            history::size(change),
            name(&history::levels(change)),
            range,
        ]
    });
    let shortfalls = words::shortfalls(overview).take(MAX_ROWS);
    join(&[
        format!("### {}", words::regressions(overview).1),
        table("| Series | Check | Change | Level | Commits |\n|---|---|--:|---|---|", rows),
        shortfalls
            .map(|(check, cause)| format!("- {}: {cause}\n", code(&clip(check, MAX_NAME_BYTES))))
            .collect(),
    ])
}

fn movers(overview: &RepoOverview) -> String {
    let rows = overview.top_movers(MOVERS).into_iter().map(|(track, series)| {
        [
            name(&series.name),
            name(&track.name),
            name(&history::sparkline(&series.recent)),
            history::movement(series),
            name(&history::latest(series)),
        ]
    });
    table(
        "### Top movers\n\n| Series | Check | Last points | Change | Latest |\n|---|---|---|--:|--:|",
        rows,
    )
}

fn test_section(overview: &RepoOverview, tests: &[TestHistory<'_>]) -> String {
    if tests.is_empty() && !overview.suites.is_empty() {
        if overview.test_checks_in_doubt().any(|it| it.is_red()) {
            return "### Tests\n\nNot known: a test check is red at the tip.".into();
        }
        return "### Tests\n\nNone is failing or flaky.".into();
    }
    let rows = tests.iter().map(|test| {
        let when = words::test_lead(test);
        let state = words::test_state(test.state).words;
        [
            name(test.name),
            name(test.check),
            format!("{state}, {when} {}", code(test.commit().short())),
            format!("{} of {}", test.bad_runs, test.marks.len()),
        ]
    });
    table(
        "### Failing and flaky tests\n\n| Test | Check | Status | Bad runs |\n|---|---|---|--:|",
        rows,
    )
}

fn queues(overview: &RepoOverview) -> String {
    if overview.queues.is_empty() {
        return "### Runners\n\nNo job is waiting or running.".into();
    }
    let rows = overview.queues.iter().map(|queue| {
        let slots = queue.max_parallel.map(|slots| format!(" of {slots}")).unwrap_or_default();
        [name(words::runner(queue)), format!("{}{slots}", queue.running), thousands(queue.waiting)]
    });
    table("### Runners\n\n| Runner | Running | Waiting |\n|---|--:|--:|", rows)
}

/// Nothing at all without rows.
fn table<const N: usize>(head: &str, rows: impl ExactSizeIterator<Item = [String; N]>) -> String {
    let more = match rows.len() {
        0 => return String::new(),
        1..=MAX_ROWS => String::new(),
        all => format!("\n…and {} more.", thousands(all - MAX_ROWS)),
    };
    let rows = rows.take(MAX_ROWS).map(|cells| format!("| {} |\n", cells.join(" | ")));
    format!("{head}\n{}{more}", rows.collect::<String>())
}

fn name(text: &str) -> String {
    cell_code(&clip(text, MAX_NAME_BYTES))
}
