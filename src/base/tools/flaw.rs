//! What is wrong with a schema.

/// Why a schema does not compile.
pub struct Flaw {
    pub pointer: String,
    pub cause: String,
    pub remedy: &'static str,
}
