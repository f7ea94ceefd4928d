//! Which commit brought a step, as far as the searches know.

use itertools::Itertools as _;
use serde::Serialize;
use serde_with::serde_as;

use super::{
    badge::StatusBadgeJson, place::RepoRequest, problem::PageResult, request::query_string,
    tracks::TrackSummary,
};
use crate::{
    bisect::{Bisection, MAX_SYMPTOMS},
    history::trend::{HistoryStep, PointRef},
    model::{PrNumber, Sha},
    render::dashboard::{StatusBadge, search_badge},
};

#[derive(Default, Serialize)]
pub struct StepCulprits {
    pub culprits: Vec<StepCulprit>,
    /// The searches that have named no culprit, or not yet.
    pub searches: Vec<StepSearch>,
    /// The filled-in form that starts a search, for a writer.
    pub start_url: Option<String>,
    /// Why there can be no search.
    #[serde(skip)]
    pub obstacle: Option<&'static str>,
}

#[derive(Serialize)]
pub struct StepCulprit {
    pub commit: Sha,
    pub subject: String,
    pub pull: Option<PrNumber>,
    pub series: Vec<String>,
    pub search_url: String,
}

#[serde_as]
#[derive(Serialize)]
pub struct StepSearch {
    #[serde_as(as = "StatusBadgeJson")]
    pub status: StatusBadge<'static>,
    pub url: String,
}

impl StepCulprits {
    pub async fn find(
        at: &RepoRequest,
        track: &TrackSummary,
        step: &HistoryStep<'_>,
        (from, to): (&PointRef, &PointRef),
    ) -> PageResult<Self> {
        let refused = |obstacle| Ok(Self { obstacle: Some(obstacle), ..Self::default() });
        let worse = step.changes().iter().filter(|change| change.can_be_accepted());
        let series = worse.map(|change| change.series.as_str()).collect_vec();
        let (Some(good), Some(bad)) = (&from.commit, &to.commit) else {
            return refused("Not known: these points name no commits.");
        };
        if good == bad {
            return refused(
                "None: the same commit gave both levels, so look at the machine or the inputs.",
            );
        }
        if series.is_empty() {
            return refused("Not searched for, as no series is confirmed to be worse.");
        }

        let mut searches = at.store().blaming_bisections(at.repo.id, Some(&track.check)).await?;
        searches.extend(at.store().recent_bisections(at.repo.id).await?);
        searches.retain(|it| it.order.check == track.check && it.is_about_step(good, bad, &series));
        let mut found = Self::default();
        for search in searches.iter().unique_by(|search| &search.id) {
            found.add(at, search, (good, bad), &series);
        }

        let is_searching = searches.iter().any(|search| search.end.is_none());
        let is_blamed =
            |name: &str| found.culprits.iter().any(|it| it.series.iter().any(|one| one == name));
        let names = series.iter().filter(|name| !is_blamed(name)).take(MAX_SYMPTOMS).join("\n");
        if at.may_write && !is_searching && !names.is_empty() {
            let query = query_string([
                ("check", track.check.as_str()),
                ("cell", &track.cell),
                ("good", good.as_str()),
                ("bad", bad.as_str()),
                ("names", &names),
            ]);
            found.start_url = Some(format!("{}/bisect?{query}", at.home));
        }
        Ok(found)
    }

    fn add(
        &mut self,
        at: &RepoRequest,
        search: &Bisection,
        (good, bad): (&Sha, &Sha),
        series: &[&str],
    ) {
        let url = at.search_url(&search.id);
        let blamed = search.culprits_of_step(good, bad, series);
        // A search whose culprits are of other steps says nothing of this one.
        if search.culprits().is_empty() {
            self.searches.push(StepSearch { status: search_badge(search), url: url.clone() });
        }
        for (name, culprit) in blamed {
            match self.culprits.iter_mut().find(|known| known.commit == culprit.commit) {
                Some(known) if known.series.iter().any(|one| one == name) => {}
                Some(known) => known.series.push(name.into()),
                None => self.culprits.push(StepCulprit {
                    commit: culprit.commit.clone(),
                    subject: culprit.facts.subject.clone(),
                    pull: culprit.pull,
                    series: vec![name.into()],
                    search_url: url.clone(),
                }),
            }
        }
    }
}
