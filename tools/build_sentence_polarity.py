"""Build the bundled corpus from NLTK's copy: python tools/build_sentence_polarity.py NLTK_DATA"""

import gzip
import random
import sys
import zipfile
from pathlib import Path

TARGET = Path(__file__).parents[1] / "skltext/datasets/data/sentence_polarity.tsv.gz"


def main(nltk_data):
    rows = []
    with zipfile.ZipFile(Path(nltk_data) / "corpora/sentence_polarity.zip") as archive:
        for label, name in enumerate(["neg", "pos"]):
            for line in archive.read(f"sentence_polarity/rt-polarity.{name}").splitlines():
                rows.append(b"%d\t%s\n" % (label, line.strip()))
    random.Random(0).shuffle(rows)
    TARGET.write_bytes(gzip.compress(b"".join(rows), mtime=0))


if __name__ == "__main__":
    main(sys.argv[1])
