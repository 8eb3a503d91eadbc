"""PosTagger."""

from __future__ import annotations

import numpy as np

from skltext._utils.params import check_option
from skltext.text import _kinds as kinds
from skltext.text._base import TokenTransformer
from skltext.text._corpus import Corpus
from skltext.text._tagger import label_pairs, load_tagger


class PosTagger(TokenTransformer):
    """Replace each English token by its Penn Treebank tag, or join the tag to the word.

    The tags are those that ``nltk.pos_tag`` gives for the same tokens. The model is bundled, so
    nothing is downloaded. Nothing is learned, so ``transform`` works without ``fit``.

    Parameters
    ----------
    output : {"tags", "pairs"}, default="tags"
        "tags" gives the tag of every token. "pairs" gives ``word_TAG`` as one token for each word,
        and leaves other tokens as they are, as well as a word whose pair would read as two tokens.
    n_jobs : int, default=None
        Threads for a large input. None is one, and -1 is every core. The result is the same.

    Examples
    --------
    >>> from skltext import PosTagger
    >>> PosTagger().transform(["The old dog barks."])
    array(['DT JJ NN NNS .'], dtype=object)
    >>> PosTagger(output="pairs").transform(["She sings well :)"])
    array(['She_PRP sings_VBZ well_RB :)'], dtype=object)
    """

    def __init__(self, output: str = "tags", *, n_jobs: int | None = None) -> None:
        self.output = output
        self.n_jobs = n_jobs

    def _check_params(self) -> None:
        check_option("output", self.output, ("tags", "pairs"))

    def _transform_corpus(self, corpus: Corpus) -> Corpus:
        tagger = load_tagger()
        tags = tagger.tag(corpus.vocabulary, corpus.ids, corpus.offsets)
        if self.output == "tags":
            return Corpus(list(tagger.tags), tags.astype(np.int32), corpus.offsets)

        entries, tags, ids = label_pairs(corpus.ids, tags, len(corpus.vocabulary), len(tagger.tags))
        tokens = np.array(corpus.vocabulary, dtype=object)[entries]
        words = (corpus.kinds[entries] == kinds.WORD).nonzero()[0]
        pairs = tokens[words] + np.array([f"_{tag}" for tag in tagger.tags], object)[tags[words]]
        # A supplied token may read as several already. The tag must add none.
        n_pieces = _n_tokens(tokens[words]) if corpus.supplied else 1
        joined = _n_tokens(pairs) == n_pieces
        tokens[words[joined]] = pairs[joined]
        return Corpus(tokens.tolist(), ids, corpus.offsets)


def _n_tokens(strings: np.ndarray) -> np.ndarray:
    return np.diff(Corpus.from_strings(strings.tolist()).offsets)
