//! A benchmark job: each side built once, then rounds in alternating order until they decide.

use std::{
    fs, io,
    path::Path,
    time::{Duration, Instant, SystemTime},
};

use super::{session::ExecSession, session::TREE_FOLDER, steps::RunSubset, tree::CheckoutTree};
use crate::{
    bench,
    bench::{BenchRound, FIRST_ROUNDS, RoundPair},
    judge,
    model::{BenchRules, MAX_REPORT_BYTES, Side},
    policy::limits::MAX_ROUNDS,
    protocol::{REPORTS_FOLDER, SUMMARY_FILE},
};

/// `head` holds the head, not yet built.
pub fn run(
    session: &mut ExecSession<'_>,
    head: &CheckoutTree<'_>,
    rules: &BenchRules,
) -> io::Result<()> {
    let is_head_built = session.build(head, Side::Head)?;
    if session.job.base.is_none() {
        if is_head_built {
            measure_head_alone(session, head)?;
        }
        return Ok(());
    }
    // After a head that does not build, the base is built only to tell whether it does.
    if !is_head_built && !session.has_last_step_exited() {
        return Ok(());
    }
    let base = head.sibling(session.tree_folder(Side::Base));
    let trees = SideTrees { base: &base, head, take_turns: !session.job.handed.is_empty() };
    let refuse_adopted = || {
        if trees.take_turns && head.is_adopted() {
            return Err(io::Error::other("a benchmark that gets outputs cannot adopt a checkout"));
        }
        Ok(())
    };
    let is_base_built = session.check_out(&base, Side::Base, refuse_adopted)?
        && trees.on_base(session, |session, tree| session.build(tree, Side::Base))?;
    if !is_head_built || !is_base_built {
        return Ok(());
    }

    let mut pairs = Vec::new();
    let mut longest = Duration::ZERO;
    let mut open = Vec::new();
    for number in 1..=bench::most_rounds(rules) {
        let start = Instant::now();
        let round = PlannedRound { number, only: (!open.is_empty()).then_some(&open) };
        let Some(pair) = measure_pair(session, &trees, round)? else { break };
        pairs.push(pair);
        if round.only.is_none() {
            longest = longest.max(start.elapsed());
        }
        let mut expected = longest;
        if number >= FIRST_ROUNDS.min(rules.max_rounds) {
            let comparison = bench::compare(&pairs, rules);
            if !comparison.wants_more_rounds() {
                break;
            }
            // Mostly a round has no more series than the one before it.
            if round.only.is_some() && !comparison.open_series.is_empty() {
                expected = start.elapsed();
            }
            open = comparison.open_series;
        }
        // A round that the time-out cuts short would spoil the ones before it.
        if session.time_left() < expected * 3 / 2 {
            break;
        }
    }
    Ok(())
}

fn measure_head_alone(session: &mut ExecSession<'_>, head: &CheckoutTree<'_>) -> io::Result<()> {
    let repeat = session.sent.repeat.as_ref();
    let only = repeat.map(|repeat| repeat.series.as_slice()).filter(|series| !series.is_empty());
    let runs = repeat.map_or(1, |repeat| repeat.runs.clamp(1, MAX_ROUNDS));
    for number in 1..=runs {
        let start = Instant::now();
        let measured = measure(session, head, Side::Head, PlannedRound { number, only })?;
        if measured.is_none() || session.time_left() < start.elapsed() * 3 / 2 {
            break;
        }
    }
    Ok(())
}

#[derive(Clone, Copy)]
struct PlannedRound<'a> {
    number: u32,
    /// The series to measure, unless that is all.
    only: Option<&'a [String]>,
}

struct SideTrees<'a> {
    base: &'a CheckoutTree<'a>,
    head: &'a CheckoutTree<'a>,
    /// Both sides' outputs were built at the head's path, and their programs may load libraries from
    /// there. So the base has that path for as long as its scripts run.
    take_turns: bool,
}

impl SideTrees<'_> {
    fn on_base<'job, T>(
        &self,
        session: &mut ExecSession<'job>,
        work: impl FnOnce(&mut ExecSession<'job>, &CheckoutTree<'_>) -> io::Result<T>,
    ) -> io::Result<T> {
        if !self.take_turns {
            return work(session, self.base);
        }
        let base = session.side_folder(Side::Base);
        let head = session.side_folder(Side::Head);
        let aside = head.with_extension("aside");
        fs::rename(&head, &aside)?;
        fs::rename(&base, &head)?;
        self.head.borrow_objects(&aside.join(TREE_FOLDER))?;
        let done = work(session, self.head);
        fs::rename(&head, &base)?;
        fs::rename(&aside, &head)?;
        done
    }
}

/// The order alternates, so that a machine's drift favours neither side.
fn measure_pair(
    session: &mut ExecSession<'_>,
    trees: &SideTrees<'_>,
    round: PlannedRound<'_>,
) -> io::Result<Option<RoundPair>> {
    let head = trees.head;
    let measure_base = |session: &mut ExecSession<'_>| {
        trees.on_base(session, |session, tree| measure(session, tree, Side::Base, round))
    };
    if round.number.is_multiple_of(2) {
        let Some(head) = measure(session, head, Side::Head, round)? else { return Ok(None) };
        Ok(measure_base(session)?.map(|base| RoundPair { base, head }))
    } else {
        let Some(base) = measure_base(session)? else {
            // Where `run` does the building, only a run shows whether the head builds.
            if round.number == 1 && session.build_error(Side::Base).is_some() {
                measure(session, head, Side::Head, round)?;
            }
            return Ok(None);
        };
        Ok(measure(session, head, Side::Head, round)?.map(|head| RoundPair { base, head }))
    }
}

/// `None` if the run failed or left nothing readable, which the judge will find and tell.
fn measure(
    session: &mut ExecSession<'_>,
    tree: &CheckoutTree<'_>,
    side: Side,
    round: PlannedRound<'_>,
) -> io::Result<Option<BenchRound>> {
    let summary = tree.folder().join(SUMMARY_FILE);
    let before = modified(&summary);
    let Some(step) =
        session.run(tree, side, round.number, round.only.map(RunSubset::Series))?.pop()
    else {
        return Ok(None);
    };
    // A summary of some series must not take the place of the whole.
    if side == Side::Head && round.only.is_none() {
        let reports = session.out().join(&step.folder).join(REPORTS_FOLDER);
        let reported = step.reports.iter().map(|name| reports.join(name));
        let written = (modified(&summary) != before).then_some(summary);
        if let Some(path) = reported.chain(written).find(|path| is_summary(path)) {
            session.secrets().copy_masked(&path, &session.out().join(SUMMARY_FILE))?;
        }
    }
    let measured = session.read(&step, judge::read_benchmark_step)?;
    Ok(if step.end.is_success() { measured.ok() } else { None })
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|metadata| metadata.modified()).ok()
}

fn is_summary(path: &Path) -> bool {
    let is_readable =
        |metadata: fs::Metadata| metadata.is_file() && metadata.len() <= MAX_REPORT_BYTES;
    path.ends_with(SUMMARY_FILE) && path.metadata().is_ok_and(is_readable)
}
