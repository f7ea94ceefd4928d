//! Repositories: change sets, mirrors and checkouts.
