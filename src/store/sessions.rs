//! Who is signed in to the dashboard. Only a digest of each session's token is kept.

use std::time::Duration;

use sqlx::{FromRow, any::AnyRow};

use super::{
    Result, Store,
    row::{RowExt, millis},
};
use crate::model::{Digest, Login, UserAccount, UserId};

impl FromRow<'_, AnyRow> for UserAccount {
    fn from_row(row: &AnyRow) -> sqlx::Result<Self> {
        Ok(Self { id: UserId(row.number("user_id")?), login: Login::new(row.text("login")?) })
    }
}

impl Store {
    pub async fn start_session(
        &self,
        token: &Digest,
        account: &UserAccount,
        lifetime: Duration,
    ) -> Result<()> {
        let mut tx = self.begin().await?;
        let expired = sqlx::query("DELETE FROM sessions WHERE expires_at <= $1");
        expired.bind(millis(tx.now)).execute(&mut *tx.tx).await?;
        sqlx::query(
            "INSERT INTO sessions (token, user_id, login, expires_at) VALUES ($1, $2, $3, $4)",
        )
        .bind(token.as_str())
        .bind(account.id.0)
        .bind(account.login.as_str())
        .bind(millis(tx.now + lifetime))
        .execute(&mut *tx.tx)
        .await?;
        tx.commit().await
    }

    pub async fn session(&self, token: &Digest) -> Result<Option<UserAccount>> {
        let query = sqlx::query_as(
            "SELECT user_id, login FROM sessions WHERE token = $1 AND expires_at > $2",
        );
        let query = query.bind(token.as_str()).bind(millis(self.clock.now()));
        Ok(query.fetch_optional(&self.readers).await?)
    }

    pub async fn end_session(&self, token: &Digest) -> Result<()> {
        let query = sqlx::query("DELETE FROM sessions WHERE token = $1");
        query.bind(token.as_str()).execute(&self.writers).await?;
        Ok(())
    }
}
