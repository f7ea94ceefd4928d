//! The server's work: the only writer to GitHub.
