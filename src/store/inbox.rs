//! Deliveries, stored before they are answered.

use jiff::Timestamp;

use super::{Result, Store, Tx, millis, timestamp};
use crate::{model::DeliveryId, plan::Subject};

#[derive(Debug, Clone)]
pub struct Delivery {
    pub guid: DeliveryId,
    pub event: String,
    pub body: String,
}

/// A delivery that has failed this often is dropped. The sweep still sees what it was about.
const MAX_ATTEMPTS: i64 = 5;

impl Store {
    /// One commit for all of them. Those that are known already are left as they are.
    pub async fn store_deliveries(&self, deliveries: Vec<Delivery>) -> Result<()> {
        let mut tx = self.begin().await?;
        // First, as the inbox's reader takes this row before the deliveries too.
        tx.mark(&Subject::Inbox).await?;
        for Delivery { guid, event, body } in deliveries {
            sqlx::query(
                "INSERT INTO deliveries (guid, event, received_at, body) VALUES ($1, $2, $3, $4)
                 ON CONFLICT (guid) DO UPDATE SET body = excluded.body, attempts = 0
                 WHERE deliveries.attempts >= $5",
            )
            .bind(guid.as_str())
            .bind(event)
            .bind(millis(tx.now))
            .bind(body)
            .bind(MAX_ATTEMPTS)
            .execute(&mut *tx.tx)
            .await?;
        }
        tx.commit().await
    }

    pub async fn has_delivery(&self, guid: &DeliveryId) -> Result<bool> {
        let query = sqlx::query("SELECT 1 FROM deliveries WHERE guid = $1").bind(guid.as_str());
        Ok(query.fetch_optional(&self.readers).await?.is_some())
    }

    /// Oldest first, behind those that have not failed yet. Without their bodies, which can be large.
    pub async fn unread_deliveries(&self, limit: u32) -> Result<Vec<DeliveryId>> {
        let guids: Vec<String> = sqlx::query_scalar(
            "SELECT guid FROM deliveries WHERE body IS NOT NULL ORDER BY attempts, received_at LIMIT $1",
        )
        .bind(i64::from(limit))
        .fetch_all(&self.readers)
        .await?;
        Ok(guids.into_iter().map(DeliveryId::new).collect())
    }

    pub async fn unread_delivery(&self, guid: &DeliveryId) -> Result<Option<Delivery>> {
        let row: Option<(String, String)> = sqlx::query_as(
            "SELECT event, body FROM deliveries WHERE guid = $1 AND body IS NOT NULL",
        )
        .bind(guid.as_str())
        .fetch_optional(&self.readers)
        .await?;
        Ok(row.map(|(event, body)| Delivery { guid: guid.clone(), event, body }))
    }

    pub async fn oldest_unread_delivery(&self) -> Result<Option<Timestamp>> {
        let oldest: Option<i64> = sqlx::query_scalar(
            "SELECT received_at FROM deliveries WHERE body IS NOT NULL ORDER BY received_at LIMIT 1",
        )
        .fetch_optional(&self.readers)
        .await?;
        oldest.map(timestamp).transpose()
    }
}

impl Tx {
    pub async fn delivery_read(&mut self, guid: &DeliveryId) -> Result<()> {
        let query = sqlx::query("UPDATE deliveries SET body = NULL WHERE guid = $1");
        query.bind(guid.as_str()).execute(&mut *self.tx).await?;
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
