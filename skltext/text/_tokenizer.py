"""TweetTokenizer."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from skltext._utils.extras import import_extra
from skltext._utils.params import check_flags, check_option
from skltext.text import _kinds as kinds
from skltext.text._base import TokenTransformer
from skltext.text._corpus import Corpus
from skltext.text._input import Documents

# The parameter that governs each kind, and the kind's mask.
_MASKS = {
    "urls": (kinds.URL, "<url>"),
    "emails": (kinds.EMAIL, "<email>"),
    "mentions": (kinds.MENTION, "<user>"),
    "hashtags": (kinds.HASHTAG, "<hashtag>"),
    "numbers": (kinds.NUMBER, "<number>"),
    "html": (kinds.TAG, "<html>"),
    "emoticons": (kinds.EMOTICON, "<emoticon>"),
    "emoji": (kinds.EMOJI, "<emoji>"),
    "punctuation": (kinds.PUNCTUATION, "<punctuation>"),
}
_LONG_RUN = re.compile(r"(\D)\1{3,}")
_LONG_HEART = re.compile(r"(.)\1{3,}")


class TweetTokenizer(TokenTransformer):
    """Cut short, messy text into words, links, mentions, hashtags, emoticons and emoji.

    Nothing is learned, so ``transform`` works without ``fit``.

    Parameters
    ----------
    lowercase : bool, default=False
        Lower-case everything but URLs and emoticons.
    reduce_len : bool, default=False
        Shorten runs to three: of a letter ("sooooo" becomes "sooo"), and of a punctuation mark
        or an emoji. Numbers, URLs, addresses, mentions and hashtags are never changed.
    urls : {"keep", "mask", "drop"}, default="keep"
        What to do with URLs. The mask is ``<url>``.
    mentions : {"keep", "mask", "drop"}, default="keep"
        What to do with mentions. The mask is ``<user>``.
    hashtags : {"keep", "mask", "drop", "split"}, default="keep"
        What to do with hashtags. The mask is ``<hashtag>``. "split" cuts them into words at
        underscores, digits and changes of case.
    numbers : {"keep", "mask", "drop"}, default="keep"
        What to do with numbers, times and dates. The mask is ``<number>``.
    html : {"keep", "mask", "drop"}, default="keep"
        What to do with HTML tags. A kept tag loses its attributes. The mask is ``<html>``.
    emails : {"keep", "mask", "drop"}, default="keep"
        What to do with e-mail addresses. The mask is ``<email>``.
    emoticons : {"keep", "mask", "drop"}, default="keep"
        What to do with emoticons. The mask is ``<emoticon>``.
    emoji : {"keep", "mask", "drop"}, default="keep"
        What to do with emoji. The mask is ``<emoji>``.
    punctuation : {"keep", "mask", "drop"}, default="keep"
        What to do with punctuation and other symbols. The mask is ``<punctuation>``.
    chinese : {"char", "word"}, default="char"
        Cut Chinese into characters, or into words, which needs the ``chinese`` extra.
    output : {"text", "tokens"}, default="text"
        For a string, return its tokens joined by spaces, or a list of them. A token list always
        gives a token list.

    Examples
    --------
    >>> from skltext import TweetTokenizer
    >>> TweetTokenizer(urls="mask").transform(["LOVE it!! :D http://t.co/AbC9"])
    array(['LOVE it ! ! :D <url>'], dtype=object)
    >>> TweetTokenizer(hashtags="split", output="tokens").transform(["#BestDay ever"])[0]
    ['Best', 'Day', 'ever']
    """

    def __init__(
        self,
        *,
        lowercase: bool = False,
        reduce_len: bool = False,
        urls: str = "keep",
        mentions: str = "keep",
        hashtags: str = "keep",
        numbers: str = "keep",
        html: str = "keep",
        emails: str = "keep",
        emoticons: str = "keep",
        emoji: str = "keep",
        punctuation: str = "keep",
        chinese: str = "char",
        output: str = "text",
    ) -> None:
        self.lowercase = lowercase
        self.reduce_len = reduce_len
        self.urls = urls
        self.mentions = mentions
        self.hashtags = hashtags
        self.numbers = numbers
        self.html = html
        self.emails = emails
        self.emoticons = emoticons
        self.emoji = emoji
        self.punctuation = punctuation
        self.chinese = chinese
        self.output = output

    def _check_params(self) -> None:
        check_flags(self, "lowercase", "reduce_len")
        for name in _MASKS:
            if getattr(self, name) != "keep":
                extra = ["split"] if name == "hashtags" else []
                check_option(name, getattr(self, name), ["keep", "mask", "drop", *extra])
        check_option("chinese", self.chinese, ("char", "word"))
        check_option("output", self.output, ("text", "tokens"))
        if self.chinese == "word":
            _segmenter()

    def _returns_lists(self, documents: Documents) -> bool | np.ndarray:
        return self.output == "tokens" or documents.is_list

    def _transform_corpus(self, corpus: Corpus) -> Corpus:
        corpus = corpus.by_grammar()
        if self.hashtags == "split":
            corpus = corpus.rewrite((corpus.kinds == kinds.HASHTAG).nonzero()[0], _split_hashtag)
        if self.lowercase or self.reduce_len:
            corpus = self._respell(corpus)
        corpus = corpus.cut_chinese(_segmenter() if self.chinese == "word" else iter)
        if self.reduce_len:
            corpus = _limit_repeats(corpus)
        return self._mask_and_drop(corpus)

    def _respell(self, corpus: Corpus) -> Corpus:
        tokens = corpus.lower_vocabulary() if self.lowercase else list(corpus.vocabulary)
        if self.reduce_len:
            stretchable = np.isin(corpus.kinds, (kinds.WORD, kinds.PUNCTUATION, kinds.EMOTICON))
            for index in stretchable.nonzero()[0].tolist():
                token = tokens[index]
                if len(token) > 3:
                    run = _LONG_HEART if token[0] == "<" else _LONG_RUN
                    tokens[index] = run.sub(_first_three, token)
        # Lower-casing can leave a letter and a mark that have a composed form.
        return corpus.expand(Corpus.from_strings(tokens))

    def _mask_and_drop(self, corpus: Corpus) -> Corpus:
        names = [name for name in _MASKS if getattr(self, name) in ("mask", "drop")]
        if not names:
            return corpus
        masks = [[_MASKS[name][1]] if getattr(self, name) == "mask" else [] for name in names]
        choices = np.full(len(corpus.kinds), -1, dtype=np.int32)
        for choice, name in enumerate(names):
            choices[corpus.kinds == _MASKS[name][0]] = choice
        entries = (choices >= 0).nonzero()[0]
        chosen = Corpus([], choices[entries], np.arange(len(entries) + 1))
        return corpus.substitute(entries, chosen.expand(Corpus.from_lists(masks)))


def _segmenter() -> Callable[[str], list[str]]:
    return import_extra("rjieba", extra="chinese", needed_by='chinese="word"').cut


def _first_three(run: re.Match) -> str:
    return run[0][:3]


@cache
def _hashtag_boundary() -> Any:
    import regex

    return regex.compile(
        r"[#_]+"
        r"|(?<=\p{Ll}\p{M}?)(?=\p{Lu})"  # Throwback|Thursday
        r"|(?<=\p{Lu})(?=\p{Lu}\p{Ll}(?<!s(?!\p{Ll})))"  # NYC|Marathon, but DVDs
        r"|(?<=[\p{L}\p{M}])(?=\d)|(?<=\d)(?=\p{L})(?!(?:st|nd|rd|th|s)(?!\p{Ll}))"  # Top|10, 4th
    )


def _split_hashtag(hashtag: str) -> str:
    return _hashtag_boundary().sub(" ", hashtag)


def _limit_repeats(corpus: Corpus) -> Corpus:
    """Drop a punctuation mark or an emoji that follows three of itself."""
    ids = corpus.ids
    symbol = (corpus.kinds == kinds.PUNCTUATION) | (corpus.kinds == kinds.EMOJI)
    repeats = np.zeros(len(ids) + 1, dtype=bool)
    repeats[1:-1] = (ids[1:] == ids[:-1]) & symbol[ids[1:]]
    repeats[corpus.offsets] = False
    kept = np.ones(len(ids), dtype=bool)
    kept[2:] = ~(repeats[2:-1] & repeats[1:-2] & repeats[:-3])
    return corpus.keep_positions(kept)
