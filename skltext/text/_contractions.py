"""English as people type it: contractions, stretched words, and the pieces of split words."""

import re
from itertools import product

from skltext.text import _lemma_codes as codes
from skltext.text._lemma_table import LemmaTable

_SUBJECTS = {
    "i", "you", "u", "he", "she", "it", "we", "they", "that", "there", "here", "who", "what",
    "where", "when", "why", "how",
}  # fmt: skip
_PREPOSITIONS = {
    "of", "in", "on", "at", "to", "for", "from", "with", "by", "into", "about", "through", "under",
    "over",
}  # fmt: skip
OBJECT_OPENERS = {
    "me", "you", "him", "her", "it", "us", "them", "the", "a", "an", "my", "your", "his", "our",
    "their",
}  # fmt: skip
_NEGATED = {"ca": "can", "wo": "will", "sha": "shall", "ai": "is"}  # Before "n't".
_AUXILIARIES = {
    "do", "does", "did", "is", "are", "was", "were", "has", "have", "had", "could", "would",
    "should", "must", "need", "ca", "wo", "ai",
}  # fmt: skip
# Contractions without an apostrophe. "ill", "id", "were", "well" and "its" are words of their own.
RUN_TOGETHER = {
    **{f"{verb}nt": (_NEGATED.get(verb, verb), "n't") for verb in _AUXILIARIES},
    **{f"{word}s": (word, "'s") for word in ("he", "she", "that", "there", "here", "what", "who")},
    **{f"{word}ve": (word, "'ve") for word in ("you", "we", "they", "could", "would", "should")},
    **{f"{word}ll": (word, "'ll") for word in ("you", "it", "they", "that")},
    **{f"{word}d": (word, "'d") for word in ("you", "they")},
    "im": ("I", "'m"), "ive": ("I", "'ve"), "youre": ("you", "'re"), "theyre": ("they", "'re"),
    "cannot": ("can", "not"), "gonna": ("going", "to"), "wanna": ("want", "to"),
    "gotta": ("got", "to"),
}  # fmt: skip
# These often stand for "its", "whose", "your", "their" and "lets".
OFTEN_MISSPELT = frozenset(["it's", "who's", "you're", "they're", "let's"])

# Pieces that other tokenizers leave, and that are other words elsewhere.
_AFTER_SUBJECT = {"m": "be", "r": "be", "re": "be", "ve": "have", "ll": "will", "d": "would"}
_PAIRS = {
    **{(verb, "n't"): (lemma, "not") for verb, lemma in {**_NEGATED, "ai": "be"}.items()},
    ("gon", "na"): ("go", "to"), ("wan", "na"): ("want", "to"), ("got", "ta"): ("get", "to"),
}  # fmt: skip
NEED_CONTEXT = frozenset(
    [*_AFTER_SUBJECT, *_NEGATED, "gon", "wan", "na", "ta", "nt", "s", "'s", "'d", "her", "us", "am"]
)

_CONTRACTION = re.compile(r"(.*[^\W\d_])(n't|'(?:s|m|re|ve|ll|d))", re.IGNORECASE)
_ACRONYMS = re.compile(r"[A-Z]{2,}s")
_STRETCH = re.compile(r"(([a-z])\2{2,})", re.IGNORECASE | re.ASCII)
_LONGEST_WORD = 100


def respell(token: str, table: LemmaTable, split: bool) -> tuple[str, ...]:
    """The standard spelling of a word: one token, or two for a contraction if ``split``."""
    if len(token) > _LONGEST_WORD:
        return (token,)
    word = token.lower()
    if word in RUN_TOGETHER:
        return RUN_TOGETHER[word] if split and token != "IM" else (token,)
    straight = token.replace("’", "'")
    if "'" in straight:
        return _split_contraction(straight, split)
    if _ACRONYMS.fullmatch(token) and not table.has(word, codes.IS_FUNCTION_WORD):
        return (token[:-1],)
    if table.has(word, codes.IS_NAME | codes.IS_ACRONYM):
        return (token,)
    if word.endswith("in") and token.islower() and table.has(word + "g", codes.IS_FREQUENT):
        return (word + "g",)
    return (_unstretch(token, table),)


def _split_contraction(token: str, split: bool) -> tuple[str, ...]:
    found = _CONTRACTION.fullmatch(token)
    if not found:
        return (token,)
    host, clitic = found[1], found[2].lower()
    word = host.lower()
    if clitic == "'s" and word not in _SUBJECTS and word != "let":
        return (host,)  # Mostly a possessive, which is an inflection.
    if not split:
        return (token,)
    if clitic == "n't":
        return _NEGATED.get(word, word), clitic
    return (word if word in _SUBJECTS and word != "i" else host), clitic


def _unstretch(token: str, table: LemmaTable) -> str:
    """The word that "sooooo" or "goooood" stretches, if there is one."""
    parts = _STRETCH.split(token)  # Text, then a run, its letter and text for each run.
    if not 1 < len(parts) <= 10 or len(set(token.lower())) == 1:
        return token
    runs = list(zip(parts[2::3], parts[3::3], strict=True))
    spellings = [
        parts[0] + "".join(letter * n + rest for n, (letter, rest) in zip(ns, runs, strict=True))
        for ns in product((2, 1), repeat=len(runs))
    ]
    for flags in (codes.IS_FREQUENT | codes.IS_FUNCTION_WORD, codes.IS_COMMON):
        for spelling in spellings:
            if table.has(spelling.lower(), flags):
                return spelling
    return token


def looks_misspelt(table: LemmaTable, before: str, word: str, after: str, later: str) -> bool:
    """Whether a word in ``OFTEN_MISSPELT`` may be no contraction here, as in "on it's own"."""
    if not before.isalpha():
        return False
    if word == "let's":
        return after in OBJECT_OPENERS
    if word == "who's":
        return table.has(before, codes.IS_MOSTLY_NOUN)
    if before in _PREPOSITIONS or after == "own" or table.has(after, codes.IS_MOSTLY_NOUN):
        return True
    modifier = table.has(after) and not table.has(
        after, codes.IS_FUNCTION_WORD | codes.IS_INFLECTED
    )
    return modifier and table.has(later, codes.IS_MOSTLY_NOUN)


def lemma_in_context(before: str, word: str, after: str, tag: str) -> str | None:
    """The lemma of a word in ``NEED_CONTEXT``, or None if it is the usual one."""
    if word in ("'s", "s"):
        if before == "let":
            return "we"
        if before in _SUBJECTS or (word == "'s" and tag == "VBZ"):
            return "have" if after in ("been", "got", "had") else "be"
        return None
    if word == "her":
        return "she" if tag == "PRP" else None
    if word == "us":
        return word if before == "the" else None
    if word == "am":
        return word if before[-1:].isdigit() else None
    if word == "'d":
        return "have" if after in ("been", "better", "had") else None
    if word == "nt":
        return "not" if before in _AUXILIARIES else None
    if word in _AFTER_SUBJECT:
        return _AFTER_SUBJECT[word] if before in _SUBJECTS else None
    if (before, word) in _PAIRS:
        return _PAIRS[before, word][1]
    return _PAIRS.get((word, "n't" if after == "nt" else after), (None,))[0]
