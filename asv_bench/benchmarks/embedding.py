"""WordVectors and MeanEmbedding, on generated vectors and text."""

from pathlib import Path

import numpy as np

from skltext import MeanEmbedding, WordVectors


def write_vectors(path, n_words, size=300, *, binary=False):
    """Write vectors in GloVe's style, five significant digits, or in word2vec's binary format."""
    pool = np.random.default_rng(0).normal(scale=0.4, size=(min(n_words, 1000), size)).astype("f4")
    rows = [row.tobytes() if binary else " ".join(f"{x:.5g}" for x in row).encode() for row in pool]
    with open(path, "wb") as file:
        if binary:
            file.write(b"%d %d\n" % (n_words, size))
        file.writelines(b"w%d %s\n" % (i, rows[i % len(rows)]) for i in range(n_words))


def make_documents(n_documents, n_words):
    ids = np.random.default_rng(0).zipf(1.2, (n_documents, 20)) % n_words
    return np.array([f"w{i}" for i in range(n_words)], dtype=object)[ids].tolist()


class Load:
    def setup_cache(self):
        write_vectors("vectors.txt", 50_000)
        write_vectors("vectors.bin", 50_000, binary=True)
        WordVectors.load("vectors.txt", cache="cache")
        return str(Path.cwd())

    def setup(self, folder):
        WordVectors.load(Path(folder, "vectors.txt"), limit=1, cache=False)

    def time_text(self, folder):
        WordVectors.load(Path(folder, "vectors.txt"), cache=False)

    def time_cached(self, folder):
        WordVectors.load(Path(folder, "vectors.txt"), cache=Path(folder, "cache"))["w1"]

    def time_binary(self, folder):
        WordVectors.load(Path(folder, "vectors.bin"))

    def peakmem_text(self, folder):
        self.time_text(folder)

    def peakmem_cached(self, folder):
        self.time_cached(folder)

    def peakmem_binary(self, folder):
        self.time_binary(folder)


class Mean:
    params = (["uniform", "tfidf", "sif"], ["token lists", "strings"])
    param_names = ("weighting", "documents")

    def setup(self, weighting, documents):
        matrix = np.random.default_rng(0).normal(size=(20_000, 300)).astype("f4")
        vectors = WordVectors({f"w{i}": row for i, row in enumerate(matrix)})
        self.X = make_documents(50_000, 25_000)
        if documents == "strings":
            self.X = list(map(" ".join, self.X))
        self.model = MeanEmbedding(vectors, weighting=weighting).fit(self.X)
        self.model.transform(self.X[:1])

    def time_fit(self, *_):
        self.model.fit(self.X)

    def time_transform(self, *_):
        self.model.transform(self.X)

    def time_transform_one(self, *_):
        self.model.transform(self.X[:1])

    def peakmem_fit(self, *_):
        self.time_fit()

    def peakmem_transform(self, *_):
        self.time_transform()


class Train:
    def setup(self):
        self.X = make_documents(5_000, 5_000)
        MeanEmbedding().fit(self.X[:1])

    def time_fit(self):
        MeanEmbedding(random_state=0).fit(self.X)

    def peakmem_fit(self):
        self.time_fit()
