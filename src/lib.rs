//! Exports to JavaScript.
