use std::path::Path;

use proofgate::internals::git::command;
use serde_json::{Value, json};

use super::Setup;
use crate::{
    fake::{Commit, Mergeability, NewPr},
    support::{isolate, run},
};

/// What git printed, or if it failed its complaint.
fn git(dir: &Path, line: &str) -> Result<String, String> {
    let ran = run(isolate(&mut command(dir)).env("no_proxy", "*").args(line.split(' ')));
    if ran.status == 0 { Ok(ran.stdout) } else { Err(ran.stderr) }
}

#[test]
fn a_private_repository_is_fetched_and_pushed_with_a_token() {
    let it = Setup::new();
    it.repo.set_private(true);
    let pr = it.repo.open_pr(NewPr::from("fix").fork("visitor"), Commit::new().many("v", 3, "x"));
    // So many wanted commits that git compresses its request.
    for n in 0..30 {
        it.repo.push(&format!("b{n}"), Commit::new().write("n", n.to_string()));
    }
    let dir = tempfile::tempdir().unwrap();
    let git = |line: String| git(dir.path(), &line);
    let url =
        |token: &str| it.repo.clone_url().replace("//", &format!("//x-access-token:{token}@"));
    assert!(git(format!("ls-remote {}", it.repo.clone_url())).is_err());
    assert!(git(format!("ls-remote {}", url("ghs_wrong"))).is_err());
    git(format!("clone --bare --filter=blob:none {} .", url(&it.token))).unwrap();
    assert!(git("rev-list --objects --missing=print main".into()).unwrap().contains('?'));
    git(format!("fetch origin {}", pr.head())).unwrap();

    it.events();
    assert!(git("push origin b1:refs/heads/new".into()).is_err());
    git(format!("push {} b1:refs/heads/new", url(&it.github.user_token("maintainer")))).unwrap();
    assert_eq!((it.repo.sha("new"), it.events()), (it.repo.sha("b1"), vec!["push".to_owned()]));
    it.github.set_git_down(true);
    assert!(git("fetch origin main".into()).unwrap_err().contains("503"));
}

#[test]
fn commits_hold_what_the_story_wrote() {
    let it = Setup::new();
    it.repo.push("main", Commit::new().write("old/a", "a").write("x", "x").write("y/z", "z"));
    let change = Commit::new()
        .delete("old/a")
        .write(b"new/\xff", "a")
        .delete("x")
        .symlink("x/link", "../y")
        .write("y", "y");
    it.repo.push("main", change);
    let format = "--format=%(objectmode):%(path)";
    assert_eq!(
        git(&it.repo.git_dir(), &format!("ls-tree -r {format} main")).unwrap(),
        "100644:README.md\n100644:\"new/\\377\"\n120000:x/link\n100644:y\n"
    );
    assert_eq!(it.get("~/contents/y?ref=main").json()["content"], "eQ==\n");
}

#[test]
fn the_merge_preview_follows_the_head_but_not_the_target() {
    let it = Setup::new();
    let pr = it.repo.open_pr("fix", Commit::new().write("a", "1"));
    let pull = |field: &str| it.get("~/pulls/1").json()[field].clone();
    let first = pull("merge_commit_sha");
    let tip = it.repo.push("main", Commit::new().write("b", "1"));
    assert_eq!(pull("merge_commit_sha"), first);

    pr.set_mergeability(Mergeability::Computing);
    let head = pr.push(Commit::new().write("a", "2"));
    assert_eq!((pull("mergeable"), pull("merge_commit_sha")), (Value::Null, first));
    pr.set_mergeability(Mergeability::Computed);
    let preview = it.get(&format!("~/git/commits/{}", it.repo.sha("refs/pull/1/merge"))).json();
    assert_eq!(preview["parents"], json!([{ "sha": tip }, { "sha": head }]));

    pr.push(Commit::new().write("b", "2"));
    assert_eq!((pull("mergeable"), pull("merge_commit_sha")), (json!(false), Value::Null));
}

#[test]
fn a_queue_entry_builds_on_the_one_ahead() {
    let it = Setup::new();
    let prs = ["a", "b"].map(|name| it.repo.open_pr(name, Commit::new().write(name, "1")));
    let ahead = prs[0].enqueue();
    it.events();
    assert_eq!(prs[1].enqueue().parent, ahead.head);
    assert_eq!(it.events(), ["pull_request.enqueued", "push", "merge_group.checks_requested"]);
    ahead.merge();
    assert_eq!(
        (it.repo.sha("main"), &it.get("~/pulls/1").json()["merged"]),
        (ahead.head, &json!(true))
    );
}
