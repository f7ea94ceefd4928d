use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use base64::{Engine as _, prelude::BASE64_STANDARD};
use bstr::ByteSlice as _;
use futures_util::future::join_all;
use git2::ObjectType;
use proofgate::internals::{
    git::{CommitSpan, MirrorPool, MirrorRemote, WorkTree},
    model::{Branch, ChangedPaths, PrNumber, RepoId, RunAllReason, Sha},
};
use tempfile::TempDir;
use tokio::{io::AsyncReadExt as _, net::TcpListener};

use super::{
    repo::*,
    server::{Server, TOKEN},
};
use crate::support::files_below;

/// A repository whose `main` has some history, and a folder for mirrors.
fn start() -> (Repo, Sha, TempDir) {
    let repo = Repo::new();
    let main = repo.commits(&repo.commit(&[], &["docs/a", "lib/a"]), "lib/a", 3);
    repo.point("refs/heads/main", &main);
    (repo, main, TempDir::new().unwrap())
}

fn files(dir: &Path, suffix: &str) -> Vec<PathBuf> {
    files_below(dir).into_iter().filter(|path| path.to_string_lossy().ends_with(suffix)).collect()
}

fn count_objects(dir: &TempDir, kind: ObjectType) -> usize {
    let objects = git2::Odb::new().unwrap();
    objects.add_disk_alternate(dir.path().join("1/objects").to_str().unwrap()).unwrap();
    let mut ids = std::collections::HashSet::new();
    objects.foreach(|id| ids.insert(*id) | true).unwrap();
    ids.into_iter().filter(|id| objects.read_header(*id).unwrap().1 == kind).count()
}

#[tokio::test]
async fn a_first_decision_fetches_no_blobs_and_little_history() {
    let (repo, root, dir) = start();
    let base = repo.commits(&root, "lib/a", 200);
    let span = merge(&repo.commits(&base, "lib/a", 5), &repo.commit(&[&base], &["docs/a"]));
    let change = mirrors(&dir).change_set(&repo.remote(), &span).await;
    assert_eq!((change.base, change.paths), (Some(base), complete(&["docs/a"])));
    assert_eq!(count_objects(&dir, ObjectType::Blob), 0);
    assert!(count_objects(&dir, ObjectType::Tree) < 10);
    assert!(count_objects(&dir, ObjectType::Commit) < 100);
}

#[tokio::test]
async fn an_old_side_branch_does_not_draw_in_the_whole_history() {
    let (repo, root, dir) = start();
    let fork = repo.commits(&root, "lib/a", 900);
    let side = repo.commit(&[&fork], &["side"]);
    let base = repo.commits(&fork, "lib/a", 100);
    let span = merge(&repo.commit(&[&base, &side], &["side"]), &repo.commit(&[&base], &["x"]));
    assert_eq!(mirrors(&dir).change_set(&repo.remote(), &span).await.base, Some(base));
    assert!(count_objects(&dir, ObjectType::Commit) < 800);
}

#[tokio::test]
async fn a_warm_mirror_fetches_once_and_then_not_at_all() {
    let (repo, main, dir) = start();
    let server = Server::start(&repo, true).await;
    let mirrors = mirrors(&dir);
    mirrors.change_set(&server.remote, &merge(&main, &repo.commit(&[&main], &["x"]))).await;
    server.take_requests();

    let span = merge(&repo.commits(&main, "lib/a", 2), &repo.commit(&[&main], &["docs/a"]));
    assert_eq!(mirrors.change_set(&server.remote, &span).await.paths, complete(&["docs/a"]));
    let requests = server.take_requests();
    assert_eq!(requests.iter().filter(|body| body.is_empty()).count(), 1, "{requests:?}");
    assert!(!requests.iter().any(|body| body.contains("ls-refs") || body.contains("shallow")));

    let restarted = super::repo::mirrors(&dir);
    assert_eq!(restarted.change_set(&server.remote, &span).await.paths, complete(&["docs/a"]));
    assert_eq!(server.take_requests(), [""; 0]);
}

#[tokio::test]
async fn a_warm_mirror_serves_a_branch_that_forked_before_its_time() {
    let (repo, _, dir) = start();
    let wide: Vec<_> = (0..50).map(|n| format!("lib/{n}")).collect();
    let old = repo.commit(&[], &wide);
    let main = repo.commits(&old, "lib/a", 80);
    let mirrors = mirrors(&dir);
    mirrors.change_set(&repo.remote(), &merge(&main, &repo.commit(&[&main], &["x"]))).await;
    let span = merge(&main, &repo.commit(&[&old], &["lib/7"]));
    let change = mirrors.change_set(&repo.remote(), &span).await;
    assert_eq!((change.base, change.paths), (Some(old), complete(&["lib/7"])));
}

#[tokio::test]
async fn servers_that_allow_less_give_the_same_answer() {
    for (speaks_v2, denied) in [
        (true, &["uploadpack.allowFilter"][..]),
        (true, &["uploadpackfilter.tree.allow"]),
        (false, &[]),
        (false, &["uploadpack.allowAnySHA1InWant"]),
        (false, &["uploadpack.allowAnySHA1InWant", "uploadpack.allowFilter"]),
    ] {
        let (repo, mut base, dir) = start();
        denied.iter().for_each(|key| repo.allow(key, false));
        let server = Server::start(&repo, speaks_v2).await;
        let mirrors = mirrors(&dir);
        for distance in [70, 2] {
            let head = repo.commit(&[&base], &["docs/a"]);
            let tip = repo.commits(&base, "x", distance);
            repo.point("refs/pull/7/head", &head);
            repo.point("refs/heads/main", &repo.commit(&[&tip], &["moved-on"]));
            let target = Branch::new("main");
            let target_tip = tip.clone();
            let pull = Some(PrNumber(7));
            let span = CommitSpan::Merge { target, target_tip, head, pull };
            let change = mirrors.change_set(&server.remote, &span).await;
            assert_eq!(change.paths, complete(&["docs/a"]), "v2: {speaks_v2}, {denied:?}");
            assert_eq!(change.base, Some(std::mem::replace(&mut base, tip)));
        }
    }
}

#[tokio::test]
async fn a_commit_that_the_server_lacks_gives_a_doubt() {
    let (repo, main, dir) = start();
    let server = Server::start(&repo, true).await;
    let mirrors = mirrors(&dir);
    let change = mirrors.change_set(&server.remote, &push(&absent('1'), &main)).await;
    assert_eq!(change.paths, ChangedPaths::Doubtful(RunAllReason::ForcePush));
    let change = mirrors.change_set(&server.remote, &merge(&main, &absent('1'))).await;
    assert!(unreadable(&change).contains(absent('1').as_str()));
}

#[tokio::test]
async fn the_token_reaches_the_server_and_nothing_else() {
    let (repo, main, dir) = start();
    let server = Server::start(&repo, true).await;
    let span = merge(&main, &repo.commit(&[&main], &["docs/a"]));
    let expired = MirrorRemote { token: Some("ghs_expired".into()), ..server.remote.clone() };
    let refused = mirrors(&dir).change_set(&expired, &span).await;
    assert_eq!(unreadable(&refused), "remote error: refused Basic ***");
    let scratch = tempfile::tempdir().unwrap();
    let branch = Branch::new("main");
    let token = expired.token.as_ref().unwrap();
    let refused = WorkTree::check_out(
        scratch.path().into(),
        &expired.url,
        token,
        Default::default(),
        &branch,
    )
    .await;
    assert_eq!(refused.err().unwrap().to_string(), "remote error: refused Basic ***");

    assert_eq!(mirrors(&dir).change_set(&server.remote, &span).await.paths, complete(&["docs/a"]));
    let encoded = BASE64_STANDARD.encode(format!("x-access-token:{TOKEN}"));
    for content in files(dir.path(), "").into_iter().map(|file| fs::read(file).unwrap()) {
        assert!(!content.contains_str(TOKEN) && !content.contains_str(&encoded));
    }
    assert!(!format!("{:?}", server.remote).contains(TOKEN));
}

#[tokio::test]
async fn a_damaged_mirror_is_rebuilt() {
    fn each(mirror: &Path, suffix: &str, damage: impl Fn(&mut Vec<u8>)) {
        for file in files(mirror, suffix) {
            let mut bytes = fs::read(&file).unwrap();
            damage(&mut bytes);
            fs::remove_file(&file).and_then(|()| fs::write(&file, bytes)).unwrap();
        }
    }
    let damages: [fn(&Path); 7] = [
        |mirror| each(mirror, ".pack", |bytes| bytes.truncate(40)),
        |mirror| each(mirror, ".pack", |bytes| bytes[20..100].fill(7)),
        |mirror| each(mirror, ".idx", Vec::clear),
        |mirror| each(mirror, "", |bytes| bytes.fill(7)),
        |mirror| files(mirror, ".pack").iter().for_each(|pack| fs::remove_file(pack).unwrap()),
        |mirror| fs::remove_dir_all(mirror).and_then(|()| fs::write(mirror, "")).unwrap(),
        // What a process that is killed during a fetch leaves.
        |mirror| {
            fs::create_dir_all(mirror.join("scratch/killed")).unwrap();
            fs::write(mirror.join("scratch/killed/shallow.lock"), "").unwrap();
        },
    ];
    for (index, damage) in damages.iter().enumerate() {
        let (repo, main, dir) = start();
        let span = |path| merge(&main, &repo.commit(&[&main], &[path]));
        mirrors(&dir).change_set(&repo.remote(), &span("x")).await;
        damage(&dir.path().join("1"));
        let change = mirrors(&dir).change_set(&repo.remote(), &span("docs/a")).await;
        assert_eq!(change.paths, complete(&["docs/a"]), "damage {index}");
        assert_eq!(files(dir.path(), ".lock").len(), 0);
    }
}

#[tokio::test]
async fn packs_stay_few_and_lose_nothing() {
    let (repo, mut main, dir) = start();
    let mirrors = mirrors(&dir);
    let mut spans = Vec::new();
    for _ in 0..30 {
        let after = repo.commit(&[&main], &["lib/a"]);
        spans.push(push(&std::mem::replace(&mut main, after.clone()), &after));
        mirrors.change_set(&repo.remote(), spans.last().unwrap()).await;
    }
    assert!(files(dir.path(), ".pack").len() < 24);
    let remote = repo.remote();
    drop(repo);
    for span in &spans {
        assert_eq!(mirrors.change_set(&remote, span).await.paths, complete(&["lib/a"]));
    }
}

#[tokio::test]
async fn the_least_recently_used_mirror_makes_room() {
    let (repo, main, dir) = start();
    let span = merge(&main, &repo.commit(&[&main], &["docs/a"]));
    let visit = async |mirrors: &MirrorPool, id| {
        let change =
            mirrors.change_set(&MirrorRemote { id: RepoId(id), ..repo.remote() }, &span).await;
        assert_eq!(change.paths, complete(&["docs/a"]));
        [1, 2, 3].map(|id| dir.path().join(id.to_string()).exists())
    };
    visit(&mirrors(&dir), 1).await;
    let one: u64 = files(dir.path(), "").iter().map(|file| file.metadata().unwrap().len()).sum();

    let room_for_two = MirrorPool::new(dir.path().into(), one * 5 / 2);
    assert_eq!(visit(&room_for_two, 2).await, [true, true, false]);
    assert_eq!(visit(&room_for_two, 3).await, [false, true, true]);
    visit(&room_for_two, 2).await;
    assert_eq!(visit(&room_for_two, 1).await, [true, true, false]);
    room_for_two.forget(RepoId(2)).await;
    assert_eq!(visit(&room_for_two, 1).await, [true, false, false]);
    assert_eq!(visit(&MirrorPool::new(dir.path().into(), 0), 3).await, [false; 3]);
}

#[tokio::test]
async fn concurrent_calls_each_get_their_own_answer() {
    let (repo, main, dir) = start();
    let mirrors = mirrors(&dir);
    let remote = repo.remote();
    let paths = ["a", "b", "c", "d", "e"];
    let spans = paths.map(|path| merge(&main, &repo.commit(&[&main], &[path])));
    let changes = join_all(spans.iter().map(|span| mirrors.change_set(&remote, span))).await;
    for (change, path) in changes.iter().zip(paths) {
        assert_eq!(change.paths, complete(&[path]));
    }
}

#[tokio::test]
async fn git_is_ended_when_time_runs_out_or_the_caller_leaves() {
    let (repo, main, dir) = start();
    let span = merge(&main, &repo.commit(&[&main], &["docs/a"]));
    let silent = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let stalled =
        MirrorRemote { url: format!("http://{}", silent.local_addr().unwrap()), ..repo.remote() };

    let mirrors = mirrors(&dir);
    let (mut connection, _) = tokio::select! {
        accepted = silent.accept() => accepted.unwrap(),
        change = mirrors.change_set(&stalled, &span) => panic!("answered {change:?}"),
    };
    // The connection belongs to a process that git started, and closes when that ends.
    let mut request = Vec::new();
    let closed =
        tokio::time::timeout(Duration::from_secs(30), connection.read_to_end(&mut request));
    closed.await.unwrap().ok();

    let hasty = mirrors.clone().with_time_limit(Duration::from_millis(200));
    assert!(unreadable(&hasty.change_set(&stalled, &span).await).ends_with("took too long"));
    assert_eq!(mirrors.change_set(&repo.remote(), &span).await.paths, complete(&["docs/a"]));
}
