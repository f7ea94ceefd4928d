//! Deliveries, stored before they are answered.

use jiff::Timestamp;
use sqlx::{AssertSqlSafe, FromRow, any::AnyRow};

use super::{
    Result, Store, Transaction,
    row::{RowExt, millis},
};
use crate::{model::DeliveryId, queue::WorkKey};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct WebhookDelivery {
    pub guid: DeliveryId,
    pub event: String,
    pub body: String,
}

/// A delivery that has failed this often is dropped. A resync still sees what it was about.
const MAX_ATTEMPTS: i64 = 5;

impl Store {
    /// One commit for all deliveries. Those that are known already are left as they are.
    pub async fn store_deliveries(&self, mut deliveries: Vec<WebhookDelivery>) -> Result<()> {
        // PostgreSQL refuses a statement that meets one row twice.
        deliveries.sort_by(|one, other| one.guid.cmp(&other.guid));
        deliveries.dedup_by(|one, other| one.guid == other.guid);
        let row = |n| format!("($1, ${n}, ${}, ${})", n + 1, n + 2);
        let rows: Vec<String> = (3..).step_by(3).take(deliveries.len()).map(row).collect();
        let insert = sqlx::query(AssertSqlSafe(format!(
            "INSERT INTO deliveries (received_at, guid, event, body) VALUES {}
             ON CONFLICT (guid) DO UPDATE SET body = excluded.body, attempts = 0
             WHERE deliveries.attempts >= $2",
            rows.join(", "),
        )));
        let mut tx = self.begin().await?;
        // First, as the inbox's reader takes this row before the deliveries too.
        tx.enqueue(&WorkKey::Inbox).await?;
        let mut insert = insert.persistent(false).bind(millis(tx.now)).bind(MAX_ATTEMPTS);
        for WebhookDelivery { guid, event, body } in deliveries {
            insert = insert.bind(guid.to_string()).bind(event).bind(body);
        }
        insert.execute(&mut *tx.tx).await?;
        tx.commit().await
    }

    pub async fn unread_count(&self) -> Result<i64> {
        let query = sqlx::query_scalar("SELECT COUNT(*) FROM deliveries WHERE body IS NOT NULL");
        Ok(query.fetch_one(&self.readers).await?)
    }

    pub async fn has_delivery(&self, guid: &DeliveryId) -> Result<bool> {
        let query = sqlx::query("SELECT 1 FROM deliveries WHERE guid = $1").bind(guid.as_str());
        Ok(query.fetch_optional(&self.readers).await?.is_some())
    }

    /// Oldest first, but a delivery that has failed comes after those that have not.
    pub async fn unread_deliveries(&self, limit: u32) -> Result<Vec<WebhookDelivery>> {
        let query = sqlx::query_as(
            "SELECT guid, event, body FROM deliveries WHERE body IS NOT NULL
             ORDER BY attempts, received_at LIMIT $1",
        );
        Ok(query.bind(i64::from(limit)).fetch_all(&self.readers).await?)
    }

    pub async fn oldest_unread_delivery(&self) -> Result<Option<Timestamp>> {
        let query = sqlx::query(
            "SELECT received_at FROM deliveries WHERE body IS NOT NULL ORDER BY received_at LIMIT 1",
        );
        let oldest = query.fetch_optional(&self.readers).await?;
        Ok(oldest.map(|row| row.time("received_at")).transpose()?)
    }
}

impl FromRow<'_, AnyRow> for WebhookDelivery {
    fn from_row(row: &AnyRow) -> sqlx::Result<Self> {
        Ok(Self {
            guid: DeliveryId::new(row.text("guid")?),
            event: row.text("event")?,
            body: row.text("body")?,
        })
    }
}

impl Transaction {
    /// `guids` is not empty.
    pub async fn deliveries_read(&mut self, guids: &[&DeliveryId]) -> Result<()> {
        let places: Vec<String> = (1..=guids.len()).map(|n| format!("${n}")).collect();
        let sql =
            format!("UPDATE deliveries SET body = NULL WHERE guid IN ({})", places.join(", "));
        let update = sqlx::query(AssertSqlSafe(sql)).persistent(false);
        let update = guids.iter().fold(update, |update, guid| update.bind(guid.to_string()));
        update.execute(&mut *self.tx).await?;
        Ok(())
    }

    pub async fn delivery_failed(&mut self, guid: &DeliveryId) -> Result<()> {
        sqlx::query(
            "UPDATE deliveries SET attempts = attempts + 1,
                 body = CASE WHEN attempts + 1 < $2 THEN body END
             WHERE guid = $1",
        )
        .bind(guid.as_str())
        .bind(MAX_ATTEMPTS)
        .execute(&mut *self.tx)
        .await?;
        Ok(())
    }
}
