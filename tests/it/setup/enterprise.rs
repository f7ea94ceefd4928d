//! Enterprise Server: dispatching there, and workflows that fit it.

use proofgate::internals::model::GitHubProduct;

use super::{job_workflow_for, succeed};
use crate::{
    fake::Commit,
    support::{git::repository, read},
    world::{POLICY, World, states},
};

const CHECKS: &str = "version: 1\nrunners: { a: { labels: [a] } }\nchecks: { lint: { runner: a, run: test -f good } }";
const WORKFLOW: &str = ".github/workflows/proofgate-job.yml";

#[tokio::test]
async fn jobs_run_where_a_dispatch_cannot_name_its_run() {
    for refusal in [400, 422] {
        let world = World::new(CHECKS).await;
        world.github.become_enterprise_server(refusal);
        let workflow = job_workflow_for("enterprise-server");
        world.repo.push("main", Commit::new().write(WORKFLOW, workflow));
        let good = world.open("good", &["good"]).await;
        let bad = world.open("bad", &["bad"]).await;
        world.run_jobs().await;

        assert_eq!(states(&good.checks()), ["lint: success", "proofgate: success"]);
        assert_eq!(states(&bad.checks()), ["lint: failure", "proofgate: failure"]);
        let requests = world.github.requests();
        let dispatches = requests.iter().filter(|request| request.is("POST", "/dispatches"));
        let answers: Vec<_> = dispatches.filter_map(|request| request.status).collect();
        assert_eq!(answers, [refusal, 204, 204]);
    }
}

#[tokio::test]
async fn the_workflow_for_github_com_is_refused_with_the_cause() {
    let world = World::new(CHECKS).await;
    world.github.become_enterprise_server(422);
    let pr = world.open("good", &["good"]).await;
    assert!(pr.check("lint").summary.contains("cache-mode"), "{}", pr.check("lint").summary);
}

#[test]
fn a_remote_tells_the_product() {
    let cloud = [
        "https://github.com/acme/x.git",
        "https://me:word@GitHub.com/acme/x",
        "git@github.com:acme/x.git",
        "ssh://git@ssh.github.com:443/acme/x.git",
        "git@github.com-work:acme/x.git",
        "work:acme/x.git",
        "acme@acme.ghe.com:acme/x.git",
        "http://127.0.0.1:3000/acme/x.git",
        "../x.git",
        "file:///srv/x.git",
        r"C:\src\x.git",
    ];
    for remote in cloud {
        assert_eq!(GitHubProduct::of_remote(remote), GitHubProduct::Cloud, "{remote}");
    }
    let enterprise = [
        "https://github.company.example/acme/x.git",
        "git@git.example.com:acme/x.git",
        "git.example.com:acme/x.git",
        "ssh://git@git.example.com:2222/github.com/x.git",
    ];
    for remote in enterprise {
        assert_eq!(GitHubProduct::of_remote(remote), GitHubProduct::EnterpriseServer, "{remote}");
    }
}

#[test]
fn init_and_validate_go_by_the_remote_unless_they_are_told() {
    let folder = repository(&[("a", "")]);
    let clone = folder.path();
    succeed("git remote add origin git@git.example.com:acme/compiler.git", clone);
    assert!(succeed("proofgate init", clone).contains("for Enterprise Server"));
    assert!(read(clone.join(POLICY)).contains("any: { labels: [self-hosted] }"));
    let valid = ".github/proofgate.yml is valid: 1 check\n";
    assert_eq!(succeed("proofgate validate", clone), valid);
    assert!(succeed("cd .github; proofgate validate proofgate.yml", clone).ends_with("1 check\n"));
    let told = succeed("proofgate validate --github cloud", clone);
    assert!(told.contains("works only on Enterprise Server"), "{told}");

    std::fs::remove_file(clone.join(WORKFLOW)).unwrap();
    succeed("proofgate init --github cloud", clone);
    assert_eq!(read(clone.join(WORKFLOW)), read("config/proofgate-job.yml"));
    assert!(succeed("proofgate validate", clone).ends_with("3 warnings\n"));
}
