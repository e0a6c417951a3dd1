//! Plain functions in Node, and vitest.

pub const TESTS: &[(&str, fn())] = &[];
