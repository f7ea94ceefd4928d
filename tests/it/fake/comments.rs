//! Comments on pull requests.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{
    BOT, Pr,
    exchange::{Call, Handled, Reply, found, ok, refuse, require},
    repos::Repository,
    world::{Scope, user_json},
};

/// GitHub speaks of characters. Bytes are the safe reading.
const MAX_BYTES: usize = 65_536;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Comment {
    pub id: u64,
    pub pr: u64,
    pub author: String,
    pub body: String,
    pub edits: usize,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    listed_from: Timestamp,
}

impl Repository {
    pub fn comments_on(&self, pr: u64) -> impl Iterator<Item = &Comment> {
        self.comments.values().filter(move |comment| comment.pr == pr)
    }
}

fn valid_body(call: &Call) -> Handled<&str> {
    let body = call.text("body")?;
    require(!body.trim().is_empty(), "Body cannot be blank")?;
    require(body.len() <= MAX_BYTES, "Body is too long (maximum is 65536 characters)")?;
    Ok(body)
}

impl Scope<'_> {
    fn comment_json(&self, comment: &Comment) -> Value {
        let Comment { id, pr, author, .. } = comment;
        // Misleading on purpose, as it can be on GitHub: it says nothing of a person's rights.
        let association = match self.repo.roles.get(author).map(String::as_str) {
            Some("read" | "triage") => "MEMBER",
            Some(_) => "CONTRIBUTOR",
            None => "NONE",
        };
        json!({
            "id": id,
            "url": format!("{}/issues/comments/{id}", self.api_url()),
            "html_url": format!("{}/pull/{pr}#issuecomment-{id}", self.html_url()),
            "issue_url": format!("{}/issues/{pr}", self.api_url()),
            "body": comment.body,
            "user": user_json(author),
            "author_association": association,
            "performed_via_github_app": (author == BOT).then(|| self.site.app_json()),
            "created_at": comment.created_at,
            "updated_at": comment.updated_at,
        })
    }

    pub fn list_comments(&self, pr: u64, call: &Call) -> Handled {
        found(self.repo.pulls.get(&pr))?;
        let Ok(since) = call.param("since").map_or(Ok(Timestamp::MIN), str::parse) else {
            return refuse(422, "The since parameter needs to be in ISO 8601 format");
        };
        let comments = (self.repo.comments_on(pr)).filter(|comment| {
            comment.listed_from <= self.site.now() && comment.updated_at >= since
        });
        call.page(comments.map(|comment| self.comment_json(comment)))
    }

    pub fn create_comment(&mut self, pr: u64, call: &Call) -> Handled {
        found(self.repo.pulls.get(&pr))?;
        let comment = self.add_comment(pr, BOT, valid_body(call)?);
        Ok(Reply::json(201, &self.comment_json(&comment)))
    }

    pub fn update_comment(&mut self, id: u64, call: &Call) -> Handled {
        found(self.repo.comments.get(&id))?;
        self.edit_comment(id, BOT, valid_body(call)?);
        ok(self.comment_json(&self.repo.comments[&id]))
    }

    fn add_comment(&mut self, pr: u64, author: &str, body: &str) -> Comment {
        let comment = Comment {
            id: self.site.next_id("comment", 6_000_000_001),
            pr,
            author: author.to_owned(),
            body: body.to_owned(),
            edits: 0,
            created_at: self.site.now(),
            updated_at: self.site.now(),
            listed_from: self.site.listed_from(),
        };
        self.repo.comments.insert(comment.id, comment.clone());
        self.emit_comment(&comment, author, json!({ "action": "created" }));
        comment
    }

    fn edit_comment(&mut self, id: u64, editor: &str, body: &str) {
        let comment = self.repo.comments.get_mut(&id).expect("a known comment");
        let from = std::mem::replace(&mut comment.body, body.to_owned());
        comment.updated_at = self.site.now();
        comment.edits += 1;
        let comment = comment.clone();
        let event = json!({ "action": "edited", "changes": { "body": { "from": from } } });
        self.emit_comment(&comment, editor, event);
    }

    fn emit_comment(&mut self, comment: &Comment, sender: &str, mut event: Value) {
        self.pull(comment.pr).updated_at = self.site.now();
        let pull = &self.repo.pulls[&comment.pr];
        event["comment"] = self.comment_json(comment);
        event["issue"] = json!({
            "number": pull.number,
            "title": pull.title,
            "state": pull.state(),
            "draft": pull.draft,
            "user": user_json(&pull.author),
            "comments": self.repo.comments_on(pull.number).count(),
            "created_at": pull.created_at,
            "updated_at": pull.updated_at,
            "pull_request": { "url": format!("{}/pulls/{}", self.api_url(), pull.number) },
        });
        self.emit("issue_comment", sender, event);
    }
}

impl Pr {
    /// Rights come from [`super::Repo::grant`]. A login that ends in `[bot]` is a bot.
    pub fn comment(&self, login: &str, body: &str) -> Comment {
        self.repo.with(|scope| scope.add_comment(self.number, login, body))
    }

    pub fn edit_comment(&self, comment: &Comment, body: &str) {
        self.repo.with(|scope| scope.edit_comment(comment.id, &comment.author, body));
    }

    pub fn delete_comment(&self, comment: &Comment) {
        self.repo.with(|scope| {
            let comment = scope.repo.comments.remove(&comment.id).expect("a known comment");
            scope.emit_comment(&comment, &comment.author, json!({ "action": "deleted" }));
        });
    }

    /// Oldest first.
    pub fn comments(&self) -> Vec<Comment> {
        self.repo.with(|scope| scope.repo.comments_on(self.number).cloned().collect())
    }

    /// Those that the App wrote.
    pub fn app_comments(&self) -> Vec<Comment> {
        self.comments().into_iter().filter(|comment| comment.author == BOT).collect()
    }
}
