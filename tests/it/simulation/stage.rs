//! Playing the scenario: people, runners, deliveries and passes take turns, and time moves on.

use std::{future::poll_fn, path::PathBuf, pin::Pin, sync::Arc, task::Poll, time::Duration};

use futures_util::FutureExt as _;
use proofgate::internals::{Clock, store::LEASE};
use rand::{RngExt as _, SeedableRng as _, rngs::StdRng, seq::SliceRandom as _};
use tokio::sync::Notify;

use super::{
    mischief::Mischief,
    oracle::Kept,
    scenario::{self, Author, Heads, Runners},
};
use crate::{
    fake::{Delivery, GitHub, Repo},
    support::files_below,
    world::{Server, installed_repo},
};

/// What is still open after this long is stuck.
const PATIENCE: Duration = Duration::from_hours(2);

/// Passes in one turn beyond which the work has no end.
const MAX_PASSES: usize = 1000;

pub struct Stage {
    pub github: GitHub,
    pub repo: Repo,
    pub authors: Vec<Author>,
    pub heads: Heads,
    pub runners: Runners,
    pub writes_checked: usize,
    replicas: Vec<Server>,
    under_way: Vec<Delivery>,
    mischief: Mischief,
    alarm: Arc<Notify>,
    dice: StdRng,
    clock: Clock,
}

pub struct Played {
    pub end_state: String,
    pub requests: usize,
    /// The first replica's, by their paths in its data folder.
    pub mirrors: Vec<(PathBuf, Vec<u8>)>,
}

impl Stage {
    /// Commits are the same in every run, so an earlier run's `mirrors` spare this one its fetches.
    pub async fn new(mischief: Mischief, mirrors: Option<&[(PathBuf, Vec<u8>)]>) -> Self {
        let clock = Clock::manual("2026-03-02T12:00:00Z".parse().unwrap());
        let github = GitHub::start(clock.clone());
        let repo = installed_repo(&github, scenario::POLICY, scenario::first_commit());
        let mut replicas = vec![Server::start(&github, &[]).await];
        if mischief.two_replicas {
            replicas.push(replicas[0].replica(&github).await);
        }
        for replica in &replicas {
            for (path, bytes) in mirrors.unwrap_or_default() {
                let path = replica.data_dir().join(path);
                std::fs::create_dir_all(path.parent().unwrap()).unwrap();
                std::fs::write(path, bytes).unwrap();
            }
        }
        let alarm = Arc::default();
        mischief.beset(&github, Arc::clone(&alarm));
        Self {
            authors: scenario::authors(),
            heads: Heads::new(),
            runners: Runners::default(),
            writes_checked: 0,
            under_way: Vec::new(),
            dice: StdRng::seed_from_u64(mischief.seed + (2 << 32)),
            github,
            repo,
            replicas,
            mischief,
            alarm,
            clock,
        }
    }

    pub async fn play(mut self) -> Kept<Played> {
        let deadline = self.clock.now() + PATIENCE;
        while let Err(open) = self.check_rest() {
            if self.clock.now() > deadline {
                return Err(open);
            }
            let pause = Duration::from_secs(self.dice.random_range(1..40));
            self.turn(pause).await?;
        }
        // A calm, longer than any back-off, in which what was left half done must change nothing.
        self.github.clear_faults();
        self.mischief = Mischief { seed: self.mischief.seed, ..Mischief::none() };
        for minutes in [1, 11, 2] {
            self.turn(Duration::from_mins(minutes)).await?;
        }
        self.check_rest()?;
        let data = self.replicas[0].data_dir();
        let saved = |file: &PathBuf| {
            (file.strip_prefix(data).unwrap().into(), std::fs::read(file).unwrap())
        };
        let mirrors = files_below(&data.join("mirrors")).iter().map(saved).collect();
        Ok(Played { end_state: self.end_state(), requests: self.github.requests().len(), mirrors })
    }

    async fn turn(&mut self, pause: Duration) -> Kept {
        self.clock.advance(pause);
        for author in &mut self.authors {
            if self.dice.random_bool(0.7) {
                author.act(&self.repo, &mut self.heads);
            }
        }
        self.runners.act(&self.repo, &self.heads, &mut self.dice);
        self.deliver().await?;
        for _ in 0..MAX_PASSES {
            let replica = self.dice.random_range(0..self.replicas.len());
            let has_worked = self.pass(replica).await?;
            self.check_safety()?;
            if !has_worked {
                return Ok(());
            }
            // Events that land between two passes.
            if self.dice.random_bool(0.15) {
                self.deliver().await?;
            }
        }
        Err("the work does not end".into())
    }

    async fn deliver(&mut self) -> Kept {
        let Self { dice, mischief, under_way, github, replicas, .. } = self;
        under_way.extend(github.take_deliveries());
        if mischief.delay > 0.0 {
            under_way.shuffle(dice);
        }
        for delivery in std::mem::take(under_way) {
            // Sweeps watch only the branches that the server has heard of.
            let is_news_of_a_branch = delivery.payload["created"] == true;
            if dice.random_bool(mischief.delay) {
                under_way.push(delivery);
            } else if is_news_of_a_branch || !dice.random_bool(mischief.drop) {
                let url = replicas[dice.random_range(0..replicas.len())].webhook_url();
                let status = github.deliver(&delivery, &url).await;
                if !matches!(status, Some(200..300)) {
                    return Err(format!("{} was answered with {status:?}", delivery.name()));
                }
                under_way.extend(dice.random_bool(mischief.repeat).then_some(delivery));
            }
        }
        Ok(())
    }

    /// Says whether there was anything to do.
    async fn pass(&mut self, replica: usize) -> Kept<bool> {
        let is_cut = self.dice.random_bool(self.mischief.crash_midway);
        let wakings = if is_cut { self.dice.random_range(1..80) } else { usize::MAX };
        let engine = self.replicas[replica].engine.clone();
        let mut pass = Box::pin(async move { engine.step().await.unwrap().is_some() });
        let is_hanging = tokio::select! {
            biased;
            () = self.alarm.notified() => false,
            _ = self.github.hung() => true,
            ended = cut_after(wakings, pass.as_mut()) => match ended {
                Some(has_worked) => return Ok(has_worked),
                None => false,
            },
        };
        self.mischief.tally.lock().unwrap().crashes += 1;
        if is_hanging && self.replicas.len() == 2 && self.dice.random() {
            // Not dead, only stalled: it goes on after the other has taken its subject over.
            self.clock.advance(LEASE + Duration::from_secs(1));
            self.github.clear_faults();
            self.replicas[1 - replica].drain().await;
            self.github.release();
            pass.await;
            self.mischief.seed += 1 << 40;
            self.mischief.beset(&self.github, self.alarm.clone());
        } else {
            drop(pass);
            self.replicas[replica].restart().await;
            // A request that was on its way may have asked for a second crash.
            self.alarm.notified().now_or_never();
            self.github.hung().now_or_never();
        }
        Ok(true)
    }
}

/// `None` if the work has not ended when it has been woken this often.
async fn cut_after<F: Future>(mut wakings: usize, mut work: Pin<&mut F>) -> Option<F::Output> {
    poll_fn(|context| match wakings.checked_sub(1) {
        Some(left) => {
            wakings = left;
            work.as_mut().poll(context).map(Some)
        }
        None => Poll::Ready(None),
    })
    .await
}
