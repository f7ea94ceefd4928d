//! The merge queue.

use serde_json::{Value, json};

use super::{CheckRun, Pr, commits::merge, repos::MAINTAINER, world::Scope};

#[derive(Clone)]
pub struct MergeGroup {
    pub pr: Pr,
    target: String,
    pub head_ref: String,
    pub head: String,
    /// The entry ahead of this one, or else the target's tip.
    pub parent: String,
}

impl Pr {
    pub fn enqueue(&self) -> MergeGroup {
        let (target, pr_head) = self.with(|pull| (pull.base.clone(), pull.head.clone()));
        let tip = self.repo.sha(&target);
        self.repo.with(|scope| {
            let queue = scope.repo.queue_tips.entry(target.clone()).or_default();
            let parent = queue.last().cloned().unwrap_or(tip);
            let head = merge(&scope.repo.git, &parent, &pr_head).expect("no conflict");
            queue.push(head.clone());
            let head_ref =
                format!("refs/heads/gh-readonly-queue/{target}/pr-{}-{parent}", self.number);
            let group = MergeGroup { pr: self.clone(), target, head_ref, head, parent };
            scope.announce(self.number, "enqueued", json!({}));
            scope.update_ref(&group.head_ref, Some(&group.head));
            group.emit(scope, json!({ "action": "checks_requested" }));
            group
        })
    }
}

impl MergeGroup {
    pub fn check(&self, name: &str) -> CheckRun {
        self.pr.repo.check(&self.head, name)
    }

    pub fn dequeue(&self) {
        self.destroy("dequeued");
        let reason = json!({ "reason": "MANUAL" });
        self.pr.repo.with(|scope| scope.announce(self.pr.number, "dequeued", reason));
    }

    /// Moves the target to this group's head.
    pub fn merge(&self) {
        self.pr.repo.force_push(&self.target, &self.head);
        self.pr.repo.with(|scope| scope.close_pull(self.pr.number, Some(self.head.clone())));
        self.destroy("merged");
    }

    fn destroy(&self, reason: &str) {
        self.pr.repo.with(|scope| {
            let queue = scope.repo.queue_tips.get_mut(&self.target).unwrap();
            queue.retain(|head| *head != self.head);
            scope.update_ref(&self.head_ref, None);
            self.emit(scope, json!({ "action": "destroyed", "reason": reason }));
        });
    }

    fn emit(&self, scope: &mut Scope, mut event: Value) {
        event["merge_group"] = json!({
            "head_sha": self.head,
            "head_ref": self.head_ref,
            "base_sha": self.parent,
            "base_ref": format!("refs/heads/{}", self.target),
            "head_commit": scope.repo.head_commit_json(&self.head),
        });
        scope.emit("merge_group", MAINTAINER, event);
    }
}
