//! Storing deliveries durably. Those that arrive during one commit share the next.

use std::sync::Arc;

use tokio::sync::{Notify, mpsc, oneshot};

use super::{Engine, Error, Result};
use crate::store::{Delivery, Store};

const BATCH: usize = 256;

type Receipt = oneshot::Sender<std::result::Result<(), String>>;

pub(super) struct Intake(mpsc::Sender<(Delivery, Receipt)>);

impl Intake {
    /// The writer ends when the intake is dropped.
    pub fn start(store: Store, nudge: Arc<Notify>) -> Self {
        let (sender, mut receiver) = mpsc::channel::<(Delivery, Receipt)>(BATCH);
        tokio::spawn(async move {
            let mut batch = Vec::new();
            while receiver.recv_many(&mut batch, BATCH).await > 0 {
                let (deliveries, receipts): (Vec<_>, Vec<_>) = batch.drain(..).unzip();
                let stored =
                    store.store_deliveries(deliveries).await.map_err(|error| error.to_string());
                for receipt in receipts {
                    // A sender that has hung up gets no answer, and the delivery is kept all the same.
                    receipt.send(stored.clone()).unwrap_or(());
                }
                nudge.notify_one();
            }
        });
        Self(sender)
    }
}

impl Engine {
    /// Returns once the delivery is on disk.
    pub async fn receive(&self, delivery: Delivery) -> Result<()> {
        let gone = || Error::Other("the inbox's writer has stopped".into());
        let (receipt, stored) = oneshot::channel();
        self.intake.0.send((delivery, receipt)).await.map_err(|_| gone())?;
        stored.await.map_err(|_| gone())?.map_err(Error::Other)?;
        self.metrics.delivery_stored();
        Ok(())
    }
}
