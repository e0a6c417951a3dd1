//! The providers' keys, which stay in the harness.

use indexmap::IndexSet;

use crate::base::support::environment::Environment;
use crate::base::support::secrets::Secrets;

/// The SDKs will not start without these.
const ALWAYS_SET: [&str; 8] = [
    "OPENAI_API_KEY",
    "ANTHROPIC_API_KEY",
    "GEMINI_API_KEY",
    "GOOGLE_GENERATIVE_AI_API_KEY",
    "AZURE_OPENAI_API_KEY",
    "AZURE_API_KEY",
    "AWS_ACCESS_KEY_ID",
    "AWS_SECRET_ACCESS_KEY",
];

pub struct Keys {
    /// The variables in which an agent finds a stand-in.
    pub(super) variables: IndexSet<String>,
    pub(super) secrets: Secrets,
}

impl Keys {
    /// `names` are the variables that may hold a key. A copy under another name is replaced too.
    pub fn of(names: impl Iterator<Item = String>, environment: &Environment) -> Self {
        let of_accounts = crate::wire::formats::all_providers().flat_map(|provider| provider.account_variables);
        let names = names.chain(of_accounts.map(|name| (*name).to_owned()));
        let set: IndexSet<String> = names.filter(|name| environment.text(name).is_some()).collect();
        let secrets = Secrets::new(set.iter().filter_map(|name| environment.text(name)).map(str::to_owned));
        let copies = environment.texts().filter(|(_, value)| secrets.real().iter().any(|key| value.contains(key)));
        let copies: Vec<String> = copies.map(|(name, _)| name.to_owned()).collect();
        let variables = set.into_iter().chain(ALWAYS_SET.map(str::to_owned)).chain(copies).collect();
        Self { variables, secrets: environment.secrets().with(secrets.real().to_vec()) }
    }
}
