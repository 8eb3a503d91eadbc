"""WordVectors and MeanEmbedding against gensim."""

import gzip
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import numpy as np
import pandas as pd
from gensim.models import KeyedVectors, Word2Vec

from asv_bench.benchmarks.embedding import write_vectors
from asv_bench.compare.harness import Row, data_path, race, seconds
from skltext import MeanEmbedding, TweetTokenizer, WordVectors

LOADER = "gensim `load_word2vec_format`"
VECTORS = "vectors/googlenews_20k.bin"


def texts(name):
    return pd.read_csv(data_path(f"text/{name}.csv.gz"))["text"].fillna("").tolist()


def tokens(name):
    return list(TweetTokenizer(output="tokens").transform(texts(name)))


def compare_load():
    binary = data_path(VECTORS)
    with TemporaryDirectory() as folder:
        text, glove, packed = (Path(folder, name) for name in ("a.txt", "b.txt", "b.txt.gz"))
        KeyedVectors.load_word2vec_format(binary, binary=True).save_word2vec_format(text)
        write_vectors(glove, 50_000, 50)
        packed.write_bytes(gzip.compress(glove.read_bytes(), 1))
        WordVectors.load(text, limit=1, cache=False)
        for name, path, no_header in [
            ("word2vec text, 20,000 × 300", text, False),
            ("GloVe text, 50,000 × 50", glove, True),
            ("the same as .gz", packed, True),
        ]:
            first = race(
                f"First load of {name}",
                LOADER,
                lambda p=path: WordVectors.load(p, cache=mkdtemp(dir=folder)),
                lambda p=path, n=no_header: KeyedVectors.load_word2vec_format(p, no_header=n),
                repeat=2,
            )
            yield first
            if path == text:
                WordVectors.load(text, cache=folder)
                later = seconds(lambda: WordVectors.load(text, cache=folder)["dog"])
                yield Row(f"Later load of {name}", LOADER, later, first.theirs)
    yield race(
        "Load of word2vec binary, 20,000 × 300",
        LOADER,
        lambda: WordVectors.load(binary),
        lambda: KeyedVectors.load_word2vec_format(binary, binary=True),
        repeat=5,
    )


def compare_transform():
    keyed = KeyedVectors.load_word2vec_format(data_path(VECTORS), binary=True)
    spooky = tokens("spooky")
    model = MeanEmbedding(keyed).fit(spooky)

    def gensim(documents):
        return np.array([keyed.get_mean_vector(doc, pre_normalize=False) for doc in documents])

    def row(job, batches, repeat=3):
        return race(
            f"MeanEmbedding, {job}",
            "gensim `get_mean_vector`",
            lambda: [model.transform(batch) for batch in batches],
            lambda: [gensim(batch) for batch in batches],
            repeat=repeat,
            calls=len(batches),
        )

    lowered = [[token.lower() for token in doc] for doc in spooky]  # gensim tries one case only.
    np.testing.assert_allclose(model.transform(lowered), gensim(lowered), atol=1e-5)
    yield row("19,579 token lists of Spooky", [spooky])
    yield row("45,000 tokenized tweets", [[doc for doc in tokens("tweeteval_emoji") if doc]])
    yield row("2,000 tokenized reviews", [tokens("movie_reviews")])
    yield row("100 token lists", [spooky[i : i + 100] for i in range(0, 5000, 100)])
    yield row("one token list", [[doc] for doc in spooky[:3000]])


def compare_train():
    documents = tokens("spooky")[:5000]

    def gensim():
        vectors = Word2Vec(documents, min_count=1, sg=1, workers=1).wv
        return [vectors.get_mean_vector(doc, pre_normalize=False) for doc in documents]

    yield race(
        "MeanEmbedding, training word2vec on 5,000 token lists",
        "gensim `Word2Vec`, which it calls",
        lambda: MeanEmbedding(random_state=0).fit_transform(documents),
        gensim,
        repeat=2,
    )


def compare_memory():
    """Set SKLTEXT_FULL_SIZE=1 for all of glove.840B's rows, which needs 9 GB of disk."""
    n_words = 2_196_017 if os.environ.get("SKLTEXT_FULL_SIZE") else 500_000
    # ru_maxrss would count the memory of the parent at the fork.
    code = (
        "import sys; from skltext import WordVectors; "
        "WordVectors.load(sys.argv[1], cache=sys.argv[2], verbose=False); "
        "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    if sys.platform == "linux":
        with TemporaryDirectory() as folder:
            write_vectors(Path(folder, "glove.txt"), n_words)
            command = [sys.executable, "-c", code, Path(folder, "glove.txt"), folder]
            peak = int(subprocess.check_output(command)) * 1024 / 1e6
        job = f"Peak memory of the first load, {n_words:,} × 300"
        yield Row(job, "the float32 matrix", peak, n_words * 1200 / 1e6, "MB")
