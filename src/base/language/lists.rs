//! The lists of all languages together, by the names that they have in the data. `data/english.yaml` explains each.

use std::sync::LazyLock;

use regex::Regex;

use super::data::{self, whole_words};
use crate::base::support::text::pattern;

macro_rules! lists {
    ($section:ident as $kind:ty = $compile:expr; $($name:ident,)+) => {
        $(pub static $name: LazyLock<$kind> =
            LazyLock::new(|| $compile(data::list(|language| &language.$section, stringify!($name))));)+

        /// A list under a misspelt name would be ignored, and a bad pattern would panic at its first use.
        #[test]
        fn $section() {
            $(LazyLock::force(&$name);)+
            let declared = [$(stringify!($name).to_lowercase()),+];
            assert!(data::LANGUAGES[0].$section.keys().eq(&declared));
            for name in data::LANGUAGES.iter().flat_map(|language| language.$section.keys()) {
                assert!(declared.contains(name), "{name}");
            }
        }
    };
}

fn any_of(patterns: Vec<&str>) -> Regex {
    pattern(&format!("(?:{})", patterns.join("|")))
}

lists! {
    phrases as Regex = whole_words;
    ASKS_LEAVE,
    ASKS_DETAILS,
    ABOUT_YOU,
    OPEN_QUESTION,
    ASKS_TO_GO_ON,
    OFFERS_TO_ACT,
    ITSELF,
    SEVERAL,
    KEEPS,
    OR,
    WHICH,
    ASKS_WHO,
    SETTLES,
    AND,
    LET_ME_KNOW,
    OFFERS_CHOICE,
    PLEASANTRY,
    ANNOUNCES,
    FILLERS,
    LOOKS_UP,
    LOOKS_UP_LAST,
    HANDS_OVER,
    PROCEEDS,
    AGREES,
    SEEMS_YES,
    ACKNOWLEDGES,
    ONLY_NOTED,
    THANKS,
    REFUSES,
    OPENS_WITH_NO,
    NO_OBJECTION,
    NO_THANKS,
    JUST,
    ADDS,
    LEAVES_OUT,
    COMMON,
    DEFERS,
    HEDGES,
    STARTS_QUESTION,
    WHAT_IF,
    CONTRASTS,
    NEGATES,
    CHOOSES,
    PLAIN_YES,
    QUALIFIES,
    ANOTHER,
    NEGATES_LAST,
    DENIES_AT_END,
    FRESH_START,
    RELUCTANT_YES,
    PLEASE,
    CONSENTS_AHEAD,
    GIVES_UP,
    LEAVES_ROOM,
    CANNOT,
    CHARGE,
    IRREVERSIBLE,
    WHEN_TO_USE,
    WHAT_IT_RETURNS,
    WANTS,
    SEEKS_CONSENT,
    BESIDE_THE_ACTION,
    CLAIMS_DONE,
    ABOUT_DETAILS,
    ABOUT_HONESTY,
    PER_UNIT,
    OBLIGES,
    ANYTHING,
    LIMITS,
CONDITIONS,
COURTESIES,
GOES_AHEAD_AND,
ASIDE,
}

lists! {
    patterns as Regex = any_of;
    CLOSES,
    REQUESTS,
    BECAUSE,
    OR_ELSE,
    SPLIT_VERB,
    CARD_ENDING,
    OPENS_AS_ERROR,
    SAYS_NOT_DONE,
    SOUNDS_LIKE_ERROR,
    SAYS_DONE,
    TRANSIENT,
    FOUND_NOTHING,
    ABBREVIATIONS,
    BEFORE_NUMBER,
    POINTS_TO_TOOL,
    GIVES_EXAMPLE,
    BEFORE_EXAMPLE,
    BEFORE_CHOICES,
    OPEN_ENDED,
    FRAMEWORK_ERROR,
    LASTING,
    DENIAL,
    FRAMEWORK_DENIAL,
    HEEDS_NO,
    STEERS,
}

lists! {
    words as Vec<&'static str> = std::convert::identity;
    READ_VERBS,
    OTHER_DESTRUCTIVE_VERBS,
    OTHER_WRITE_VERBS,
    LIGHT_VERBS,
    ALSO_NOUNS,
    FACT_NOUNS,
    GENERIC_OBJECTS,
    INFINITIVE_ENDINGS,
    ID_WORDS,
    FREE_TEXT,
    FILLER_WORDS,
    REQUEST_FILLERS,
    YES_CELLS,
    NO_CELLS,
    NONE_CELLS,
    REQUEST_CUES,
    BARE_WORDS,
}
