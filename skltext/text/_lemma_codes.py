"""The columns and flags of the lemma table, shared by its builder, its reader and the kernels."""

# A column says what is known of a token: its tag, a part of speech that the user fixed, or that it
# is a name. UNSURE is every other tag, and a name's tag on a word that is no name.
(
    NOUN,
    PLURAL,
    ADJECTIVE,
    COMPARED_ADJECTIVE,
    ADVERB,
    COMPARED_ADVERB,
    UNSURE,
    VERB,
    THIRD_PERSON,
    PAST,
    PARTICIPLE,
    GERUND,
    ANY_NOUN,
    ANY_VERB,
    ANY_ADJECTIVE,
    ANY_ADVERB,
    NAME,
) = range(N_COLUMNS := 17)

COLUMN_OF_TAG = {
    "NN": NOUN, "NNS": PLURAL, "NNP": NAME, "NNPS": NAME,
    "JJ": ADJECTIVE, "JJR": COMPARED_ADJECTIVE, "JJS": COMPARED_ADJECTIVE,
    "RB": ADVERB, "RBR": COMPARED_ADVERB, "RBS": COMPARED_ADVERB,
    "VB": VERB, "VBP": VERB, "VBZ": THIRD_PERSON, "VBD": PAST, "VBN": PARTICIPLE, "VBG": GERUND,
}  # fmt: skip
COLUMN_OF_POS = {"n": ANY_NOUN, "v": ANY_VERB, "a": ANY_ADJECTIVE, "r": ANY_ADVERB}

# What the table knows of a form.
IS_COMMON = 1 << 0  # It can be something other than a name.
IS_FREQUENT = 1 << 1
IS_FUNCTION_WORD = 1 << 2
IS_INFLECTED = 1 << 3  # Its likeliest lemma is another word.
IS_MOSTLY_NOUN = 1 << 4
IS_NAME = 1 << 5  # WordNet has it with a capital: Bush.
IS_ACRONYM = 1 << 6  # WordNet has it in capitals: AIDS.
IS_NAME_OPENER = 1 << 7  # A longer name starts with it: United.

# What a token's own spelling adds.
IS_WORD = 1 << 8
HAS_CAPITAL = 1 << 9
IS_SHOUTED = 1 << 10  # Two or more letters, all capitals.
IS_LINK = 1 << 11  # A comma, "&" or "@": no sentence starts after it.
IS_INFORMAL = 1 << 12  # It may need respelling: "don't", "sooo", "goin".
NEEDS_CONTEXT = 1 << 13  # Its lemma depends on the words beside it.
OPENS_OBJECT = 1 << 14  # "me", "the", "your": what a verb may be followed by.
IN_INITIALS = 1 << 15  # A single letter, or a full stop.
