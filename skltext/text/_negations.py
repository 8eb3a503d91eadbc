"""Words that negate."""

_ENGLISH = """no not nor never none neither nobody nothing nowhere noone without cannot n't
    aint arent cant couldnt didnt doesnt dont hadnt hasnt havent isnt mustnt neednt shouldnt wasnt
    werent wont wouldnt"""
# What a tokenizer that cuts at the apostrophe leaves of "didn't" and the like.
_ENGLISH_PIECES = """t ain aren couldn didn doesn don hadn hasn haven isn mightn mustn needn shan
    shouldn wasn weren won wouldn"""

ENGLISH_NEGATIONS = frozenset(_ENGLISH.split())

# For each bundled list of stop words, the negations that it may hold.
NEGATING_STOP_WORDS = {
    "danish": "ikke",
    "dutch": "niet niets geen zonder",
    "english": f"{_ENGLISH} {_ENGLISH_PIECES}",
    "finnish": "en et ei emme ette eivät",
    "french": "ne n pas",
    "german": "nicht nichts kein keine keinem keinen keiner keines ohne",
    "hungarian": "ne nem nincs sem semmi nélkül",
    "italian": "non",
    "norwegian": "ikke ikkje ingen ingi inkje uten",
    "portuguese": "não nem sem",
    "russian": "не нет ни ничего никогда нельзя без",
    "spanish": "no ni nada sin",
    "swedish": "inte icke ej ingen utan",
}


def is_english_negation(word: str) -> bool:
    """Whether a lower-case word with straight apostrophes negates."""
    return word in ENGLISH_NEGATIONS or word.endswith("n't")
