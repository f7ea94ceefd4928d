//! The faults of one run.

use std::{
    collections::HashSet,
    sync::{Arc, Mutex},
    time::Duration,
};

use rand::{RngExt as _, SeedableRng as _, rngs::StdRng};
use tokio::sync::Notify;

use crate::fake::{Fault, GitHub, Request};

/// The fractions are chances.
#[derive(Debug, Clone, Default)]
pub struct Mischief {
    pub seed: u64,
    pub two_replicas: bool,
    pub drop: f64,
    pub repeat: f64,
    /// A delivery is held back, and so overtaken.
    pub delay: f64,
    pub fail_read: f64,
    pub fail_write: f64,
    /// At a request, before or after its effect.
    pub crash: f64,
    /// Anywhere in a pass, inside transactions too.
    pub crash_midway: f64,
    /// The request at which there is a crash for sure, and whether after its effect.
    pub crash_at: Option<(usize, bool)>,
    pub list_lag: Duration,
    pub bare_dispatch: bool,
    /// Leaves only the sweeps to make up for lost deliveries.
    pub log_is_down: bool,
    pub tally: Arc<Mutex<Tally>>,
}

#[derive(Debug, Default)]
pub struct Tally {
    pub crashes: usize,
    pub failures: usize,
}

impl Mischief {
    pub fn none() -> Self {
        Self::default()
    }

    /// Four seeds in a row crash at the same place among the faultless run's `requests`: before and
    /// after the effect, with one replica and with two.
    pub fn seeded(seed: u64, requests: usize) -> Self {
        let mut dice = StdRng::seed_from_u64(seed);
        let mut up_to = |most: f64| dice.random_range(0.0..most);
        Self {
            seed,
            two_replicas: seed % 2 == 1,
            drop: up_to(1.2).min(1.0),
            repeat: up_to(0.3),
            delay: up_to(0.7),
            fail_read: up_to(0.06),
            fail_write: up_to(0.3),
            crash: up_to(0.02),
            crash_midway: up_to(0.05),
            crash_at: Some((seed as usize / 4 % requests, seed % 4 >= 2)),
            list_lag: Duration::from_secs(up_to(55.0) as u64),
            bare_dispatch: up_to(1.0) < 0.25,
            log_is_down: up_to(1.0) < 0.3,
            tally: Arc::default(),
        }
    }

    /// A crash before a request's effect rings `alarm`; one after it leaves the request hanging.
    pub fn beset(&self, github: &GitHub, alarm: Arc<Notify>) {
        github.set_list_lag(self.list_lag);
        github.set_bare_dispatch(self.bare_dispatch);
        let (mischief, mut dice) = (self.clone(), StdRng::seed_from_u64(self.seed + (1 << 32)));
        let mut struck = HashSet::new();
        github.on_request(move |request| {
            // After three lost dispatches a job is given up, which is rightly another end.
            let job = request.body["inputs"]["id"].as_str().map(str::to_owned);
            if job.as_ref().is_some_and(|job| struck.contains(job)) {
                return Fault::Proceed;
            }
            let fault = mischief.pick(request, &mut dice, &alarm);
            struck.extend(job.filter(|_| fault != Fault::Proceed));
            fault
        });
    }

    fn pick(&self, request: &Request, dice: &mut StdRng, alarm: &Notify) -> Fault {
        let certain =
            self.crash_at.filter(|(at, _)| *at == request.sequence).map(|(_, after)| after);
        let failure = if request.method == "GET" { self.fail_read } else { self.fail_write };
        match certain.or(dice.random_bool(self.crash).then(|| dice.random())) {
            Some(true) => Fault::HangAfter,
            Some(false) => {
                alarm.notify_one();
                Fault::FailBefore(500)
            }
            None if self.log_is_down && request.path.starts_with("/app/hook/") => {
                Fault::FailBefore(500)
            }
            None if dice.random_bool(failure) => {
                self.tally.lock().unwrap().failures += 1;
                match dice.random_range(0..20) {
                    0 => Fault::FailBefore(429),
                    1 => Fault::FailBefore(401),
                    2..10 => Fault::FailBefore(503),
                    _ => Fault::FailAfter(502),
                }
            }
            None => Fault::Proceed,
        }
    }
}
