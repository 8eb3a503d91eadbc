"""The lemma of a lower-case word: from the bundled table, or guessed from its ending."""

import re
from functools import cache
from itertools import repeat

import numpy as np

from skltext.text import _lemma_codes as codes
from skltext.text._tables import load_arrays, unpack_strings

_ENDS_IN_S = {codes.PLURAL, codes.THIRD_PERSON, codes.ANY_NOUN, codes.ANY_VERB}
_VERBAL = {codes.PAST, codes.PARTICIPLE, codes.GERUND, codes.ANY_VERB}
_REGULAR = re.compile(r"(.*[a-z]{3})(ing|ed)")
_DOUBLED = re.compile(r"[^aeiou][aeiou]([bdgkmnprt])\1$")
_LOST_E = re.compile(r"([cuvz]|[^aeiou]l(?<!ll)|[^aeiou](at|[aiou][dks])|[^gn]g)$")


class LemmaTable:
    """Every form that WordNet implies; ``tools/lemma_table.py`` holds the rules. Read-only."""

    def __init__(self) -> None:
        tables = load_arrays("lemmas.npz")
        forms = unpack_strings(tables["forms"])
        self._row_of = dict(zip(forms, range(len(forms)), strict=True))
        self._forms = np.array(forms, dtype=object)
        self._patterns, self._distances = tables["patterns"], tables["distances"]
        self.flags = np.append(tables["flags"], 0).astype(np.uint16)  # Row -1 has no flag.

    def rows(self, words: list[str]) -> np.ndarray:
        """The row of each lower-case word, or -1."""
        return np.fromiter(map(self._row_of.get, words, repeat(-1)), np.int32, len(words))

    def has(self, word: str, flags: int = codes.IS_COMMON) -> bool:
        """Whether the table gives the lower-case word one of the flags."""
        return word in self._row_of and bool(self.flags.item(self._row_of[word]) & flags)

    def lemmas(self, rows: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Which of the pairs of a row and a column have a lemma, and those lemmas."""
        targets = rows + self._distances[self._patterns[rows], columns].astype(np.int64)
        found = (rows >= 0) & (targets >= 0)
        return found, self._forms[targets[found]]

    def guess(self, word: str, column: int) -> str:
        """The lemma of a lower-case word that is not in the table."""
        if not word.replace("-", "").isalpha():  # A handle, a code or a file name.
            return word
        head, hyphen, last = word.rpartition("-")
        if hyphen and last in self._row_of:  # "co-founders", but "sun-dried" is an adjective.
            if column not in _ENDS_IN_S or self.has(last, codes.IS_FUNCTION_WORD):
                return word
            row = self._row_of[last]
            return f"{head}-{self._forms[row + self._distances[self._patterns[row], column]]}"
        if word[-1] == "s":
            # After a consonant, "s" is an ending even where the tagger has missed it.
            missed = column < codes.ANY_NOUN and len(word) > 4 and word[-2] not in "aeiouy"
            return self._without_s(word) if column in _ENDS_IN_S or missed else word
        regular = _REGULAR.fullmatch(word) if column in _VERBAL else None
        if not regular or (word.startswith("un") and column == codes.PARTICIPLE):
            return word
        stem = regular[1]
        if _DOUBLED.search(stem):
            return stem[:-1]
        if stem[-1] == "i" and regular[2] == "ed":
            return stem[:-1] + "y"
        bases = (stem + "e", stem) if _LOST_E.search(stem) else (stem, stem + "e")
        return next(filter(self.has, bases), bases[0] if len(stem) > 3 else word)

    def _without_s(self, word: str) -> str:
        if len(word) < 4 or word[-2] in "siu-":  # bonus, basis
            return word
        if word.endswith("ies") and len(word) > 9:  # cryptocurrencies, but selfies
            return word[:-3] + "y"
        return word[:-2] if word.endswith(("sses", "xes", "ches", "shes")) else word[:-1]


@cache
def load_lemma_table() -> LemmaTable:
    """The table of this process."""
    return LemmaTable()
