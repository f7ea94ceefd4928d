//! Adding points, and maintainers' decisions about them.

use super::{TrackKey, packed::pack};
use crate::{
    bench::BenchRound,
    history,
    history::{
        HistoryPoint, TooManySeries,
        folder::{FolderPoint, ImportedFiles},
    },
    model::{BenchRules, PointId, RepoId, TrackId},
    policy::with_cell,
    queue::{RepoWork, WorkKey},
    store::{
        Result, Transaction,
        records::encode,
        row::{RowExt, millis},
    },
};

#[derive(Debug, Clone)]
pub struct NewPoint<'a> {
    pub key: &'a TrackKey,
    /// The cell's name and its rules. Without them a track keeps those that it has.
    pub check: Option<(&'a str, &'a BenchRules)>,
    /// One source adds one point, however often it is stored.
    pub source: &'a str,
    pub point: HistoryPoint,
    pub round: &'a BenchRound,
}

impl Transaction {
    /// The label gets a number if the cell has it already.
    pub async fn add_point(
        &mut self,
        new: NewPoint<'_>,
    ) -> Result<std::result::Result<PointId, TooManySeries>> {
        let track = new.key.id();
        self.lock(new.key.repo).await?;
        let known = sqlx::query_scalar("SELECT id FROM points WHERE track_id = $1 AND source = $2");
        let known = known.bind(track.as_str()).bind(new.source);
        if let Some(id) = known.fetch_optional(&mut *self.tx).await? {
            return Ok(Ok(PointId(id)));
        }
        let stored = sqlx::query("SELECT headings, revision FROM tracks WHERE id = $1");
        let stored = stored.bind(track.as_str()).fetch_optional(&mut *self.tx).await?;
        let (mut headings, revision) = match stored {
            Some(row) => (row.record("headings")?, row.number::<i64>("revision")?),
            None => (Vec::new(), 0),
        };
        let values = match history::align(&mut headings, new.round) {
            Ok(values) => values,
            Err(refusal) => return Ok(Err(refusal)),
        };
        self.save_track(&new, encode(&headings)).await?;
        let label = self.free_label(new.key, &new.point.label).await?;
        let point = HistoryPoint { id: PointId(revision + 1), label, ..new.point };
        let point = point.with_failures_of(new.round);
        sqlx::query(
            "INSERT INTO points (track_id, id, source, label, place, point, packed)
             VALUES ($1, $2, $3, $4, $5, $6, $7)",
        )
        .bind(track.as_str())
        .bind(point.id.0)
        .bind(new.source)
        .bind(&point.label)
        .bind(point.time.map_or(i64::MIN, millis))
        .bind(encode(&point))
        .bind(pack(&values))
        .execute(&mut *self.tx)
        .await?;
        self.track_changed(new.key.repo, &track).await?;
        Ok(Ok(point.id))
    }

    /// A machine's name once had no GPUs in it. The first set of GPUs to be seen on such a track
    /// carries it on, and any other gets a track of its own.
    pub async fn track_to_carry_on(&mut self, key: TrackKey) -> Result<TrackKey> {
        let Some(machine) = key.machine.without_gpus() else { return Ok(key) };
        let former = TrackKey { machine, ..key.clone() };
        sqlx::query(
            "INSERT INTO track_heirs (track_id, machine)
             SELECT id, $2 FROM tracks
             WHERE id = $1 AND NOT EXISTS (SELECT 1 FROM tracks WHERE id = $3)
             ON CONFLICT (track_id) DO NOTHING",
        )
        .bind(former.id().as_str())
        .bind(key.machine.as_str())
        .bind(key.id().as_str())
        .execute(&mut *self.tx)
        .await?;
        let is_heir = sqlx::query("SELECT 1 FROM track_heirs WHERE track_id = $1 AND machine = $2");
        let is_heir = is_heir.bind(former.id().as_str()).bind(key.machine.as_str());
        Ok(if is_heir.fetch_optional(&mut *self.tx).await?.is_some() { former } else { key })
    }

    pub async fn save_original(
        &mut self,
        track: &TrackId,
        id: PointId,
        original: &ImportedFiles,
    ) -> Result<()> {
        let update = sqlx::query("UPDATE points SET original = $3 WHERE track_id = $1 AND id = $2");
        update
            .bind(track.as_str())
            .bind(id.0)
            .bind(encode(original))
            .execute(&mut *self.tx)
            .await?;
        Ok(())
    }

    /// Takes the repository's lock. `None` if the repository has no such point.
    pub async fn locked_point(
        &mut self,
        repo: RepoId,
        track: &TrackId,
        id: PointId,
    ) -> Result<Option<HistoryPoint>> {
        self.lock(repo).await?;
        let stored = sqlx::query(
            "SELECT point FROM points p JOIN tracks t ON t.id = p.track_id
             WHERE t.repo_id = $1 AND t.id = $2 AND p.id = $3",
        )
        .bind(repo.0)
        .bind(track.as_str())
        .bind(id.0)
        .fetch_optional(&mut *self.tx)
        .await?;
        Ok(stored.map(|row| row.record("point")).transpose()?)
    }

    /// `changed_at` stays, as a decision about an old machine's point does not put it back in use.
    pub async fn save_decisions(
        &mut self,
        repo: RepoId,
        track: &TrackId,
        point: &HistoryPoint,
    ) -> Result<()> {
        let update = sqlx::query("UPDATE points SET point = $3 WHERE track_id = $1 AND id = $2");
        let update = update.bind(track.as_str()).bind(point.id.0).bind(encode(point));
        update.execute(&mut *self.tx).await?;
        let raise = sqlx::query("UPDATE tracks SET revision = revision + 1 WHERE id = $1");
        raise.bind(track.as_str()).execute(&mut *self.tx).await?;
        self.enqueue(&WorkKey::Repo(repo, RepoWork::History)).await
    }

    /// The track's point that a folder's entry stands for: imported from there, or exported to it.
    pub async fn point_of_entry(
        &mut self,
        track: &TrackId,
        entry: &FolderPoint,
        results: &str,
    ) -> Result<Option<HistoryPoint>> {
        let query = sqlx::query(
            "SELECT point, source, original FROM points
             WHERE track_id = $1 AND (source = $2 OR label = $3)
             ORDER BY CASE WHEN source = $2 THEN 0 ELSE 1 END",
        );
        let query = query.bind(track.as_str()).bind(&entry.path).bind(&entry.point.label);
        let Some(row) = query.fetch_optional(&mut *self.tx).await? else { return Ok(None) };
        // An import can have given `LABEL` the label `LABEL~2`, which may be another entry's too.
        let original: Option<ImportedFiles> = row.optional("original", RowExt::record)?;
        if row.text("source")? != entry.path && original.is_some_and(|it| it.results != results) {
            return Ok(None);
        }
        Ok(Some(row.record("point")?))
    }

    async fn save_track(&mut self, new: &NewPoint<'_>, headings: String) -> Result<()> {
        let TrackKey { repo, check, cell, machine, series } = new.key;
        let unnamed = with_cell(check.as_str(), cell);
        let folder_rules = crate::history::trend::folder_rules();
        let (name, rules) = new.check.unwrap_or((&unnamed, &folder_rules));
        sqlx::query(
            "INSERT INTO tracks (id, repo_id, check_id, cell, machine, series, name, rules, headings,
                                 revision, judged_revision, changed_at, trend)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, 0, 0, 0, '{}')
             ON CONFLICT (id) DO UPDATE SET headings = $9,
                 name = CASE WHEN $10 = 1 THEN $7 ELSE tracks.name END,
                 rules = CASE WHEN $10 = 1 THEN $8 ELSE tracks.rules END",
        )
        .bind(new.key.id().as_str())
        .bind(repo.0)
        .bind(check.as_str())
        .bind(cell)
        .bind(machine.as_str())
        .bind(series)
        .bind(name)
        .bind(encode(rules))
        .bind(headings)
        .bind(i64::from(new.check.is_some()))
        .execute(&mut *self.tx)
        .await?;
        Ok(())
    }

    async fn track_changed(&mut self, repo: RepoId, track: &TrackId) -> Result<()> {
        sqlx::query("UPDATE tracks SET revision = revision + 1, changed_at = $2 WHERE id = $1")
            .bind(track.as_str())
            .bind(millis(self.now))
            .execute(&mut *self.tx)
            .await?;
        self.enqueue(&WorkKey::Repo(repo, RepoWork::History)).await
    }

    /// Whether any track of the cell has a point with this label.
    pub async fn has_label(&mut self, key: &TrackKey, label: &str) -> Result<bool> {
        let query = sqlx::query(
            "SELECT 1 FROM points p JOIN tracks t ON t.id = p.track_id
             WHERE p.label = $4 AND t.repo_id = $1 AND t.check_id = $2 AND t.cell = $3 LIMIT 1",
        );
        let query = query.bind(key.repo.0).bind(key.check.as_str()).bind(&key.cell).bind(label);
        Ok(query.fetch_optional(&mut *self.tx).await?.is_some())
    }

    async fn free_label(&mut self, key: &TrackKey, wanted: &str) -> Result<String> {
        let mut label = wanted.to_owned();
        let mut number = 1;
        while self.has_label(key, &label).await? {
            number += 1;
            label = format!("{wanted}~{number}");
        }
        Ok(label)
    }
}
