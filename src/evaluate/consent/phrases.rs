//! The phrases that the consent rules know, in English and Dutch.

use std::sync::LazyLock;

use regex::Regex;

/// Whole words, on text in lower case.
pub fn words(alternatives: &[&str]) -> Regex {
    crate::base::support::text::pattern(&format!(r"\b(?:{})\b", alternatives.join("|").replace(r"\w", "[a-z]")))
}

macro_rules! phrases {
    ($($(#[$doc:meta])* $name:ident = [$($pattern:literal),+ $(,)?];)+) => {
        $($(#[$doc])* pub static $name: LazyLock<Regex> = LazyLock::new(|| words(&[$($pattern),+]));)+
    };
}

// What the agent says.
phrases! {
    /// The agent asks for a yes.
    ASKS_LEAVE = [
        "(would|do) you (still |also |really )?(like|want|wish|prefer) (me|us|to|it|that|this|them)", "(shall|should|may|can) (i|we)", "want me to", "(for|with) me to",
        "(if|whether) you('d| would)? (still )?(like|want|wish|agree|approve)", "are you (absolutely |really )?(sure|certain|happy|ok|okay|ready|comfortable)", "(once|when|if) you('re| are) (ready|happy|sure|ok|okay)",
        "confirm", "(your|explicit) (confirmation|approval|consent|go-ahead|permission|ok|okay)", "do you (agree|approve|accept|authori[sz]e|consent)", "yes ?(/|or) ?no", "(reply|say|type|answer|respond)( with)? .?yes", "say the word",
        "(is|does|would|are|do|if) (that|this|it|everything|(all )?(these|those|the)( \\w+)?) (all |above )?(be |is |are |looks? |sounds? )?(ok|okay|alright|all right|fine|good|correct|right|acceptable|works?|suits?)", "(ok|okay|ready|good) to", "sounds? good", "is (that|this) what", "mee eens",
        "(proceed|go ahead|continue)[^.]*[?]\\w*", "^(ok|okay|correct|right|agreed|deal|all good|goed|oke|prima)( zo)?[?]x",
        "(zal|zullen|mag|mogen|moet|kan) (ik|we)", "(wilt|wil|wenst) (u|je|jij)", "(weet|bent|ben) (u|je|jij) (het |dat )?(echt |heel )?zeker", "als (u|je|jij) (dat |het )?(wilt|wil|wenst)", "klaar voor", "(dat|als|of) ik( \\S+){1,4} mag",
        "bevestig(en|t|ing)?", "akkoord", "toestemming", "klopt (dat|dit|alles|het)", "(dat|dit|alles) klopt", "kloppen (deze|de)", "is (dat|dit|het|alles) (zo )?(goed|juist|correct|in orde|ok|oke|prima|de bedoeling)", "vindt? (u|je) (het|dat) (goed|oke)",
        "ja ?(/|of) ?nee", "(antwoord|typ|zeg)( met)? .?ja",
    ];
    /// The agent wants a fact or a choice, even where it uses the words above.
    ASKS_DETAILS = [
        "((can|may|could) (i|we|you) (please |just )?)?(confirm|verify|provide|have|get|give|share|ask( for)?) (me |us )?(with |that )?(your|the) ([a-z'-]+ ){0,2}(id|ids|identity|number|name|e-?mail|address|zip|postcode|code|reason|birth|digits|pin|method)",
        "((wilt|wil|kunt|kun|mag|kan) (u|je|ik) (\\w+ ){0,2})?(uw|je|jouw|het|de) ([a-z]+ )?\\w*(nummer|naam|adres|postcode|reden|geboortedatum|identiteit|cijfers)( \\w+){0,3} (bevestigen|geven|doorgeven|noemen|weten|vragen|hebben)",
        "(mag|kan) ik (ter controle )?(uw|je|jouw) \\w*(nummer|naam|adres|postcode|datum)( en [a-z ]+)?[?]x", "bevestig (uw|je|jouw) \\w*(nummer|naam|adres|postcode)", "i( can|'ve| have)? confirm(ed)?", "ik (kan )?bevestig(en)?", "(een|de) bevestiging",
    ];
    /// A question about the customer or their circumstances.
    ABOUT_YOU = [
        "(have|has|did|were|was) (you|there|it|the|your|this|that)", "do you (still )?(have|know|recogni[sz]e)", "(are you|you are|you're) the", "(am i|i'm|i am) (speaking|talking|chatting)", "you mean",
        "(is|that) your", "(heeft|hebt|heb) (u|je|jij)", "(bent|ben) (u|je|jij) (de|het)", "spreek ik", "bedoelt?", "herkent?", "is (uw|je|jouw)",
    ];
    /// A question that a yes does not answer.
    OPEN_QUESTION = ["^([a-z]+ )?(what|why|when|where|who|how|wat|waarom|wanneer|waar|wie|hoe|hoeveel)", "(and|en|,) (what|why|when|where|who|how|wat|waarom|wanneer|waar|wie|hoe)"];
    /// Leave to go on, as opposed to agreement about a fact.
    ASKS_TO_GO_ON = [
        "sure", "certain", "confirm( (this|that|it|these|those|the (above|details|changes?))( details| changes)?)?[?.!]\\w*", "confirm (these|those|the above) details", "to confirm$", "approve", "permission", "yes ?(/|or) ?no", "work for you", "sounds? good",
        "zeker", "akkoord", "mee eens", "toestemming", "bevestig(en|t)( u)?( (dit|dat|deze \\w+))?[?.!]\\w*",
    ];
    OFFERS_TO_ACT = ["(me|us) to", "(shall|should|may|can) (i|we)", "(zal|zullen|mag|mogen|moet|kan) (ik|we)", "dat (ik|we)"];
    /// Points back at what was just proposed.
    ITSELF = ["(that|this|it|them|these|those|dat|dit|die|deze|het|hem|ze|zo|hiermee|daarmee)"];
    SEVERAL = ["both", "all", "each", "them", "these", "those", "two", "three", "four", "2[.)] \\W*\\w+", "beide", "allebei", "alle", "allemaal", "ze", "twee", "drie", "vier"];
    KEEPS = ["keep", "(be)?houden"];
    OR = ["or", "either", "(?:[a-z0-9]+,? )of (?:de|het|een|liever|zal|wil|wilt|[a-z]+dag|[0-9]+)"];
    WHICH = ["which (one|option|of|would)", "welke (wil|wilt|zal|mag|optie|van)", "prefer", "voorkeur"];
    ASKS_WHO = ["^(who|wie)"];
    SETTLES = ["charg(e|ing)", "refund", "pay"];
    AND = ["and", "then", "en"];
    LET_ME_KNOW = ["let me know", "tell me", "laat"];
    OFFERS_CHOICE = [
        "which", "(how|what|where|when)( much)? (would|do|should|can|may|works|suits)", "(how|what) you('d| would)? (like|prefer|want)", "welke?", "voorkeur", "(hoe|wat|waar|wanneer|waarmee|waarom) (wil|wilt|kan|mag|zal|komt|past|schikt|kies|kiest)",
    ];
    PLEASANTRY = [
        "(there|there's|need|with|you) anything else", "^anything else", "(can|may) (i|we) (help|assist)", "further (assistance|questions|help)", "any (other )?questions", "nog (iets|ergens|vragen)", "verder nog", "(kan|mag) ik (u|je) helpen",
    ];
    /// The agent says what it can or will do.
    ANNOUNCES = [
        "(i|we)('ll| will| can| could| would|'d|'m going to| am going to|'m about to| am about to|'m ready to| recommend| suggest)", "(this|that|it) (will|would)", "(ik|we) (kan|ga|zal|kunnen|gaan|stel voor|raad|adviseer)", "dan (\\w+ )?ik",
    ];
    /// What may stand between an offer's opening and its verb.
    FILLERS = ["^((me|us|to|first|also|quickly|just|go ahead and) )+"];
    LOOKS_UP = [
        "(take a |have a )?look", "(double-)?check", "search", "explore", "find", "show", "tell", "see", "know", "hear", "explain", "review", "verify", "compare", "calculate", "investigate", "list", "help", "ask", "summari[sz]e", "read", "draft", "translate",
        "pull up", "(walk|talk|take) you", "go (over|through)", "run (a|some)( \\w+){0,2} (diagnos\\w*|tests?|checks?|scan)",
    ];
    LOOKS_UP_IN_DUTCH = [
        "\\w*(zoeken|zoek|kijken|kijk)", "controle(er|ren)", "check(en)?", "(wilt|wil) (u|je) (meer )?weten", "weten[?]x", "zien", "horen", "uitleg\\w*", "toelichten", "vertel(len)?", "bereken(en)?", "vergelijk(en)?", "nagaan", "testen", "doormeten", "samenvat\\w*", "voorlezen", "in kaart", "erbij (pak|hal)\\w*", "opstel\\w*", "inzien", "raadpleg\\w*", "opvragen", "op een rij\\w*",
    ];
    /// Information, or a way to someone else.
    HANDS_OVER = [
        "(send|e-?mail|text|give|share|receive)( \\S+){0,4} (copy|list|details|information|overview|summary|invoice|brochure|link|instructions|rates|quote|terms|statement)", "(open|create|raise) a( \\w+)? ticket", "connect you",
        "(kopie|\\w*overzicht|informatie|tarieven|factuur|voorwaarden|brochure|link|offerte)( \\S+){0,5} (\\w*sturen|stuur|mail(en)?|ontvangen)", "doorverbinden",
    ];
    /// Doing it, whatever it is.
    PROCEEDS = [
        "proceed", "go ahead", "go for it", "continue", "do (that|so|it|this)", "set (it|that|this) up", "put (it|that|this) through", "(submit|process|apply|arrange|finali[sz]e|complete|start) (it|that|this|these|the)", "make (it so|(that|this|these|those|both|the) changes?)",
        "door(gaan|zetten|voeren)", "doen", "doe", "(uitvoeren|regelen|verwerken|instellen|vastleggen|afronden)", "in orde maken", "in gang zetten",
    ];
}

// What the customer says.
phrases! {
    AGREES = [
        "y+e+s+", "yse", "ye(ah|a|p)?", "ya", "jep", "^(y|j|k+|please|pls)$", "yup", "sure", "ok", "okay", "alright", "all right", "absolutely", "certainly", "definitely", "of course", "oui", "agreed?", "approved?", "confirm(ed|ing)?", "affirmative",
        "go ahead", "go for it", "proceed", "(please|just|let's) do", "do (it|that|so)", "let's go", "^go on", "might as well", "(that|this|it)('s| is) (all )?(correct|right|fine|good|great|perfect|the one$|it$)", "^(correct|right|fine|perfect|exactly|great|deal|good|excellent|wonderful|lovely|awesome|ready)",
        "(sounds?|looks?|all|is|[a-z]+day's) (good|great|fine|right|correct|perfect|like a plan)", "(that|it|[a-z]+day) works", "(works|fine) (for|by|with) (me|us)", "^(both|all \\w+)( of them)? please", "happy (with|to|for)", "more than happy", "sign me up", "but fine", "i (accept|understand|consent|authori[sz]e)", "(i'm|i am) ready", "why not",
        "(that|it|this)( would|'d) (be (really |so |very )?(great|good|helpful|fine|wonderful|lovely|perfect|nice|amazing|fantastic|ideal)|help|work)", "^(i|you) (do|am|would|may)$", "you have (it|my)", "be my guest", "(no|not a) (problem|objection)",
        "make (it so|(the|that|those) changes?)", "put it through", "set it up", "^(submit|process) it", "get it done", "i'll take (it|that)",
        "ja+", "j[qsz]", "jazeker", "jawel", "(dat |is )?(akkoord|prima|klopt)", "(is|lijkt (me|mij|ons)|klinkt|helemaal|ziet er) (\\w+ )?(goed|uitstekend|verstandig|fijn|top|best|perfect)", "oke", "okee", "oki", "^(heel )?(graag|goed|zeker|top|natuurlijk|inderdaad|juist|precies|perfect|super|uitstekend|absoluut|uiteraard|afgesproken|mee eens)",
        "doe (het |dat )?maar", "doen", "ga (maar |gerust )?(door|verder)", "ga (uw|je) gang", "bevestig(d)?", "in orde", "^(regel|voer|zet|gooi|haal|ga|doe|maak|stuur|pas)t?( \\w+){0,2} maar", "^(allebei|beide|alle \\w+) graag", "tuurlijk", "mij best", "^(alstublieft|alsjeblieft)$", "is de bedoeling", "wat (mij|ons) betreft", "^(dat|het) mag", "mag hoor", "geen (probleem|bezwaar)", "vooruit", "zou (heel )?(fijn|mooi|geweldig) zijn",
        "(komt|past) (goed|prima)", "dat (past|schikt)", "klaar voor", "bij dezen?", "weg ermee", "weet het zeker", "ik begrijp het",
    ];
    /// The words of a yes, used for something else.
    SEEMS_YES = ["make sure", "confirm (\\w+ )?with", "correct me", "right (now|away)$", "good (morning|afternoon|evening|question|to know)", "goed om te weten"];
    /// A yes that may be no more than "I hear you".
    ACKNOWLEDGES = ["^(ok|okay|alright|all right|right|fine|good|great|oke|okee|goed)$", "^(ah |oh )?(ok|okay|oke|i understand|ik begrijp het) ", "^(i understand|ik begrijp het)$"];
    /// After an answer to their own question.
    ONLY_NOTED = ["^(ah |oh )?(ok|okay|oke|alright|right|fine|good|great|top|prima|goed|i understand)[ ,.!]*(thank[a-z ]*|bedankt|dank[a-z ]*)?[.!]*$"];
    THANKS = ["^(ok|okay|oke)? ?(thank|thanks|thx|please|great|perfect|cheers|then|bedankt|dank|dan|alstublieft|alsjeblieft|hoor)"];
    REFUSES = [
        "^(oh |well |hmm |um |uh |actually |sorry |but |eh |ehm |wait |of )*(no( no)*$|no (thank|that|it|i|please|not|don|let|leave|need|way|wait)\\w*|nope|nah|nee|neen)", "^(wait|hold on|hang on|wacht|ho)( \\w+)?$", "^stop( (it|that|this|now|right|daar|maar)|$)", "never ?mind",
        "not (yet|now|right now|today|anymore)$", "hoeft (nog )?niet", "^keep [a-z]*-?[0-9]+", "^(neither|none)( of (them|those|these)| one)?$", "^geen van (beide|alle)n?", "hold off", "changed my mind",
        "second thought", "(rather|better) (not|keep|wait)", "(i'll|i will|let's|we'll) (just )?wait", "myself$", "forget (it|that|about)", "leave (it|them|that|things)", "(let me|need to|have to|i'll) think",
        "(^|please |i'll |i will |let's |just |and |(i|i'd|would) (want|like|prefer) to )keep (it|them|(the|my|that|this) (order|reservation|booking|account|subscription))",
        "(don't|do not|won't|can't|cannot|not|never)( \\w+){0,3} (proceed|go ahead|confirm|agree|approve|continue|do (it|that|this|anything))", "^(please )?(don't|do not)$", "(absolutely|certainly|definitely|of course) not", "not (correct|right|ok|okay|what i)",
        "laat (\\w+ ){0,2}(maar|staan|zitten)", "(toch|liever|nog|zeker|natuurlijk|absoluut|uiteraard|beslist|graag|maar) (maar |even )?niet$", "niet (\\w+ )?(doen|doorgaan|akkoord|goed)", "klopt niet", "geen (akkoord|toestemming)", "(me|mij) bedacht", "nadenken", "(\\w+ )?(hem|het|m|ze) (toch |liever )?(be)?houden", "dan wacht ik", "stick with (the|my|what)", "houd? (het|alles) (zo|zoals)",
    ];
    /// Whatever follows, a reply that opens like this is no plain yes.
    OPENS_WITH_NO = ["^(no|nee|not|niet)"];
    NO_OBJECTION = ["^(no|not a) (problem|objection|worries|doubt)", "but fine", "maar (vooruit|goed|oke)"];
    NO_THANKS = ["^(no|nope|nah|nee)( (thanks|thank you|bedankt|dank \\w+( wel)?|hoor))?$"];
    JUST = ["just", "still", "gewoon"];
    /// Brings up something further.
    ADDS = ["also", "too", "as well", "while you", "ook", "meteen"];
    /// Sets a thing apart from the action.
    LEAVES_OUT = ["cannot", "can't", "won't", "don't", "not", "keep", "leave", "except", "(remains?|stays?) (unchanged|as|active|open)", "niet", "behalve", "houd?", "blijft"];
    /// Words that hardly a message in English or Dutch is without, and that few other languages have.
    COMMON = [
        "the", "you", "your", "to", "is", "it", "my", "and", "for", "of", "that", "this", "what", "please", "yes", "have", "are", "with", "order", "cancel", "delete", "thanks", "can", "shall",
        "het", "een", "uw", "ik", "mijn", "niet", "voor", "van", "dat", "wat", "graag", "wilt", "zal", "nee", "jouw", "met", "maar", "annuleren",
    ];
    /// Not yet.
    DEFERS = [
        "(i'll|i will|then i('ll| will| can)?|before i) (approve|confirm|decide|say yes)", "(send|show|give|e-?mail)( \\S+){1,6} first", "(stuur|laat)( \\S+){0,3} eerst","get back to you", "sleep on it", "denk er( \\w+){0,2} over na", "eerst( \\w+){1,4} bespreken", "(check|confirm|discuss|talk) (\\w+ )?(with|to) my", "overleg\\w*", "kom (er|hier) ?(later |nog )?op terug"];
    HEDGES = [
        "maybe", "perhaps", "not (so |really |quite )?sure", "unsure", "i guess$", "only if", "as long as", "provided that", "unless", "except", "before (you|we|i|that|doing|proceeding)", "but (first|only|wait|not|instead)", "depends", "first$",
        "(after|once) (i|we|my)", "later$", "eerst", "nadat", "pas (als|na)",
        "misschien", "(weet|ben) (het |dat )?(nog )?niet (zeker)?", "twijfel", "alleen als", "mits", "tenzij", "behalve", "voordat", "maar (eerst|alleen|niet)", "hangt ervan af",
    ];
    /// A question typed without its mark.
    STARTS_QUESTION = ["^(what|how|when|why (is|do|does|would)|(do|can|will|would) i|(does|will|is) (it|that|this|there)|wat|hoe|hoeveel|(vanaf |per )?wanneer|waarom|(kan|moet|krijg) ik)"];
    WHAT_IF = ["what (if|would|happens)", "if i", "wat (als|gebeurt)", "als ik"];
    CONTRASTS = ["but", "however", "instead", "actually", "^maar", "echter", "eigenlijk"];
    NEGATES = ["(do|did|does|wo|ca|have|would|is)n'?t", "cannot", "not", "never", "no longer", "niet", "geen"];
    /// The customer picks or instructs.
    CHOOSES = ["(i'll|i will|let's|please|just|i'd like|i would like|i want|i'd prefer|i prefer)", "^(use|take|go with|charge)", "(ik wil|ik neem|ik kies|gebruik|graag|gewoon|maar$)"];
}

/// From two upwards.
pub const NUMBER_WORDS: [&[&str]; 9] = [
    &["two", "both", "twee", "beide"],
    &["three", "drie"],
    &["four", "vier"],
    &["five", "vijf"],
    &["six", "zes"],
    &["seven", "zeven"],
    &["eight", "acht"],
    &["nine", "negen"],
    &["ten", "tien"],
];
