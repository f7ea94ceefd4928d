-- Where each check stands at a pushed commit, so that the next push can carry it on.
CREATE TABLE branch_results (
    subject TEXT PRIMARY KEY REFERENCES subjects ON DELETE CASCADE,
    -- The subject of the push that this one follows.
    follows TEXT,
    results TEXT NOT NULL
);
CREATE INDEX branch_results_by_predecessor ON branch_results (follows);

-- In a stack, the branch below the pull request. NULL where that is its target.
ALTER TABLE open_pulls ADD COLUMN lower_branch TEXT;

-- How often a server has started on this database. It may have been restored before any start.
CREATE TABLE starts (
    count BIGINT NOT NULL
);
INSERT INTO starts (count) VALUES (0);
