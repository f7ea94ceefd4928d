//! A pull request whose merge would block everyone else cannot be merged unseen.

use super::always_reported::RULES;
use crate::{
    fake::{Commit, NewPr},
    world::{POLICY, World, report},
};

const JOB_WORKFLOW: &str = ".github/workflows/proofgate-job.yml";
const TEAM_WORKFLOW: &str = ".github/workflows/team.yml";
const DISPATCHABLE: &str = "on: { workflow_dispatch: { inputs: { head: {} } } }\njobs: { a: {} }";

fn policy() -> String {
    let inputs = "inputs: { head: '${{ head.sha }}' }";
    format!("{RULES}  team: {{ paths: [never], workflow: {{ file: team.yml, {inputs} }} }}\n")
}

async fn world() -> World {
    World::with(&policy(), Commit::new().write(TEAM_WORKFLOW, DISPATCHABLE), &[]).await
}

#[tokio::test]
async fn the_roll_up_is_not_green_until_an_admin_overrides_it() {
    let world = world().await;
    let edit = |path, text: &str| Commit::new().write(path, text);
    for (branch, commit, cause) in [
        ("invalid", edit(POLICY, "version: 1\nchecks: 4"), "invalid"),
        ("removes", Commit::new().delete(POLICY), "removes"),
        ("deletes-ours", Commit::new().delete(JOB_WORKFLOW), "proofgate-job.yml"),
        ("deletes-theirs", Commit::new().delete(TEAM_WORKFLOW), "team.yml"),
        ("no-trigger", edit(TEAM_WORKFLOW, "on: push\njobs: { a: {} }"), "team.yml"),
        ("no-input", edit(TEAM_WORKFLOW, &DISPATCHABLE.replace("head", "commit")), "team.yml"),
        ("no-jobs", edit(TEAM_WORKFLOW, &DISPATCHABLE.replace("{ a: {} }", "{}")), "no jobs"),
        ("no-ref", edit(POLICY, &policy().replace("file:", "ref: nonesuch, file:")), "nonesuch"),
        ("names-none", edit(POLICY, &policy().replace("team.yml", "typo.yml")), "typo.yml"),
    ] {
        let pr = world.repo.open_pr(branch, commit);
        world.settle().await;
        assert_eq!(pr.check("proofgate").state(), "action_required", "{branch}");
        assert!(report(&pr).unwrap().contains(cause), "{}", report(&pr).unwrap());

        world.say(&pr, "writer", "/override proofgate it is meant").await;
        assert!(!pr.check("proofgate").is_green(), "{branch}");
        world.say(&pr, "admin", "/override proofgate it is meant").await;
        assert!(pr.check("proofgate").is_green(), "{branch}");
    }
}

#[tokio::test]
async fn a_workflow_may_go_together_with_its_check() {
    let world = world().await;
    let pr = world.repo.open_pr("tidy", Commit::new().delete(TEAM_WORKFLOW).write(POLICY, RULES));
    world.settle().await;
    assert_eq!(pr.check("proofgate").state(), "success");
}

#[tokio::test]
async fn what_is_broken_on_the_target_is_not_held_against_an_edit() {
    let world = World::new(&policy()).await;
    let pr = world.repo.open_pr("edit", Commit::new().write(POLICY, policy() + "# A comment.\n"));
    world.settle().await;
    assert_eq!(pr.check("proofgate").state(), "success");
}

#[tokio::test]
async fn an_edit_is_judged_by_what_the_merge_would_give() {
    let spare = policy().replace("runners:\n", "runners:\n  spare: { labels: [arm] }\n");
    let world = World::with(&spare, Commit::new().write(TEAM_WORKFLOW, DISPATCHABLE), &[]).await;
    let uses_it = spare.clone() + "  arm: { paths: [never], runner: spare, run: 'true' }\n";
    let harmful = world.repo.open_pr("uses-it", Commit::new().write(POLICY, uses_it));
    let comment = Commit::new().write(POLICY, format!("# A comment.\n{spare}"));
    let harmless = world.repo.open_pr("comment", comment);
    world.settle().await;
    assert!(harmful.check("proofgate").is_green());

    world.repo.push("main", Commit::new().write(POLICY, policy()));
    world.settle().await;
    assert_eq!(harmful.check("proofgate").state(), "action_required");
    assert_eq!(harmless.check("proofgate").state(), "success");
}

#[tokio::test]
async fn in_a_stack_an_edit_is_held_against_the_branch_below() {
    let world = World::new(RULES).await;
    let adds = Commit::new().write(POLICY, policy()).write(TEAM_WORKFLOW, DISPATCHABLE);
    let below = world.repo.open_pr("below", adds);
    let deletes = Commit::new().delete(TEAM_WORKFLOW);
    let above = world.repo.open_pr(NewPr::from("above").stacked_on(&below), deletes);
    world.settle().await;
    assert!(below.check("proofgate").is_green() && !above.check("proofgate").is_green());
}

#[tokio::test]
async fn the_merge_queue_stops_a_harmful_edit_unless_it_was_overridden() {
    for is_overridden in [false, true] {
        let world = world().await;
        let pr = world.repo.open_pr("deletes", Commit::new().delete(TEAM_WORKFLOW));
        world.settle().await;
        if is_overridden {
            world.say(&pr, "admin", "/override proofgate it is meant").await;
        }
        let group = pr.enqueue();
        world.settle().await;
        assert_eq!(group.check("proofgate").is_green(), is_overridden);
    }
}
