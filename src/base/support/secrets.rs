//! Keeps keys out of whatever is stored or shown.

use reqwest::Url;
use serde_json::Value;

/// What stands in place of a secret.
pub const MASK: &str = "[key]";
const SECRET_WORDS: [&str; 7] = ["key", "token", "secret", "password", "passwd", "passphrase", "credential"];

/// `GITHUB_TOKEN`, `PGPASSWORD` and `api-key` are. `KEYBOARD` and `PWD` are not.
pub fn is_secret_name(name: &str) -> bool {
    let name = name.to_lowercase();
    let mut parts = name.split(['_', '-', '.']).map(|part| part.trim_end_matches(char::is_numeric));
    let is_secret = |part: &str| SECRET_WORDS.iter().any(|word| part.strip_suffix('s').unwrap_or(part).ends_with(word));
    name.ends_with("_pass") || name.ends_with("_pwd") || parts.any(is_secret)
}

/// The password in an address, and the values in its query that are named like secrets.
pub fn in_address(url: &Url) -> impl Iterator<Item = String> {
    let in_query = url.query_pairs().filter(|(name, _)| is_secret_name(name)).map(|(_, value)| value.into_owned());
    url.password().map(str::to_owned).into_iter().chain(in_query)
}

/// A shorter value would be found inside ordinary words and numbers.
fn is_long_enough(secret: &str) -> bool {
    let is_mixed = secret.contains(char::is_numeric) && secret.contains(char::is_alphabetic);
    secret.len() >= if is_mixed { 6 } else { 8 }
}

/// The secret as it stands in an address, which errors often quote.
fn in_query(secret: &str) -> String {
    let escape = |byte: u8| match byte {
        b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' | b'-' | b'_' | b'.' | b'~' => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    secret.bytes().map(escape).collect()
}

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

/// The secret inside a JSON string, in each of the ways that libraries escape one.
fn in_json(secret: &str) -> [String; 3] {
    let quoted = Value::from(secret).to_string();
    let plain = quoted[1..quoted.len() - 1].to_owned();
    let ascii = plain
        .encode_utf16()
        .map(|unit| if unit < 128 { char::from(unit as u8).to_string() } else { format!("\\u{unit:04x}") });
    [ascii.collect(), plain.replace('/', "\\/"), plain]
}

#[derive(Clone, Default)]
pub struct Secrets {
    all: Vec<String>,
    /// Those that are no placeholders.
    real: Vec<String>,
}

impl Secrets {
    pub fn new(candidates: impl IntoIterator<Item = String>) -> Self {
        Self::default().with(candidates)
    }

    /// The values of the variables that are named like secrets, and the passwords inside addresses.
    pub fn among<'a>(variables: impl Iterator<Item = (&'a str, &'a str)>) -> Self {
        let mut secrets = Self::default();
        for (name, value) in variables {
            let value = value.trim();
            if is_secret_name(name) {
                // People choose passwords of a few plain words, where a key like that is a placeholder.
                let is_passphrase = name.to_lowercase().contains("pass") && value.contains([' ', '-', '_']);
                secrets.add(value, is_passphrase || !is_placeholder(value));
            } else if let Ok(url) = Url::parse(value) {
                secrets = secrets.with(in_address(&url));
            }
        }
        secrets
    }

    pub fn with(&self, candidates: impl IntoIterator<Item = String>) -> Self {
        let mut secrets = self.clone();
        for candidate in candidates {
            secrets.add(&candidate, !is_placeholder(&candidate));
        }
        secrets
    }

    fn add(&mut self, secret: &str, is_real: bool) {
        if !is_long_enough(secret) {
            return;
        }
        for spelling in [secret.to_owned(), in_query(secret)].into_iter().chain(in_json(secret)) {
            if is_real {
                insert(&mut self.real, &spelling);
            }
            insert(&mut self.all, &spelling);
        }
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

/// The longest first, so that a secret which holds another is masked whole.
fn insert(secrets: &mut Vec<String>, secret: &str) {
    if !secrets.iter().any(|known| known == secret) {
        secrets.insert(secrets.partition_point(|known| known.len() >= secret.len()), secret.to_owned());
    }
}

fn mask(text: &mut String, secrets: &[String]) {
    for secret in secrets {
        if text.contains(secret) {
            *text = text.replace(secret, MASK);
        }
    }
}
