//! Keeps keys out of whatever is stored or shown.

use serde_json::Value;

const SHORTEST_SECRET: usize = 8;

/// A key that a model could write by chance, such as `anything`, `not-needed` or `12345678`. Masking it would change
/// the model's words, and no provider issues one like it.
fn is_placeholder(key: &str) -> bool {
    let is_word = |part: &str| {
        let rest = part.get(1..).unwrap_or_default();
        part.len() <= 15
            && part.chars().all(|c| c.is_ascii_alphabetic())
            && (rest == rest.to_lowercase() || part == part.to_uppercase())
    };
    let parts: Vec<&str> = key.split([' ', '-', '_']).collect();
    let is_phrase = parts.len() <= 3 && parts[0] != "sk" && parts.iter().all(|part| is_word(part));
    let is_counting = "01234567890".contains(key) || key.trim_start_matches('0').is_empty();
    is_counting || (is_phrase && !key.to_lowercase().contains("secret"))
}

#[derive(Default)]
pub struct Secrets {
    all: Vec<String>,
    /// Those that are no placeholders.
    real: Vec<String>,
}

impl Secrets {
    pub fn new(candidates: impl IntoIterator<Item = String>) -> Self {
        let all: Vec<String> = candidates.into_iter().filter(|secret| secret.len() >= SHORTEST_SECRET).collect();
        Self { real: all.iter().filter(|secret| !is_placeholder(secret)).cloned().collect(), all }
    }

    pub fn real(&self) -> &[String] {
        &self.real
    }

    /// For a message of our own, where masking a placeholder too does no harm.
    pub fn mask_message(&self, text: &mut String) {
        mask(text, &self.all);
    }

    pub fn mask_text(&self, text: &mut String) {
        mask(text, &self.real);
    }

    /// Takes the key out of everything that a server sent, before anything else sees it.
    pub fn mask_body(&self, value: &mut Value) {
        match value {
            _ if self.real.is_empty() => {}
            Value::String(text) => mask(text, &self.real),
            Value::Array(items) => {
                for item in items {
                    self.mask_body(item);
                }
            }
            Value::Object(map) => {
                if map.keys().any(|key| self.real.iter().any(|secret| key.contains(secret))) {
                    let masked = |(mut key, item): (String, Value)| {
                        mask(&mut key, &self.real);
                        (key, item)
                    };
                    *map = std::mem::take(map).into_iter().map(masked).collect();
                }
                for item in map.values_mut() {
                    self.mask_body(item);
                }
            }
            _ => {}
        }
    }
}

fn mask(text: &mut String, secrets: &[String]) {
    for secret in secrets {
        if text.contains(secret) {
            *text = text.replace(secret, "[key]");
        }
    }
}
