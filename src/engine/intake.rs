//! Storing deliveries durably. Those that arrive during one commit share the next.

use std::sync::Arc;

use tokio::sync::{Notify, mpsc, oneshot};

use super::{Error, Result};
use crate::store::{Store, WebhookDelivery};

const BATCH: usize = 256;

type Receipt = oneshot::Sender<std::result::Result<(), String>>;

pub(super) struct DeliveryIntake(mpsc::Sender<(WebhookDelivery, Receipt)>);

impl DeliveryIntake {
    /// The writer ends when the intake is dropped.
    pub fn start(store: Store, limit: u32, nudge: Arc<Notify>) -> Self {
        let (sender, mut receiver) = mpsc::channel::<(WebhookDelivery, Receipt)>(BATCH);
        tokio::spawn(async move {
            let mut batch = Vec::new();
            let mut writer = InboxWriter { store, limit, room: 0 };
            while receiver.recv_many(&mut batch, BATCH).await > 0 {
                let (deliveries, receipts): (Vec<_>, Vec<_>) = batch.drain(..).unzip();
                let stored = writer.write(deliveries).await.map_err(|error| error.to_string());
                for receipt in receipts {
                    // A sender that has hung up gets no answer, and the delivery is kept all the same.
                    receipt.send(stored.clone()).unwrap_or(());
                }
                nudge.notify_one();
            }
        });
        Self(sender)
    }

    pub async fn store(&self, delivery: WebhookDelivery) -> Result<()> {
        let gone = || Error::Other("the inbox's writer has stopped".into());
        let (receipt, stored) = oneshot::channel();
        self.0.send((delivery, receipt)).await.map_err(|_| gone())?;
        stored.await.map_err(|_| gone())?.map_err(Error::Other)
    }
}

struct InboxWriter {
    store: Store,
    limit: u32,
    /// How many more may be stored before the unread are counted again.
    room: i64,
}

impl InboxWriter {
    /// What a full inbox refuses is taken from GitHub's log once there is room.
    async fn write(&mut self, deliveries: Vec<WebhookDelivery>) -> Result<()> {
        if self.room <= 0 {
            // Only a share of what is free, as other replicas fill the inbox too.
            let free = i64::from(self.limit) - self.store.unread_count().await?;
            self.room = free.min(i64::from(self.limit / 20 + 1));
        }
        if self.room <= 0 {
            return Err(Error::Other(format!("the inbox is full: {} are unread", self.limit)));
        }
        self.room -= deliveries.len() as i64;
        Ok(self.store.store_deliveries(deliveries).await?)
    }
}
