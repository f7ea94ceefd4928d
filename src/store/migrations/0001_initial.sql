-- One schema for SQLite and PostgreSQL: only BIGINT and TEXT. Times are milliseconds since 1970,
-- flags are 0 or 1, and structured values are JSON.

CREATE TABLE deliveries (
    guid TEXT PRIMARY KEY,
    event TEXT NOT NULL,
    received_at BIGINT NOT NULL,
    attempts BIGINT NOT NULL DEFAULT 0,
    -- NULL once read; the row stays so that a repeated delivery is known.
    body TEXT
);
CREATE INDEX deliveries_unread ON deliveries (attempts, received_at) WHERE body IS NOT NULL;
CREATE INDEX deliveries_by_age ON deliveries (received_at);

CREATE TABLE repositories (
    id BIGINT PRIMARY KEY,
    installation_id BIGINT NOT NULL,
    name TEXT NOT NULL,
    private BIGINT NOT NULL,
    default_branch TEXT,
    active BIGINT NOT NULL,
    first_seen BIGINT NOT NULL
);
CREATE INDEX repositories_by_name ON repositories (lower(name));

CREATE TABLE subjects (
    subject TEXT PRIMARY KEY,
    -- 0 for the inbox and the App.
    repo_id BIGINT NOT NULL,
    marks BIGINT NOT NULL,
    due_at BIGINT,
    urgency BIGINT NOT NULL,
    epoch BIGINT NOT NULL DEFAULT 0,
    leased_until BIGINT NOT NULL DEFAULT 0,
    failures BIGINT NOT NULL DEFAULT 0,
    origin TEXT,
    ended BIGINT NOT NULL DEFAULT 0,
    touched_at BIGINT,
    state TEXT,
    updated_at BIGINT NOT NULL
);
CREATE INDEX subjects_due ON subjects (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX subjects_by_repo ON subjects (repo_id);
CREATE INDEX subjects_by_age ON subjects (updated_at);

CREATE TABLE open_pulls (
    repo_id BIGINT NOT NULL,
    number BIGINT NOT NULL,
    subject TEXT NOT NULL,
    target TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    PRIMARY KEY (repo_id, number)
);
CREATE INDEX open_pulls_by_subject ON open_pulls (subject);

CREATE TABLE judged_pushes (
    repo_id BIGINT NOT NULL,
    branch TEXT NOT NULL,
    sha TEXT NOT NULL,
    serial BIGINT NOT NULL,
    judged_at BIGINT NOT NULL,
    PRIMARY KEY (repo_id, branch, sha)
);

CREATE TABLE asks (
    subject TEXT NOT NULL REFERENCES subjects ON DELETE CASCADE,
    source TEXT NOT NULL,
    asked_at BIGINT NOT NULL,
    ask TEXT NOT NULL,
    -- new, obeyed (its reply is still to be posted) or closed.
    progress TEXT NOT NULL,
    reply TEXT,
    sent_at BIGINT,
    PRIMARY KEY (subject, source)
);

CREATE TABLE jobs (
    id TEXT PRIMARY KEY,
    subject TEXT NOT NULL REFERENCES subjects ON DELETE CASCADE,
    repo_id BIGINT NOT NULL,
    revision BIGINT NOT NULL,
    serial BIGINT NOT NULL,
    event TEXT NOT NULL,
    -- queued, sent, awaiting_runner, running or done.
    phase TEXT NOT NULL,
    runner TEXT,
    rank BIGINT NOT NULL,
    dispatch_id TEXT NOT NULL,
    run_id BIGINT,
    run_attempt BIGINT NOT NULL,
    queued_at BIGINT NOT NULL,
    job TEXT NOT NULL
);
CREATE INDEX jobs_by_subject ON jobs (subject, revision);
CREATE INDEX jobs_by_dispatch ON jobs (dispatch_id);
CREATE INDEX jobs_by_run ON jobs (run_id);
CREATE INDEX jobs_by_age ON jobs (repo_id, queued_at);
CREATE INDEX jobs_live ON jobs (repo_id, runner, rank) WHERE phase <> 'done';

-- Runs and attempts that carry a job's id, and that the job did not know of when they were seen.
CREATE TABLE sightings (
    job_id TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
    run_id BIGINT NOT NULL,
    run_attempt BIGINT NOT NULL,
    PRIMARY KEY (job_id, run_id, run_attempt)
);

CREATE TABLE evidence (
    job_id TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
    part BIGINT NOT NULL,
    outcome TEXT NOT NULL,
    rounds TEXT NOT NULL,
    PRIMARY KEY (job_id, part)
);

-- The check runs that a subject wants on a commit.
CREATE TABLE wanted_checks (
    subject TEXT NOT NULL REFERENCES subjects ON DELETE CASCADE,
    sha TEXT NOT NULL,
    repo_id BIGINT NOT NULL,
    live BIGINT NOT NULL,
    digest TEXT NOT NULL,
    views TEXT NOT NULL,
    updated_at BIGINT NOT NULL,
    PRIMARY KEY (subject, sha)
);
CREATE INDEX wanted_checks_by_commit ON wanted_checks (repo_id, sha);

-- Checks that the gate found out of scope.
CREATE TABLE spared (
    subject TEXT NOT NULL REFERENCES subjects ON DELETE CASCADE,
    revision BIGINT NOT NULL,
    repo_id BIGINT NOT NULL,
    cells BIGINT NOT NULL,
    decided_at BIGINT NOT NULL,
    PRIMARY KEY (subject, revision)
);
CREATE INDEX spared_by_age ON spared (repo_id, decided_at);

CREATE TABLE baselines (
    repo_id BIGINT NOT NULL,
    sha TEXT NOT NULL,
    definition TEXT NOT NULL,
    machine TEXT NOT NULL,
    run TEXT NOT NULL,
    stored_at BIGINT NOT NULL,
    PRIMARY KEY (repo_id, sha, definition, machine)
);

CREATE TABLE test_records (
    repo_id BIGINT NOT NULL,
    branch TEXT NOT NULL,
    cell TEXT NOT NULL,
    job_id TEXT NOT NULL,
    sha TEXT NOT NULL,
    recorded_at BIGINT NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (repo_id, branch, cell, job_id)
);
CREATE INDEX test_records_by_age ON test_records (repo_id, branch, cell, recorded_at);

CREATE TABLE sessions (
    -- The digest of the cookie's value.
    token TEXT PRIMARY KEY,
    user_id BIGINT NOT NULL,
    login TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);

-- A benchmark history: one cell of a check, on one machine and in one series. It never expires.
CREATE TABLE tracks (
    id TEXT PRIMARY KEY,
    repo_id BIGINT NOT NULL,
    check_id TEXT NOT NULL,
    cell TEXT NOT NULL,
    machine TEXT NOT NULL,
    series TEXT NOT NULL,
    name TEXT NOT NULL,
    rules TEXT NOT NULL,
    headings TEXT NOT NULL,
    -- Rises with every change. The trend is of `judged_revision`.
    revision BIGINT NOT NULL,
    judged_revision BIGINT NOT NULL,
    changed_at BIGINT NOT NULL,
    trend TEXT NOT NULL
);
CREATE INDEX tracks_by_repo ON tracks (repo_id, check_id, cell);

CREATE TABLE points (
    track_id TEXT NOT NULL REFERENCES tracks ON DELETE CASCADE,
    id BIGINT NOT NULL,
    -- The job that measured it, or its folder in an import.
    source TEXT NOT NULL,
    label TEXT NOT NULL,
    place BIGINT NOT NULL,
    point TEXT NOT NULL,
    -- The bits of each value as 16 hexadecimal digits, in the order of the track's headings. A row
    -- for each value would make a million of them for a thousand nights.
    packed TEXT NOT NULL,
    -- An imported point's files, so that an export gives them back.
    original TEXT,
    PRIMARY KEY (track_id, id),
    UNIQUE (track_id, source)
);
CREATE INDEX points_in_order ON points (track_id, place, id);
CREATE INDEX points_by_label ON points (label);

-- Messages for Slack. `text` is NULL once it has been sent, or may have been.
CREATE TABLE notices (
    subject TEXT NOT NULL REFERENCES subjects ON DELETE CASCADE,
    source TEXT NOT NULL,
    repo_id BIGINT NOT NULL,
    queued_at BIGINT NOT NULL,
    text TEXT,
    PRIMARY KEY (subject, source)
);
CREATE INDEX notices_unsent ON notices (repo_id, queued_at) WHERE text IS NOT NULL;
