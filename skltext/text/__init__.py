"""Text steps: the input rule, the grammar, and one module for each transformer."""

from skltext.text._tokenizer import TweetTokenizer

__all__ = [
    "TweetTokenizer",
]
