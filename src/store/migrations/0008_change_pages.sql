-- Where a change's cells stand at each of its heads, for its page and for its branch's health.
CREATE TABLE change_heads (
    work_key TEXT NOT NULL REFERENCES work_items ON DELETE CASCADE,
    sha TEXT NOT NULL,
    repo_id BIGINT NOT NULL,
    branch TEXT NOT NULL,
    -- `push`, or `schedule/CHECK`. NULL for a change that says nothing of its branch's health.
    lane TEXT,
    -- For a push, the commit that the branch was at before.
    before_sha TEXT,
    -- Orders a branch's commits. It is about the time at which the change was first seen.
    place BIGINT NOT NULL,
    seen_at BIGINT NOT NULL,
    cell_count BIGINT NOT NULL,
    standing TEXT NOT NULL,
    cells TEXT NOT NULL,
    PRIMARY KEY (work_key, sha)
);
CREATE INDEX change_heads_in_lane ON change_heads (repo_id, branch, lane, place) WHERE lane IS NOT NULL;
CREATE INDEX change_heads_by_standing ON change_heads (repo_id, standing, place);

-- The start and the end of what each step of a job printed.
CREATE TABLE step_logs (
    job_id TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
    number BIGINT NOT NULL,
    stored_at BIGINT NOT NULL,
    step TEXT NOT NULL,
    log TEXT NOT NULL,
    PRIMARY KEY (job_id, number)
);
CREATE INDEX step_logs_by_age ON step_logs (stored_at);

-- The place of the run's commit, as in `change_heads`. Runs need not end in that order.
ALTER TABLE test_records ADD COLUMN place BIGINT NOT NULL DEFAULT 0;
UPDATE test_records SET place = COALESCE(
    (SELECT MIN(sibling.queued_at) FROM jobs own JOIN jobs sibling ON sibling.work_key = own.work_key
     WHERE own.id = test_records.job_id),
    recorded_at);
CREATE INDEX test_records_in_order ON test_records (repo_id, branch, cell, place, recorded_at);
