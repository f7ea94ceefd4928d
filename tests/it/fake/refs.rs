//! Branches and tags: moving them, and reading them and their files through the API.

use std::{collections::BTreeMap, path::PathBuf};

use base64::{Engine, engine::general_purpose::STANDARD};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{
    Commit, Repo,
    commits::{find_commit, lookup, merge_base},
    exchange::{Call, Handled, found, merged, ok, refuse},
    repos::{MAINTAINER, Repository},
    world::Scope,
};

const NO_COMMIT: &str = "0000000000000000000000000000000000000000";

impl Repository {
    /// The commit that a SHA, a branch or a tag names.
    pub fn resolve(&self, name: &str) -> Option<String> {
        Some(self.git.revparse_single(name).ok()?.peel_to_commit().ok()?.id().to_string())
    }

    pub fn tip(&self, branch: &str) -> Option<String> {
        self.resolve(&format!("refs/heads/{branch}"))
    }

    pub fn default_tip(&self) -> String {
        self.tip(&self.default_branch).expect("the default branch exists")
    }

    pub fn file(&self, sha: &str, path: &str) -> Option<Vec<u8>> {
        let tree = find_commit(&self.git, sha).tree().unwrap();
        let (id, _) = lookup(&self.git, &tree, path.as_bytes())?;
        Some(self.git.find_blob(id).ok()?.content().to_vec())
    }

    pub fn refs(&self) -> BTreeMap<String, String> {
        let refs = self.git.references().unwrap().map(Result::unwrap);
        refs.filter_map(|it| Some((it.name().ok()?.to_owned(), it.target()?.to_string()))).collect()
    }

    pub fn write_ref(&self, name: &str, sha: Option<&str>) {
        match (sha, self.git.find_reference(name)) {
            (Some(sha), _) => {
                drop(self.git.reference(name, sha.parse().unwrap(), true, "").unwrap())
            }
            (None, Ok(mut existing)) => existing.delete().unwrap(),
            (None, Err(_)) => {}
        }
    }

    /// A commit as webhooks and runs show it.
    pub fn head_commit_json(&self, sha: &str) -> Value {
        let commit = self.git_commit_json(sha);
        json!({
            "id": sha,
            "tree_id": commit["tree"]["sha"],
            "message": commit["message"],
            "timestamp": commit["committer"]["date"],
            "author": commit["author"],
            "committer": commit["committer"],
        })
    }

    fn git_commit_json(&self, sha: &str) -> Value {
        let commit = find_commit(&self.git, sha);
        let person = |who: git2::Signature| {
            let date = Timestamp::from_second(who.when().seconds()).unwrap();
            json!({ "name": who.name().ok(), "email": who.email().ok(), "date": date })
        };
        let parents = commit.parent_ids().map(|id| json!({ "sha": id.to_string() }));
        json!({
            "sha": sha,
            "message": commit.message().ok(),
            "author": person(commit.author()),
            "committer": person(commit.committer()),
            "tree": { "sha": commit.tree_id().to_string() },
            "parents": parents.collect::<Value>(),
        })
    }

    fn ref_json(&self, name: &str, sha: &str) -> Value {
        let kind = self.git.find_object(sha.parse().unwrap(), None).unwrap().kind().unwrap();
        json!({ "ref": name, "object": { "type": kind.str(), "sha": sha } })
    }
}

impl Scope<'_> {
    pub fn update_ref(&mut self, name: &str, after: Option<&str>) {
        let before = self.repo.resolve(name);
        self.repo.write_ref(name, after);
        self.ref_moved(name, before.as_deref(), after);
    }

    pub fn ref_moved(&mut self, name: &str, before: Option<&str>, after: Option<&str>) {
        if before == after {
            return;
        }
        self.repo.pushed_at = self.site.now();
        let head = after.and_then(|sha| self.repo.resolve(sha));
        let forced = before.zip(head.as_ref()).is_some_and(|(before, head)| {
            merge_base(&self.repo.git, before, head).as_deref() != Some(before)
        });
        let head_commit = head.map(|sha| self.repo.head_commit_json(&sha));
        // In this one event, these two times are numbers.
        let times = json!({
            "created_at": self.repo.created_at.as_second(),
            "pushed_at": self.repo.pushed_at.as_second(),
        });
        let push = json!({
            "ref": name,
            "before": before.unwrap_or(NO_COMMIT),
            "after": after.unwrap_or(NO_COMMIT),
            "created": before.is_none(),
            "deleted": after.is_none(),
            "forced": forced,
            "base_ref": null,
            "commits": Vec::from_iter(&head_commit),
            "head_commit": head_commit,
            "pusher": { "name": MAINTAINER, "email": null },
            "repository": merged(self.repo_json(), times),
        });
        self.emit("push", MAINTAINER, push);
        if let Some(branch) = name.strip_prefix("refs/heads/") {
            self.follow_branch(branch, after);
        }
    }

    pub fn get_ref(&self, name: &str) -> Handled {
        let name = format!("refs/{name}");
        let id = found(self.repo.git.refname_to_id(&name).ok())?;
        ok(self.repo.ref_json(&name, &id.to_string()))
    }

    pub fn matching_refs(&self, start: &str) -> Handled {
        let start = format!("refs/{start}");
        let refs = self.repo.refs().into_iter().filter(|(name, _)| name.starts_with(&start));
        ok(refs.map(|(name, sha)| self.repo.ref_json(&name, &sha)).collect())
    }

    pub fn get_git_commit(&self, sha: &str) -> Handled {
        ok(self.repo.git_commit_json(&found(self.repo.resolve(sha).filter(|full| full == sha))?))
    }

    pub fn commit_named(&self, name: &str) -> Handled<String> {
        let missing = || refuse(422, format!("No commit found for SHA: {name}"));
        self.repo.resolve(name).map_or_else(missing, Ok)
    }

    pub fn get_commit(&self, name: &str) -> Handled {
        let sha = self.commit_named(name)?;
        let commit = self.repo.git_commit_json(&sha);
        let html_url = format!("{}/commit/{sha}", self.html_url());
        ok(
            json!({ "sha": sha, "parents": commit["parents"], "commit": commit, "html_url": html_url }),
        )
    }

    /// The merge base of `BASE...HEAD`, and a page of the commits that only the head has.
    pub fn compare(&self, range: &str, call: &Call) -> Handled {
        let (base, head) = found(range.split_once("..."))?;
        let (base, head) = (found(self.repo.resolve(base))?, found(self.repo.resolve(head))?);
        let sha = found(merge_base(&self.repo.git, &base, &head))?;
        let mut walk = self.repo.git.revwalk().unwrap();
        walk.push_range(&format!("{base}..{head}")).unwrap();
        walk.set_sorting(git2::Sort::TIME | git2::Sort::REVERSE).unwrap();
        let commit =
            |id: String| json!({ "parents": self.repo.git_commit_json(&id)["parents"], "sha": id });
        call.paged(walk.map(|id| commit(id.unwrap().to_string())), |commits, total| {
        json!({ "merge_base_commit": { "sha": sha }, "total_commits": total, "commits": commits })
    })
    }

    pub fn get_contents(&self, path: &str, call: &Call) -> Handled {
        let name = call.param("ref").unwrap_or(&self.repo.default_branch);
        let Some(sha) = self.repo.resolve(name) else {
            return refuse(404, format!("No commit found for the ref {name}"));
        };
        let bytes = found(self.repo.file(&sha, path))?;
        // The content comes in lines of 60 characters, and not at all beyond 1 MB.
        let (encoding, content) = if bytes.len() > 1 << 20 {
            ("none", String::new())
        } else {
            ("base64", bytes.chunks(45).map(|line| STANDARD.encode(line) + "\n").collect())
        };
        ok(json!({ "type": "file", "path": path, "encoding": encoding, "content": content }))
    }
}

impl Repo {
    /// The commit that a branch, a tag or an expression such as `main~2` names.
    pub fn sha(&self, name: &str) -> String {
        self.with(|scope| scope.repo.resolve(name)).unwrap_or_else(|| panic!("no commit {name}"))
    }

    /// Makes a commit on `parent` and moves no branch.
    pub fn commit(&self, parent: &str, commit: Commit) -> String {
        let parent = self.sha(parent);
        self.with(|scope| commit.create(&scope.repo.git, Some(&parent)))
    }

    /// Pushes one commit. A new branch starts from the default branch.
    pub fn push(&self, branch: &str, commit: Commit) -> String {
        let parent = self.with(|it| it.repo.tip(branch).unwrap_or_else(|| it.repo.default_tip()));
        let sha = self.commit(&parent, commit);
        self.force_push(branch, &sha);
        sha
    }

    /// Creates the branch at that commit, or moves it there.
    pub fn force_push(&self, branch: &str, to: &str) {
        let sha = self.sha(to);
        self.with(|scope| scope.update_ref(&format!("refs/heads/{branch}"), Some(&sha)));
    }

    pub fn delete_branch(&self, branch: &str) {
        self.with(|scope| scope.update_ref(&format!("refs/heads/{branch}"), None));
    }

    pub fn tag(&self, tag: &str, at: &str) {
        let sha = self.sha(at);
        self.with(|scope| scope.update_ref(&format!("refs/tags/{tag}"), Some(&sha)));
    }

    /// The bare repository. What is written there directly raises no event.
    pub fn git_dir(&self) -> PathBuf {
        self.with(|scope| scope.repo.git.path().to_owned())
    }
}
