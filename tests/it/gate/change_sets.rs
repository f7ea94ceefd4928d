//! What counts as changed, and what proves nothing. Each case runs on a clone and on a mirror.

use proofgate::internals::{
    git::LocalRepository,
    model::{ChangedPaths, RunAllReason},
};

use super::repo::*;

fn doubt(doubt: RunAllReason) -> ChangedPaths {
    ChangedPaths::Doubtful(doubt)
}

#[tokio::test]
async fn every_kind_of_change_counts() {
    let repo = Repo::new();
    let base = repo.edit(&[], |files| {
        for path in ["deleted", "edited", "link", "mode", "old/name", "same/a", "swap", "was/dir"] {
            files.insert(path.into(), (FILE, "1".into()));
        }
        files.insert("submodule".into(), (SUBMODULE, "1".into()));
    });
    let head = repo.edit(&[&base], |files| {
        files.retain(|path, _| path == "same/a");
        let new = [("edited", FILE, "2"), ("link", SYMLINK, "1"), ("mode", EXECUTABLE, "1")];
        let more = [("new/name", FILE, "1"), ("submodule", SUBMODULE, "2")];
        let swapped = [("swap/in", FILE, "1"), ("was", FILE, "1")];
        for (path, mode, content) in [&new[..], &more, &swapped].concat() {
            files.insert(path.into(), (mode, content.into()));
        }
    });
    let change = repo.change_set(&merge(&base, &head)).await;
    let expected = "deleted edited link mode new/name old/name submodule swap swap/in was was/dir";
    assert_eq!(change.paths, complete(&expected.split(' ').collect::<Vec<_>>()));
}

#[tokio::test]
async fn names_are_bytes() {
    let repo = Repo::new();
    let base = repo.commit(&[], &["README"]);
    let name = b"mlir/caf\xe9\t\n\".cpp";
    let head = repo.edit(&[&base], |files| drop(files.insert(name.into(), (FILE, "1".into()))));
    let change = repo.change_set(&push(&base, &head)).await;
    assert_eq!(change.paths, ChangedPaths::Complete(vec![name.into()]));
}

#[tokio::test]
async fn a_push_proves_something_only_from_an_ancestor() {
    let repo = Repo::new();
    let root = repo.commit(&[], &["a"]);
    let dropped = repo.commit(&[&root], &["b"]);
    let head = repo.commit(&[&root], &["c"]);
    let stranger = repo.commit(&[], &["z"]);
    for (before, after, base, paths) in [
        (&root, &head, Some(&root), complete(&["c"])),
        (&absent('0'), &head, None, doubt(RunAllReason::NewBranch)),
        (&dropped, &head, Some(&root), doubt(RunAllReason::ForcePush)),
        (&head, &root, Some(&root), doubt(RunAllReason::ForcePush)),
        (&stranger, &head, None, doubt(RunAllReason::ForcePush)),
    ] {
        let change = repo.change_set(&push(before, after)).await;
        assert_eq!((change.base.as_ref(), change.paths), (base, paths));
    }
}

#[tokio::test]
async fn unrelated_histories_and_empty_diffs_prove_nothing() {
    let repo = Repo::new();
    let root = repo.commit(&[], &["a"]);
    let target = repo.commit(&[&root], &["b"]);
    let reverted = repo.commit(&[&repo.commit(&[&root], &["c"])], &["-c"]);
    for (head, base, expected) in [
        (&repo.commit(&[], &["a"]), None, RunAllReason::UnrelatedHistories),
        (&reverted, Some(&root), RunAllReason::EmptyDiff),
        (&root, Some(&root), RunAllReason::EmptyDiff),
        (&target, Some(&target), RunAllReason::EmptyDiff),
    ] {
        let change = repo.change_set(&merge(&target, head)).await;
        assert_eq!((change.base.as_ref(), change.paths), (base, doubt(expected)));
    }
}

#[tokio::test]
async fn a_path_that_the_target_has_moved_proves_nothing() {
    let repo = Repo::new();
    let base = repo.commit(&[], &["docs/a", "docs/b", "old/sub/c", "swap"]);
    let moves = ["-docs/a", "mlir/a", "-old/sub/c", "mlir/sub/c", "-swap", "swap/in", "docs/b"];
    let target = repo.commit(&[&base], &moves);
    for path in ["docs/a", "-docs/a", "old/sub/c", "old/added", "old/new/added", "swap"] {
        let change = repo.change_set(&merge(&target, &repo.commit(&[&base], &[path, "x"]))).await;
        let moved = RunAllReason::MovedOnTarget { path: path.replace('-', ""), changed_files: 2 };
        assert_eq!((change.base.as_ref(), change.paths), (Some(&base), doubt(moved)));
    }
    let beside = ["docs/added", "docs/b", "new/added"];
    let change = repo.change_set(&merge(&target, &repo.commit(&[&base], &beside))).await;
    assert_eq!(change.paths, complete(&beside));
}

#[tokio::test]
async fn with_two_merge_bases_a_difference_from_either_counts() {
    let repo = Repo::new();
    let root = repo.commit(&[], &["README"]);
    let older = repo.commit(&[&root], &["mlir/a"]);
    let newer = repo.commit(&[&root], &["docs/a"]);
    let target = repo.commit(&[&older, &newer], &["docs/a"]);
    // Drops mlir/a, which a diff from the newer base alone would not show.
    let head = repo.commit(&[&newer, &older], &["docs/b"]);
    let change = repo.change_set(&merge(&target, &head)).await;
    assert_eq!(
        (change.base, change.paths),
        (Some(newer), complete(&["docs/a", "docs/b", "mlir/a"]))
    );
}

#[tokio::test]
async fn a_short_cut_to_an_old_commit_does_not_pass_for_the_merge_base() {
    let repo = Repo::new();
    let old = repo.commit(&[], &["README"]);
    let base = repo.commit(&[&old], &["mlir/a"]);
    // Both sides reach `old` in two steps; the target reaches `base` only past the first fetch.
    let side = repo.commit(&[&old], &["side"]);
    let target = repo.commit(&[&repo.commits(&base, "main", 100), &side], &["side"]);
    let head = repo.commit(&[&base], &["-mlir/a", "docs/a"]);
    let change = repo.change_set(&merge(&target, &head)).await;
    assert_eq!((change.base, change.paths), (Some(base), complete(&["docs/a", "mlir/a"])));
}

#[test]
fn deep_folders_do_not_overflow_the_stack() {
    let repo = Repo::new();
    let base = repo.commit_tree(&[], repo.tree(&[]));
    let leaf = repo.tree(&[(FILE, b"f", repo.blob(""))]);
    let tree = (0..2000).fold(leaf, |tree, _| repo.tree(&[(FOLDER, b"d", tree)]));
    let span = push(&base, &repo.commit_tree(&[&base], tree));
    let local = LocalRepository::open(repo.path()).unwrap();
    let small_stack = std::thread::Builder::new().stack_size(128 << 10);
    let change = small_stack.spawn(move || local.change_set(&span)).unwrap().join().unwrap();
    assert_eq!(change.paths, complete(&[&("d/".repeat(2000) + "f")]));
}

#[test]
fn a_few_trees_that_spell_billions_of_paths_are_refused() {
    let repo = Repo::new();
    let base = repo.commit_tree(&[], repo.tree(&[]));
    let names: Vec<String> = (1000..2000).map(|n| format!("{n:0>200}")).collect();
    let wide =
        |mode, id| repo.tree(&Vec::from_iter(names.iter().map(|n| (mode, n.as_bytes(), id))));
    // Empty folders cost time without ever yielding a path.
    for leaf in [wide(FILE, repo.blob("")), repo.tree(&[])] {
        let head = repo.commit_tree(&[&base], (0..4).fold(leaf, |tree, _| wide(FOLDER, tree)));
        let change = LocalRepository::open(repo.path()).unwrap().change_set(&push(&base, &head));
        assert_eq!(
            (change.base.as_ref(), change.paths),
            (Some(&base), doubt(RunAllReason::TooLarge))
        );
    }
}

#[test]
fn an_object_too_large_to_hold_is_not_read() {
    let repo = Repo::new();
    let base = repo.commit_tree(&[], repo.tree(&[]));
    let name = [b'a'; 1000];
    let blob = repo.blob("");
    let head = repo.commit_tree(&[&base], repo.tree(&vec![(FILE, &name[..], blob); 9000]));
    let change = LocalRepository::open(repo.path()).unwrap().change_set(&push(&base, &head));
    assert!(unreadable(&change).ends_with("larger than 8 MB"));
}
