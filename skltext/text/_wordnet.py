"""WordNet's own lemmatizing, as NLTK does it."""

from functools import cache

from skltext.text._tables import load_arrays, unpack_strings

# WordNet's rules of detachment, as (ending, replacement), in NLTK's order. They are repeated here
# because importing nltk takes longer than loading all the tables.
_ENDINGS = {
    "n": [("s", ""), ("ses", "s"), ("ves", "f"), ("xes", "x"), ("zes", "z"), ("ches", "ch"),
          ("shes", "sh"), ("men", "man"), ("ies", "y")],
    "v": [("s", ""), ("ies", "y"), ("es", "e"), ("es", ""), ("ed", "e"), ("ed", ""), ("ing", "e"),
          ("ing", "")],
    "a": [("er", ""), ("est", ""), ("er", "e"), ("est", "e")],
    "r": [],
}  # fmt: skip


class Morphy:
    """The lemmas and irregular forms of one part of speech."""

    def __init__(self, tables: dict, pos: str) -> None:
        self._lemmas = frozenset(unpack_strings(tables[f"{pos}_lemmas"]))
        lines = map(str.split, unpack_strings(tables[f"{pos}_irregular"]))
        self._irregular = {line[0]: line[1:] for line in lines}
        self._rules = _ENDINGS[pos]
        self._endings = tuple(ending for ending, _ in self._rules)

    def lemmatize(self, form: str) -> str:
        """What NLTK's ``WordNetLemmatizer`` returns: the shortest candidate that is a lemma."""
        bases = self._irregular.get(form)
        if bases is None:
            if not form.endswith(self._endings):
                return form
            bases = [form[: -len(old)] + new for old, new in self._rules if form.endswith(old)]
        return min(filter(self._lemmas.__contains__, [form, *bases]), key=len, default=form)


@cache
def load_wordnet() -> dict[str, Morphy]:
    """The lemmatizer of each part of speech: "n", "v", "a" and "r"."""
    tables = load_arrays("wordnet.npz")
    return {pos: Morphy(tables, pos) for pos in _ENDINGS}
