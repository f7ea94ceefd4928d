-- The newest verdict for each fingerprint, in each scope.
CREATE TABLE kept_results (
    repo_id BIGINT NOT NULL,
    scope TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    cell TEXT NOT NULL,
    kept_at BIGINT NOT NULL,
    result TEXT NOT NULL,
    PRIMARY KEY (repo_id, scope, fingerprint)
);
CREATE INDEX kept_results_by_cell ON kept_results (repo_id, scope, cell, kept_at);
CREATE INDEX kept_results_by_age ON kept_results (kept_at);

-- How long each cell's jobs took when it last passed.
CREATE TABLE cell_times (
    repo_id BIGINT NOT NULL,
    cell TEXT NOT NULL,
    seconds BIGINT NOT NULL,
    measured_at BIGINT NOT NULL,
    PRIMARY KEY (repo_id, cell)
);

ALTER TABLE spared ADD COLUMN seconds BIGINT NOT NULL DEFAULT 0;
ALTER TABLE spared ADD COLUMN reused_jobs BIGINT NOT NULL DEFAULT 0;
ALTER TABLE spared ADD COLUMN reused_seconds BIGINT NOT NULL DEFAULT 0;

-- An earlier pass stands for the job, which never ran.
ALTER TABLE jobs ADD COLUMN is_reused BIGINT NOT NULL DEFAULT 0;
