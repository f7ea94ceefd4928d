//! Pools of 5 and 28 machines through the real server, with the small one down for an hour, against
//! a pick at random by weight on the same jobs. Time goes in whole minutes.

use std::collections::{HashMap, VecDeque};

use rand::{RngExt as _, SeedableRng as _, rngs::StdRng};

use crate::{
    fake::Run,
    support::MINUTE,
    world::{World, finish},
};

const MEMBERS: [(&str, usize); 2] = [("lab", 5), ("cloud", 28)];
const LAB_IS_DOWN: std::ops::Range<usize> = 20..80;
const ARRIVALS_END: usize = 100;
/// Jobs come with pull requests, this many at once.
const CELLS: usize = 8;

const POLICY: &str = "
version: 1
runners:
  gpu: { pool: [{ labels: [lab], max-parallel: 5 }, { labels: [cloud], max-parallel: 28 }] }
checks:
  unit: { runner: gpu, run: ./test, matrix: { n: [0, 1, 2, 3, 4, 5, 6, 7] } }
";

/// When a pull request comes, and how long each of its jobs takes.
struct Arrival {
    minute: usize,
    durations: [usize; CELLS],
}

/// About 24 machines' worth of work.
fn arrivals(dice: &mut StdRng) -> Vec<Arrival> {
    let minutes: Vec<usize> = (0..ARRIVALS_END).filter(|_| dice.random_bool(0.2)).collect();
    let arrival =
        |minute| Arrival { minute, durations: std::array::from_fn(|_| dice.random_range(10..=20)) };
    minutes.into_iter().map(arrival).collect()
}

fn machines(member: usize, minute: usize) -> usize {
    if member == 0 && LAB_IS_DOWN.contains(&minute) { 0 } else { MEMBERS[member].1 }
}

fn p95(mut waits: Vec<usize>) -> usize {
    waits.sort_unstable();
    waits[(waits.len() * 95).div_ceil(100) - 1]
}

fn waits_by_weight(arrivals: &[Arrival], dice: &mut StdRng) -> Vec<usize> {
    let mut queues = [VecDeque::new(), VecDeque::new()];
    for arrival in arrivals {
        for duration in arrival.durations {
            let member = usize::from(dice.random_range(0..33) >= MEMBERS[0].1);
            queues[member].push_back((arrival.minute, duration));
        }
    }
    let mut waits = Vec::new();
    for (member, mut queue) in queues.into_iter().enumerate() {
        let mut ends = Vec::new();
        let mut minute = 0;
        while let Some(&(arrived, duration)) = queue.front() {
            ends.retain(|end| *end > minute);
            if arrived <= minute && ends.len() < machines(member, minute) {
                waits.push(minute - arrived);
                ends.push(minute + duration);
                queue.pop_front();
            } else {
                minute += 1;
            }
        }
    }
    waits
}

async fn waits_in_the_pool(arrivals: &[Arrival]) -> Vec<usize> {
    let world = World::new(POLICY).await;
    let mut pulls = Vec::new();
    let mut ends: HashMap<u64, (Run, usize)> = HashMap::new();
    let mut waits = Vec::new();
    for minute in 0..4 * ARRIVALS_END {
        for (_, (run, _)) in ends.extract_if(|_, (_, end)| *end <= minute) {
            finish(&run, 0);
        }
        if arrivals.iter().any(|arrival| arrival.minute == minute) {
            pulls.push(world.open(&format!("work-{minute}"), &["a"]).await);
        }
        world.settle().await;
        for run in world.repo.live_runs().into_iter().filter(|run| run.state() == "queued") {
            let member = MEMBERS.iter().position(|(label, _)| *label == run.labels()).unwrap();
            let busy = ends.values().filter(|(other, _)| other.labels() == run.labels()).count();
            if busy < machines(member, minute) {
                let job = run.job();
                let arrival =
                    &arrivals[pulls.iter().position(|pr| job["pr"] == pr.number).unwrap()];
                let cell: usize = job["matrix"]["n"].as_str().unwrap().parse().unwrap();
                waits.push(minute - arrival.minute);
                run.start();
                ends.insert(run.id, (run, minute + arrival.durations[cell]));
            }
        }
        world.settle().await;
        if minute >= ARRIVALS_END && world.repo.live_runs().is_empty() {
            break;
        }
        world.wait(MINUTE).await;
    }
    assert!(pulls.iter().all(|pr| pr.check("proofgate").is_green()), "a job was stranded");
    assert_eq!(waits.len(), arrivals.len() * CELLS);
    waits
}

#[tokio::test]
async fn a_member_that_is_down_strands_no_job_and_halves_the_long_waits() {
    let mut in_pool = Vec::new();
    let mut by_weight = Vec::new();
    for seed in super::seeds_or(0..1) {
        let mut dice = StdRng::seed_from_u64(seed);
        let arrivals = arrivals(&mut dice);
        by_weight.extend(waits_by_weight(&arrivals, &mut dice));
        in_pool.extend(waits_in_the_pool(&arrivals).await);
    }
    let jobs = in_pool.len();
    let (in_pool, by_weight) = (p95(in_pool), p95(by_weight));
    eprintln!(
        "{jobs} jobs; 95% wait at most {in_pool} minutes in the pool, and {by_weight} by weight"
    );
    assert!(2 * in_pool <= by_weight);
}
