//! A runner with several members, and which of them gets a job.

use std::{cmp::Reverse, time::Duration};

use jiff::Timestamp;

use super::cell::AbortReason;
use crate::model::{MemberId, RepoName, RunsOn};

/// How long a strike counts against a member.
pub const STRIKE_MEMORY: Duration = Duration::from_mins(15);
/// With fewer strikes a member is only the last choice. With this many it gets no job.
const STRIKES_TO_CLOSE: u32 = 2;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RunnerPool {
    /// The policy's. They stand in whenever `from` gives none.
    pub members: Vec<PoolMember>,
    pub from: Option<LabelSource>,
    pub pickup_timeout: Duration,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PoolMember {
    pub id: MemberId,
    pub runs_on: RunsOn,
    /// `None` is no limit.
    pub slots: Option<u32>,
    /// Members with equal room share the jobs in this proportion.
    pub weight: u32,
}

/// A place in a JSON file on a repository's default branch.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LabelSource {
    pub repo: RepoName,
    pub path: String,
    pub pointer: String,
}

/// What a member is doing, and how it has done lately.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct MemberLoad {
    pub taken: usize,
    pub strikes: u32,
    /// When the oldest of the strikes stops counting.
    pub forgiven_at: Option<Timestamp>,
}

/// A pool's members at one moment.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct PoolState(pub Vec<(PoolMember, MemberLoad)>);

impl PoolState {
    pub fn free_slots(&self) -> usize {
        self.open().map(room).fold(0, usize::saturating_add)
    }

    /// The member with the fewest strikes, and among those with the most free room.
    pub fn best(&self) -> Option<&PoolMember> {
        let rank = |entry: &&(PoolMember, MemberLoad)| {
            let (member, load) = entry;
            let jobs_per_weight = ((load.taken as u64 + 1) << 32) / u64::from(member.weight.max(1));
            (load.strikes, Reverse(room(entry)), jobs_per_weight)
        };
        let with_room = self.open().filter(|entry| room(entry) > 0);
        with_room.min_by_key(rank).map(|(member, _)| member)
    }

    /// When a member that is avoided may next be open again.
    pub fn next_opening(&self) -> Option<Timestamp> {
        let closed = self.0.iter().filter(|(_, load)| load.strikes >= STRIKES_TO_CLOSE);
        closed.filter_map(|(_, load)| load.forgiven_at).min()
    }

    /// If every member is to be avoided, none is.
    fn open(&self) -> impl Iterator<Item = &(PoolMember, MemberLoad)> {
        let is_sound = |(_, load): &&(PoolMember, MemberLoad)| load.strikes < STRIKES_TO_CLOSE;
        let has_sound = self.0.iter().any(|entry| is_sound(&entry));
        self.0.iter().filter(move |entry| !has_sound || is_sound(entry))
    }
}

fn room((member, load): &(PoolMember, MemberLoad)) -> usize {
    member.slots.map_or(usize::MAX, |slots| (slots as usize).saturating_sub(load.taken))
}

/// What a job's end counts against the member that had it. One lost machine says little about the
/// others, and a job that none of them took says much.
pub fn strikes_for(reason: &AbortReason) -> u32 {
    match reason {
        AbortReason::RunnerLost => 1,
        AbortReason::NotPickedUp => STRIKES_TO_CLOSE,
        _ => 0,
    }
}
