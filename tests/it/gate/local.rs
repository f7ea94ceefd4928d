use proofgate::internals::{
    git::{GitError, LocalRepository},
    model::{Branch, Sha},
};

use super::repo::*;

/// `main`, and a branch `topic` that changes `docs/a` and forks three commits earlier.
fn forked() -> (Repo, Sha, Sha) {
    let repo = Repo::new();
    let base = repo.commit(&[], &["docs/a", "lib/a"]);
    let main = repo.commits(&base, "lib/a", 3);
    let topic = repo.commit(&[&base], &["docs/a"]);
    repo.point("refs/heads/main", &main);
    repo.point("refs/heads/topic", &topic);
    (repo, main, topic)
}

#[test]
fn names_and_files_are_read_from_any_folder_of_a_clone() {
    let (repo, main, topic) = forked();
    let clone = repo.clone_with(&[]);
    let local = LocalRepository::open(clone.path().join("docs")).unwrap();
    assert_eq!(local.root(), clone.path().canonicalize().unwrap());
    assert_eq!(local.resolve("origin/topic").unwrap(), topic);
    assert_eq!(local.paths(&main).unwrap(), ["docs/a", "lib/a"]);
    assert_eq!(local.read(&main, "docs/a").unwrap().unwrap(), b"1700000000");
    for path in ["docs", "docs/b", "docs/*"] {
        assert_eq!(local.read(&main, path).unwrap(), None);
    }
    assert!(local.read(&absent('1'), "docs/a").is_err());
    for revision in ["nothing", "--all", "^main", "main..origin/topic", "main^{tree}", ""] {
        assert!(matches!(local.resolve(revision), Err(GitError::UnknownRevision(_))), "{revision}");
    }
    let branches = ["main", "origin/topic", "main~1"].map(|name| local.branch(name).unwrap());
    assert_eq!(branches, [Some(Branch::new("main")), Some(Branch::new("topic")), None]);
}

#[test]
fn a_clone_that_lacks_what_is_needed_says_what_to_do() {
    let (repo, main, topic) = forked();
    let change = |options: &[&str]| {
        let clone = repo.clone_with(options);
        LocalRepository::open(&clone).unwrap().change_set(&merge(&main, &topic))
    };
    assert_eq!(change(&["--filter=blob:none"]).paths, complete(&["docs/a"]));
    assert_eq!(change(&["--depth=4", "--no-single-branch"]).paths, complete(&["docs/a"]));
    assert!(unreadable(&change(&["--depth=1", "--no-single-branch"])).contains("fetch-depth: 0"));
    assert!(unreadable(&change(&["--single-branch"])).contains(&format!("lacks {topic}")));
    let treeless = change(&["--filter=tree:0"]);
    assert!(unreadable(&treeless).contains("filter: blob:none") && treeless.base.is_some());
}
