//! Sending the queued messages to Slack. The webhook's address is a secret.

use http::{Request, StatusCode, header};
use secrecy::ExposeSecret as _;

use crate::{
    engine::{Error, Result, context::WorkContext},
    github,
    store::SlackMessage,
};

/// Slack cannot be asked whether a message has arrived, so one is struck off before it is sent,
/// and put back only if Slack says that it did not take it.
pub async fn send_notices(context: &WorkContext<'_>) -> Result<()> {
    let Some(url) = &context.engine.settings.slack_webhook_url else { return Ok(()) };
    for notice in context.engine.store.unsent_notices(context.repo.id).await? {
        let request = Request::post(url.expose_secret())
            .header(header::CONTENT_TYPE, "application/json")
            .body(notice.text.clone())
            .map_err(|_| Error::Other("the setting `slack_webhook_url` is no address".into()))?;
        set_unsent(context, &notice, false).await?;
        match context.engine.github.transport().send(request).await.map(|answer| answer.status) {
            Ok(status) if status.is_success() => tracing::info!("told Slack"),
            Ok(status) if status == StatusCode::TOO_MANY_REQUESTS || status.is_server_error() => {
                set_unsent(context, &notice, true).await?;
                return Err(Error::Other(format!("Slack answered {status}")));
            }
            Ok(status) => tracing::warn!(%status, "Slack refused a message"),
            Err(github::Error::Lost(cause)) => tracing::warn!(cause, "Slack did not answer"),
            Err(_) => tracing::warn!("Slack's answer could not be read"),
        }
    }
    Ok(())
}

async fn set_unsent(context: &WorkContext<'_>, notice: &SlackMessage, unsent: bool) -> Result<()> {
    let mut tx = context.begin().await?;
    tx.set_notice_unsent(notice, unsent).await?;
    Ok(tx.commit().await?)
}
