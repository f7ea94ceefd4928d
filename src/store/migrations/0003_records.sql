-- The version of the JSON in all tables. `records_v2.rs` takes it from 1 to 2.
CREATE TABLE records_version (
    version BIGINT NOT NULL
);
INSERT INTO records_version (version) VALUES (1);

ALTER TABLE subjects RENAME TO work_items;
ALTER TABLE work_items RENAME COLUMN subject TO work_key;
ALTER TABLE work_items RENAME COLUMN marks TO times_enqueued;
ALTER TABLE work_items RENAME COLUMN urgency TO priority;
ALTER TABLE work_items RENAME COLUMN origin TO reason;
-- The priority that an item gets when it is enqueued without one.
ALTER TABLE work_items ADD COLUMN usual_priority BIGINT NOT NULL DEFAULT 2;
UPDATE work_items SET usual_priority = 0
    WHERE work_key = 'inbox' OR work_key LIKE CAST(repo_id AS TEXT) || '/publish/%';
UPDATE work_items SET usual_priority = 1 WHERE work_key LIKE CAST(repo_id AS TEXT) || '/group/%';

ALTER TABLE asks RENAME TO command_requests;
ALTER TABLE command_requests RENAME COLUMN subject TO work_key;
ALTER TABLE command_requests RENAME COLUMN ask TO request;
UPDATE command_requests SET progress = 'applied' WHERE progress = 'obeyed';

ALTER TABLE jobs RENAME COLUMN subject TO work_key;
ALTER TABLE jobs RENAME COLUMN phase TO state;
-- The names of the job's check runs, which tell what is lost if its record cannot be read.
ALTER TABLE jobs ADD COLUMN cell_names TEXT;
-- 1 once a job whose record cannot be read has been replaced. The row stays for inspection.
ALTER TABLE jobs ADD COLUMN set_aside BIGINT NOT NULL DEFAULT 0;

ALTER TABLE evidence RENAME COLUMN part TO cell;
ALTER TABLE baselines RENAME COLUMN definition TO test_setup;
ALTER TABLE wanted_checks DROP COLUMN digest;
ALTER TABLE wanted_checks RENAME COLUMN views TO check_runs;
ALTER TABLE wanted_checks RENAME COLUMN subject TO work_key;
ALTER TABLE open_pulls RENAME COLUMN subject TO work_key;
ALTER TABLE spared RENAME COLUMN subject TO work_key;
ALTER TABLE notices RENAME COLUMN subject TO work_key;
ALTER TABLE branch_results RENAME COLUMN subject TO work_key;
