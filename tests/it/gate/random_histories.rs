//! Change sets against git's own answers, on seeded random histories.

use std::collections::BTreeSet;

use bstr::{BString, ByteSlice as _};
use proofgate::internals::{
    git::{CommitSpan, LocalRepository},
    model::{ChangeSet, ChangedPaths, RunAllReason, Sha},
};
use rand::{RngExt as _, SeedableRng as _, rngs::StdRng, seq::IndexedRandom as _};
use tempfile::TempDir;

use super::repo::*;

/// Around the slash in byte order, where a file and a folder of one name sort apart.
const NAMES: [&[u8]; 7] = [b"a", b"a.c", b"a0", b"a-", b"b", b"caf\xe9", b"t\tn\n"];

fn random_edit(files: &mut Files, rng: &mut StdRng) {
    let parts: Vec<_> = (0..rng.random_range(1..4)).map(|_| *NAMES.choose(rng).unwrap()).collect();
    let path = BString::from(parts.join(&b'/'));
    let within = |inner: &[u8], outer: &[u8]| inner.starts_with(&[outer, b"/"].concat());
    files.retain(|other, _| *other != path && !within(other, &path) && !within(&path, other));
    if rng.random_bool(0.8) {
        let mode = *[FILE, FILE, EXECUTABLE, SYMLINK, SUBMODULE].choose(rng).unwrap();
        files.insert(path, (mode, rng.random_range(0..2).to_string()));
    }
}

/// With merges, several roots, and dates in any order.
fn random_history(repo: &Repo, rng: &mut StdRng) -> Vec<Sha> {
    let mut commits: Vec<Sha> = Vec::new();
    for index in 0..30 {
        let count = *[0, 1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 3].choose(rng).unwrap();
        let parents: Vec<&Sha> = commits[index.max(6) - 6..].sample(rng, count).collect();
        repo.now.set(1_700_000_000 + rng.random_range(0..50));
        let edits = if parents.is_empty() { 12 } else { rng.random_range(0..4) };
        let commit = repo.edit(&parents, |files| (0..edits).for_each(|_| random_edit(files, rng)));
        commits.push(commit);
    }
    commits
}

fn listed(repo: &Repo, arguments: &[&str]) -> BTreeSet<BString> {
    repo.run(arguments).split_str("\0").filter(|name| !name.is_empty()).map(Into::into).collect()
}

/// The merge bases by their definition, as git's own search trusts dates.
fn merge_bases(repo: &Repo, left: &Sha, right: &Sha) -> Vec<Sha> {
    let ancestry = |commit: &Sha| repo.run(&["rev-list", "--parents", commit.as_str()]);
    let left = ancestry(left);
    let right = ancestry(right);
    let common: Vec<_> = left.lines().filter(|line| right.lines().any(|l| l == *line)).collect();
    let is_parent = |id: &[u8]| common.iter().any(|line| line[40..].contains_str(id));
    let best = common.iter().map(|line| &line[..40]).filter(|id| !is_parent(id));
    best.map(|id| id.to_str().unwrap().parse().unwrap()).collect()
}

/// Whether `path`, or a folder above it, is in the base and not on the target.
fn is_gone(path: &BString, base: &BTreeSet<BString>, target: &BTreeSet<BString>) -> bool {
    let has = |files: &BTreeSet<BString>, end| files.iter().any(|f| f.starts_with(&path[..=end]));
    (base.contains(path) && !target.contains(path))
        || path.find_iter("/").any(|slash| has(base, slash) && !has(target, slash))
}

fn expected(repo: &Repo, change: &ChangeSet, is_push: bool) -> (Vec<Sha>, ChangedPaths) {
    let bases = merge_bases(repo, &change.against, &change.head);
    let files = |id: &Sha| listed(repo, &["ls-tree", "-r", "-z", "--name-only", id.as_str()]);
    let mut paths = BTreeSet::new();
    let mut moved = BTreeSet::new();
    for base in &bases {
        let diff_tree = ["diff-tree", "-r", "-z", "--name-only", "--no-renames"];
        let diff = listed(repo, &[&diff_tree[..], &[base.as_str(), change.head.as_str()]].concat());
        let base = files(base);
        let target = files(&change.against);
        moved.extend(diff.iter().filter(|path| is_gone(path, &base, &target)).cloned());
        paths.extend(diff);
    }
    let doubt = match moved.first() {
        _ if is_push && bases != [change.against.clone()] => RunAllReason::ForcePush,
        _ if bases.is_empty() => RunAllReason::UnrelatedHistories,
        Some(path) => {
            RunAllReason::MovedOnTarget { path: path.to_string(), changed_files: paths.len() }
        }
        None if paths.is_empty() => RunAllReason::EmptyDiff,
        None => return (bases, ChangedPaths::Complete(paths.into_iter().collect())),
    };
    (bases, ChangedPaths::Doubtful(doubt))
}

#[tokio::test]
async fn a_clone_and_a_mirror_agree_with_git() {
    let mut proven = 0;
    let mut criss_crossed = 0;
    for seed in 0..8 {
        let repo = Repo::new();
        let dir = TempDir::new().unwrap();
        let rng = &mut StdRng::seed_from_u64(seed);
        let commits = random_history(&repo, rng);
        let local = LocalRepository::open(repo.path()).unwrap();
        let mirrors = mirrors(&dir);
        // Later commits each time, so that the mirror is warm but lacks something.
        for newest in (8..commits.len()).step_by(2) {
            let against = &commits[newest - rng.random_range(1..6)];
            let head = &commits[newest];
            let span =
                if rng.random_bool(0.3) { push(against, head) } else { merge(against, head) };
            let change = local.change_set(&span);
            let (bases, paths) = expected(&repo, &change, matches!(span, CommitSpan::Push { .. }));
            assert_eq!(change.paths, paths, "seed {seed}, {span:?}");
            assert!(change.base.as_ref().map_or(bases.is_empty(), |base| bases.contains(base)));
            assert_eq!(mirrors.change_set(&repo.remote(), &span).await, change, "seed {seed}");
            proven += usize::from(matches!(paths, ChangedPaths::Complete(_)));
            criss_crossed += usize::from(bases.len() > 1);
        }
    }
    assert!(proven > 20 && criss_crossed > 1, "{proven} proven, {criss_crossed} criss-crossed");
}

#[test]
fn a_shallow_clone_is_right_or_in_doubt() {
    let mut right = 0;
    let mut doubted = 0;
    for seed in 0..8 {
        let repo = Repo::new();
        let rng = &mut StdRng::seed_from_u64(seed);
        let commits = random_history(&repo, rng);
        let recent = &commits[commits.len() - 5..];
        repo.point("refs/heads/main", &recent[0]);
        recent.iter().for_each(|commit| repo.point(&format!("refs/heads/b{commit}"), commit));
        let clone = repo.clone_with(&["--bare", "--no-single-branch", "--depth=2"]);
        let full = LocalRepository::open(repo.path()).unwrap();
        let shallow = LocalRepository::open(&clone).unwrap();
        for span in recent.iter().flat_map(|target| recent.iter().map(|head| merge(target, head))) {
            let change = shallow.change_set(&span);
            if change == full.change_set(&span) {
                right += 1;
            } else {
                assert!(unreadable(&change).contains("too shallow") && change.base.is_none());
                doubted += 1;
            }
        }
    }
    assert!(right > 60 && doubted > 20, "{right} right, {doubted} doubted");
}
