//! Exact merge bases from a part of the history.
//!
//! In a shallow clone `git merge-base` can name too old a commit, as the way to the right one may
//! be cut. This walk answers only if nothing that is missing could change the answer, and
//! otherwise names the commits that it needs. Dates choose its order, never its result.

use std::collections::{BinaryHeap, HashMap};

use git2::Oid;

use super::objects::{GitObjects, GitWalkError};

/// The most commits that one search visits, which bounds its memory.
pub const MAX_COMMITS: usize = 800_000;

/// The most merge bases that are told apart.
const MAX_BASES: usize = 32;

/// A commit's marks: whose ancestor it is, and whether it lies below a common ancestor.
type Marks = u8;
const LEFT: Marks = 1;
const RIGHT: Marks = 2;
const BOTH: Marks = LEFT | RIGHT;
const STALE: Marks = 4;
/// In the queue, or missing: its marks have yet to reach its parents.
const OPEN: Marks = 8;

pub enum MergeBases {
    /// The newest first. Empty for unrelated histories.
    Exactly(Vec<Oid>),
    TooFarApart,
}

pub fn merge_bases(
    objects: &mut GitObjects,
    left: Oid,
    right: Oid,
) -> Result<MergeBases, GitWalkError> {
    let candidates = match common_ancestors(objects, left, right)? {
        Some(candidates) if candidates.len() <= MAX_BASES => candidates,
        _ => return Ok(MergeBases::TooFarApart),
    };
    // With dates out of order, one candidate can be an ancestor of another.
    let mut bases = candidates.clone();
    for (index, &one) in candidates.iter().enumerate() {
        for &other in &candidates[..index] {
            let Some(common) = common_ancestors(objects, one, other)? else {
                return Ok(MergeBases::TooFarApart);
            };
            bases.retain(|base| ![one, other].contains(base) || !common.contains(base));
        }
    }
    Ok(MergeBases::Exactly(bases))
}

/// Common ancestors that include every merge base, or `None` past the limit.
fn common_ancestors(
    objects: &mut GitObjects,
    left: Oid,
    right: Oid,
) -> Result<Option<Vec<Oid>>, GitWalkError> {
    let mut walk =
        Walk { objects, marks: HashMap::new(), queue: BinaryHeap::new(), missing: vec![], live: 0 };
    walk.mark(left, LEFT)?;
    walk.mark(right, RIGHT)?;
    if !walk.missing.is_empty() {
        return Err(GitWalkError::Commits(walk.missing));
    }
    let mut found = Vec::new();
    while walk.live > 0
        && let Some((_, id, parents)) = walk.queue.pop()
    {
        let mut marks = walk.close(id);
        if marks == BOTH {
            found.push(id);
            marks |= STALE;
        }
        for parent in parents {
            walk.mark(parent, marks)?;
        }
        // An end that is the other's ancestor is the only merge base, whatever else was merged in.
        if let Some(end) = [left, right].into_iter().find(|end| walk.marks[end] & BOTH == BOTH) {
            return Ok(Some(vec![end]));
        }
        if walk.marks.len() > MAX_COMMITS {
            return Ok(None);
        }
        walk.objects.trim()?;
    }
    // The stale ones are needed too: they may be the short proof that the others do not matter.
    if walk.live > 0 {
        return Err(GitWalkError::Commits(walk.missing));
    }
    Ok(Some(found.into_iter().filter(|id| walk.marks[id] & STALE == 0).collect()))
}

struct Walk<'a> {
    objects: &'a mut GitObjects,
    marks: HashMap<Oid, Marks>,
    /// Date, commit and parents; the newest on top.
    queue: BinaryHeap<(i64, Oid, Vec<Oid>)>,
    missing: Vec<Oid>,
    /// How many open commits are not stale. Only these can lead to another merge base.
    live: usize,
}

impl Walk<'_> {
    fn mark(&mut self, id: Oid, added: Marks) -> Result<(), GitWalkError> {
        let marks = self.marks.entry(id).or_default();
        let before = *marks;
        if before & added == added {
            return Ok(());
        }
        *marks |= added | OPEN;
        self.live = self.live + liveness(*marks) - liveness(before);
        if before & OPEN == 0 {
            match self.objects.commit(id)? {
                Some(commit) => {
                    self.queue.push((commit.time().seconds(), id, commit.parent_ids().collect()));
                }
                None => self.missing.push(id),
            }
        }
        Ok(())
    }

    fn close(&mut self, id: Oid) -> Marks {
        let marks = self.marks.entry(id).or_default();
        self.live -= liveness(*marks);
        *marks &= !OPEN;
        *marks
    }
}

fn liveness(marks: Marks) -> usize {
    usize::from(marks & (OPEN | STALE) == OPEN)
}
