"""The kinds of token.

A supplied token that the grammar would cut in pieces, such as ``"'s"`` or ``"U.S."``, takes the
highest kind among its pieces.
"""

PUNCTUATION, EMOJI, NUMBER, WORD, EMOTICON, TAG, HASHTAG, MENTION, EMAIL, URL = range(10)
