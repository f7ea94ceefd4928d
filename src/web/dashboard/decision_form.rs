//! The form for one decision, and how it comes back after a refusal.

use askama::Template;

use super::{
    place::RepoRequest,
    request::{FormFields, field},
};
use crate::{
    history::{MaintainerNote, trend::LevelChange},
    model::PointId,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DecisionAction {
    Exclude,
    Include,
    Accept,
    /// Undoes an acceptance.
    Reopen,
}

impl DecisionAction {
    pub fn named(name: &str) -> Option<Self> {
        let all = [Self::Exclude, Self::Include, Self::Accept, Self::Reopen];
        all.into_iter().find(|action| action.name() == name)
    }

    fn name(self) -> &'static str {
        match self {
            Self::Exclude => "exclude",
            Self::Include => "include",
            Self::Accept => "accept",
            Self::Reopen => "reopen",
        }
    }

    /// The value of `?done=` on the page that follows.
    pub fn done(self) -> &'static str {
        match self {
            Self::Exclude => "excluded",
            Self::Include => "included",
            Self::Accept => "accepted",
            Self::Reopen => "reopened",
        }
    }

    /// What opens the form, its question, and its button.
    fn words(self) -> [&'static str; 3] {
        match self {
            Self::Exclude => ["Exclude…", "Why should it not count?", "Exclude the point"],
            Self::Include => ["Include again…", "Why should it count again?", "Include the point"],
            Self::Accept => ["Accept…", "Why is it acceptable?", "Accept the step"],
            Self::Reopen => ["Undo…", "Why is it no longer accepted?", "Undo the acceptance"],
        }
    }
}

/// A form as it was sent, and why it changed nothing.
pub struct RefusedForm {
    pub message: String,
    pub form: FormFields,
}

impl RefusedForm {
    pub fn reason(&self) -> &str {
        field(&self.form, "reason")
    }
}

/// Makes the forms of one page.
#[derive(Clone, Copy)]
pub struct DecisionForms<'a> {
    pub at: &'a RepoRequest,
    pub refused: Option<&'a RefusedForm>,
    /// The series that the page is about. Empty if it is about all.
    pub series: &'a str,
}

/// Shows nothing to a visitor who may not write.
#[derive(Template)]
#[template(path = "dashboard/decision_form.html")]
pub struct DecisionForm<'a> {
    page: DecisionForms<'a>,
    action: DecisionAction,
    point: PointId,
    /// The key of the decision that it undoes, or empty.
    undoes: String,
    is_drift: bool,
}

impl<'a> DecisionForms<'a> {
    pub fn exclude(&self, point: &PointId) -> DecisionForm<'a> {
        self.form(DecisionAction::Exclude, *point)
    }

    pub fn accept(&self, change: &LevelChange) -> DecisionForm<'a> {
        DecisionForm {
            is_drift: change.gradual,
            ..self.form(DecisionAction::Accept, change.first.id)
        }
    }

    pub fn include(&self, point: &PointId, exclusion: &MaintainerNote) -> DecisionForm<'a> {
        DecisionForm { undoes: exclusion.key(), ..self.form(DecisionAction::Include, *point) }
    }

    pub fn reopen(&self, point: &PointId, acceptance: &MaintainerNote) -> DecisionForm<'a> {
        DecisionForm { undoes: acceptance.key(), ..self.form(DecisionAction::Reopen, *point) }
    }

    fn form(&self, action: DecisionAction, point: PointId) -> DecisionForm<'a> {
        DecisionForm { page: *self, action, point, undoes: String::new(), is_drift: false }
    }
}

impl DecisionForm<'_> {
    /// The page's refusal, if it is of this form.
    fn refusal(&self) -> Option<&RefusedForm> {
        self.page.refused.filter(|RefusedForm { form, .. }| {
            field(form, "decision") == self.action.name()
                && field(form, "point") == self.point.to_string()
                && field(form, "undoes") == self.undoes
                && form.contains_key("drift") == self.is_drift
        })
    }

    /// The page's own, with its search, sort and page number.
    fn address(&self) -> String {
        self.page.at.link(&[])
    }

    fn was_for_all(&self) -> bool {
        self.refusal().is_some_and(|refused| refused.form.contains_key("all"))
    }
}
