//! A job that runs exactly what it is told: a plain check, or some shards of some sides.

use std::io;

use super::{
    outputs, retries::SideRuns, session::ExecSession, snapshot::CheckoutSnapshot, swap::BaseSwap,
    test_job, tree::CheckoutTree,
};
use crate::{
    model::{BaseTree, CheckKind, Side},
    protocol::JobPart,
    testdiff,
};

/// The tree holds the head, not yet built. The base is built at the same path.
pub fn run(
    session: &mut ExecSession<'_>,
    tree: &CheckoutTree<'_>,
    part: &JobPart,
) -> io::Result<()> {
    let mut swap = None;
    if !part.base.is_empty() {
        let base_tree = match &session.sent.judge {
            CheckKind::Tests { rules, .. } => rules.base_tree,
            _ => BaseTree::Clean,
        };
        swap = Some(BaseSwap::plan(session, tree, base_tree)?);
    }
    run_side(session, tree, Side::Head, &part.head)?;
    let Some(mut swap) = swap else { return Ok(()) };
    if swap.enter_base(session, tree)? {
        run_side(session, tree, Side::Base, &part.base)?;
    }
    // The steps that follow ours expect the checkout that they made.
    if tree.is_adopted() {
        swap.return_to_head(session, tree)?;
    }
    Ok(())
}

pub fn run_plain(
    session: &mut ExecSession<'_>,
    tree: &CheckoutTree<'_>,
    side: Side,
) -> io::Result<()> {
    if session.build(tree, side)?
        && session.run(tree, side, 1, None)?.iter().all(|step| step.end.is_success())
    {
        outputs::pack_own(session, tree, side)?;
    }
    Ok(())
}

fn run_side(
    session: &mut ExecSession<'_>,
    tree: &CheckoutTree<'_>,
    side: Side,
    shards: &[u32],
) -> io::Result<()> {
    let Some(&first) = shards.first() else { return Ok(()) };
    session.shard = Some(first);
    let CheckKind::Tests { rules, .. } = &session.sent.judge else {
        return run_plain(session, tree, side);
    };
    let retries = if side == Side::Head { rules.retries } else { 0 };
    if !session.build(tree, side)? {
        return Ok(());
    }
    // No run may pass on what an earlier one left.
    let mut built = None;
    if retries > 0 || !session.sent.known_flakes.is_empty() || shards.len() > 1 {
        built = Some(CheckoutSnapshot::listing(tree.folder(), session.own_folders()?)?);
    }
    for &shard in shards {
        session.shard = Some(shard);
        built.iter().try_for_each(CheckoutSnapshot::delete_new)?;
        let Some(mut runs) = SideRuns::start(session, tree, side, retries)? else { return Ok(()) };
        if side == Side::Head && runs.first.has_failures() {
            let failing = runs.first.failing().take(test_job::MAX_SOURCES);
            session.sources.extend(testdiff::find_sources(failing, &tree.paths(&session.job.head)));
        }
        // A part does not know what fails on the other side, so it retries all that it may.
        if let Some(built) = &built {
            runs.retry(session, tree, built, |_| true)?;
        }
        if !session.may_go_on() {
            break;
        }
    }
    Ok(())
}
