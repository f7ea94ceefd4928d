-- The member of its runner's pool that has the job.
ALTER TABLE jobs ADD COLUMN member TEXT;

-- Jobs that a pool's member lost, or did not start.
CREATE TABLE member_strikes (
    job_id TEXT PRIMARY KEY,
    repo_id BIGINT NOT NULL,
    runner TEXT NOT NULL,
    member TEXT NOT NULL,
    strikes BIGINT NOT NULL,
    struck_at BIGINT NOT NULL
);
CREATE INDEX member_strikes_by_runner ON member_strikes (repo_id, runner, struck_at);

-- The machine that carries on a track whose own machine's name has no GPUs in it.
CREATE TABLE track_heirs (
    track_id TEXT PRIMARY KEY,
    machine TEXT NOT NULL
);
