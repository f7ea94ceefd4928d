//! Report files on disk and in artifacts.
