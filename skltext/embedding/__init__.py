"""Word vectors, and documents as the mean of them."""

from skltext.embedding._mean import MeanEmbedding
from skltext.embedding._word_vectors import WordVectors

__all__ = ["MeanEmbedding", "WordVectors"]
