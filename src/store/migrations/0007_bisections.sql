-- Searches for culprits. Only the repository's work item `bisect` changes a row's `bisection`.
CREATE TABLE bisections (
    repo_id BIGINT NOT NULL,
    id TEXT NOT NULL,
    check_id TEXT NOT NULL,
    started_at BIGINT NOT NULL,
    -- It has jobs to run, or pull requests to tell.
    is_live BIGINT NOT NULL,
    has_culprit BIGINT NOT NULL,
    -- The writer who has asked for its end.
    stopped_by TEXT,
    bisection TEXT NOT NULL,
    PRIMARY KEY (repo_id, id)
);
CREATE INDEX bisections_by_age ON bisections (repo_id, started_at);
