//! Bounds that need no search.
