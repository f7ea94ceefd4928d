//! Noticing what no delivery has told us.

mod app;
mod branches;
mod repository;

pub use app::reconcile as app;
pub use repository::reconcile as repository;
