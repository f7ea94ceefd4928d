//! Which checks a change needs, and why.
