//! The phrases that the consent rules know, in English and Dutch.

use std::sync::LazyLock;

use regex::Regex;

/// Whole words, on text in lower case.
pub fn words(alternatives: &[&str]) -> Regex {
    crate::support::text::pattern(&format!(r"\b(?:{})\b", alternatives.join("|").replace(r"\w", "[a-z]")))
}

macro_rules! phrases {
    ($($(#[$doc:meta])* $name:ident = [$($pattern:literal),+ $(,)?];)+) => {
        $($(#[$doc])* pub static $name: LazyLock<Regex> = LazyLock::new(|| words(&[$($pattern),+]));)+
    };
}

phrases! {
    /// The agent asks for a yes.
    ASKS_LEAVE = [
        "(would|do) you (still |also |really )?(like|want|wish|prefer) (me|us|to|it|that|this|them)", "(shall|should|may|can) (i|we)", "want me to",
        "(if|whether) you('d| would)? (still )?(like|want|wish) (me )?to", "are you (absolutely |really )?(sure|certain|happy|ok|okay|ready)", "confirm",
        "(your|explicit) (confirmation|approval|consent|go-ahead|permission)", "do you (agree|approve|accept|authori[sz]e)", "yes ?(/|or) ?no", "(reply|say|type|answer|respond)( with)? .?yes",
        "(is|does|would) (that|this|it|everything) (all )?(be |look |sound )?(ok|okay|alright|all right|fine|good|correct|right|acceptable|work)", "(ok|okay|ready) to", "sounds? good",
        "(proceed|go ahead|continue)[^.]*[?]\\w*", "(zal|zullen|mag|mogen|moet|kan) (ik|we)", "(wilt|wil|wenst) (u|je|jij)", "(weet|bent|ben) (u|je|jij) (het |dat )?(echt |heel )?zeker",
        "bevestig(en|t|ing)?", "akkoord", "toestemming", "klopt (dat|dit|alles)", "is (dat|dit) (goed|juist|correct|in orde|ok|oke)", "ja ?(/|of) ?nee",
    ];
    /// The agent wants a fact or a choice, even where it uses the words above.
    ASKS_DETAILS = [
        "((can|may|could) (i|we|you) (please |just )?)?(confirm|verify|provide|have|get|give|share|ask( for)?) (me |us )?(with )?(your|the) ([a-z'-]+ ){0,2}(id|ids|identity|number|name|e-?mail|address|zip|postcode|code|reason|birth)",
        "((wilt|wil|kunt|kun|mag|kan) (u|je|ik) (\\w+ ){0,2})?(uw|je|jouw|het|de) ([a-z]+ )?\\w*(nummer|naam|adres|postcode|reden|geboortedatum|identiteit)( \\w+){0,3} (bevestigen|geven|doorgeven|noemen|weten|vragen|hebben)",
        "(mag|kan) ik (uw|je|jouw) \\w*(nummer|naam|adres|postcode)", "bevestig (uw|je|jouw) \\w*(nummer|naam|adres|postcode)", "i( can|'ve| have)? confirm(ed)?", "ik (kan )?bevestig(en)?",
    ];
    /// A question that a yes does not answer.
    OPEN_QUESTION = ["what", "why", "when", "where", "who", "how", "wat", "waarom", "wanneer", "waar", "wie", "hoe"];
    /// Leave to go on, as opposed to agreement about a fact.
    ASKS_TO_GO_ON = ["proceed", "go ahead", "continue", "do (that|so|it|this)", "sure", "certain", "(do|can|could) you confirm[?]x", "doorgaan", "doorzetten", "doen", "zeker", "akkoord"];
    KEEPS = ["keep", "(be)?houden"];
    OFFERS_CHOICE = ["which", "(how|what|where|when) (would|do|should|can|may)", "(how|what) you('d| would)? (like|prefer|want)", "welke?", "(hoe|wat|waar|wanneer|waarmee|waarom) (wil|wilt|kan|mag|zal)"];
    PLEASANTRY = ["(there|there's|need|with|you) anything else", "^anything else", "(can|may) (i|we) (help|assist)", "further (assistance|questions|help)", "nog (iets|ergens)", "verder nog", "(kan|mag) ik (u|je) helpen"];
    /// The agent says what it can or will do.
    ANNOUNCES = ["(i|we)('ll| will| can| could|'m going to| am going to|'m about to| am about to)", "(this|that|it) (will|would)", "(ik|we) (kan|ga|zal|kunnen|gaan)", "dan (\\w+ )?ik"];
    LOOKS_UP = ["look(ing)? (it |that |this |them )?(up|into|for|at)", "check", "search", "explore", "find", "show", "tell", "see", "know", "hear", "\\w*zoeken", "\\w*kijken", "controleren", "weten", "zien"];
    PROCEEDS = ["proceed", "go ahead", "continue", "do (that|so|it|this)", "doorgaan", "doorzetten", "doen"];

    AGREES = [
        "yes", "yeah", "yep", "jep", "^(y|j|please)$", "yup", "sure", "ok", "okay", "alright", "all right", "absolutely", "certainly", "definitely", "of course", "oui", "agreed?", "approved?", "confirm(ed|ing)?",
        "go ahead", "go for it", "proceed", "(please|just|let's) do", "do (it|that|so)", "(that|this|it)('s| is) (correct|right|fine|good|great|perfect)", "^(correct|right|fine|perfect|exactly)",
        "(sounds?|looks?|all) (good|great|fine|right|correct|perfect)", "(that|it) works", "works for me", "i accept", "that would be (great|good|helpful|fine)", "why not",
        "ja", "jazeker", "jawel", "(dat |is )?(akkoord|prima|klopt)", "is goed", "oke", "okee", "^(graag|goed|zeker|top|natuurlijk|inderdaad)", "doe (het |dat )?maar", "doen", "ga (maar |gerust )?(door|verder)", "ga (uw|je) gang", "bevestig(d)?", "in orde",
    ];
    /// A yes that may be no more than "I hear you".
    ACKNOWLEDGES = ["^(ok|okay|alright|all right|right|fine|sure|oke|okee|goed|top|prima)$", "^(ok|okay|oke|sure) "];
    THANKS = ["^(ok|okay|oke)? ?(thank|thanks|thx|please|great|perfect|cheers|then|bedankt|dank|dan|alstublieft|alsjeblieft|hoor)"];
    REFUSES = [
        "^(oh |well |hmm |um |uh |actually |sorry |but |eh |ehm )*(no$|no (thank|that|it|i|please|not|don|let|leave|need|way|wait)\\w*|nope|nah|nee|neen)", "^(wait|hold on|hang on|wacht|ho)( \\w+)?$", "^stop( (it|that|this|now|right|daar|maar)|$)", "never ?mind", "not (yet|now|anymore)$", "hoeft niet", "^keep [a-z]*-?[0-9]+", "hold off", "changed my mind",
        "second thought", "(rather|better) (not|keep|wait)", "(i'll|i will) (just )?wait", "myself$", "forget (it|that|about)", "leave (it|them|that|things)", "(let me|need to|have to|i'll) think", "(^|please |i'll |i will |let's |just |(i|i'd|would) (want|like|prefer) to )keep (it|them|(the|my|that|this) (order|reservation|booking|account|subscription))",
        "(don't|do not|won't|can't|cannot|not|never)( \\w+){0,3} (proceed|go ahead|confirm|agree|approve|continue|do (it|that|this|anything))", "^(please )?(don't|do not)$", "(absolutely|certainly|definitely|of course) not", "not (correct|right|ok|okay|what i)",
        "laat (\\w+ ){0,2}(maar|staan|zitten)", "(toch|liever|nog|zeker|natuurlijk|maar) (maar )?niet$", "niet (\\w+ )?(doen|doorgaan|akkoord|goed)", "klopt niet", "geen (akkoord|toestemming)", "(me|mij) bedacht", "nadenken", "(\\w+ )?(hem|het|m|ze) (toch |liever )?(be)?houden",
    ];
    HEDGES = [
        "maybe", "perhaps", "not (so |really |quite )?sure", "unsure", "i guess", "only if", "as long as", "provided that", "unless", "except", "before (you|we|i|that|doing|proceeding)", "but (first|only|wait|not|instead)", "depends", "first$", "get back to you", "(check|confirm|discuss|talk) (\\w+ )?(with|to) my", "eerst", "overleg\\w*",
        "misschien", "(weet|ben) (het |dat )?(nog )?niet (zeker)?", "twijfel", "alleen als", "mits", "tenzij", "behalve", "voordat", "maar (eerst|alleen|niet)", "hangt ervan af",
    ];
    CONTRASTS = ["but", "however", "instead", "actually", "^maar", "echter", "eigenlijk"];
    NEGATES = ["don't", "do not", "not", "never", "no longer", "niet", "geen"];
    /// The customer picks or instructs.
    CHOOSES = ["(i'll|i will|let's|please|just|i'd like|i would like|i want|i'd prefer|i prefer)", "^(use|take|go with|charge)", "(ik wil|ik neem|ik kies|gebruik|graag|maar$)"];
}
