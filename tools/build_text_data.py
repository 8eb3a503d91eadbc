"""Build the tables in skltext/text/data from NLTK's data.

    python tools/build_text_data.py NLTK_DATA

NLTK_DATA is a folder that holds corpora/wordnet.zip (WordNet 3.0), corpora/stopwords.zip and
taggers/averaged_perceptron_tagger_eng/. The tables are described in skltext/text/data/README.md.
"""

import argparse
import json
from pathlib import Path
from zipfile import ZipFile

import lemma_table
import numpy as np

DATA = Path(__file__).resolve().parents[1] / "skltext" / "text" / "data"

PARTS_OF_SPEECH = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}
SENSE_KEY_TYPES = {"1": "n", "2": "v", "3": "a", "4": "r", "5": "a"}

# NLTK's other lists do not come from Snowball, and have no known licence.
SNOWBALL_LANGUAGES = [
    "danish", "dutch", "english", "finnish", "french", "german", "hungarian",
    "italian", "norwegian", "portuguese", "russian", "spanish", "swedish",
]  # fmt: skip


def pack(strings):
    """Strings as UTF-8 lines in one byte array, which loads without a pickle."""
    return np.frombuffer("\n".join(strings).encode(), dtype=np.uint8)


def tagger_tables(folder):
    """The perceptron's weights, and tables that give the row of weights for each feature."""
    weights, known, classes = (
        json.loads((folder / f"{folder.name}.{part}.json").read_bytes())
        for part in ("weights", "tagdict", "classes")
    )
    tags = sorted(classes)
    history = [*tags, "-START-", "-START2-"]
    row_of = {feature: row for row, feature in enumerate(weights, start=1)}  # Row 0 is all zero.
    used = set()

    def values(ending):
        parts = (feature.split(" ") for feature in weights)
        return sorted({p[-1] for p in parts if ending in p[:-1]})

    def rows(templates, keys):
        features = [[f"{template} {key}" for template in templates] for key in keys]
        used.update(*features)
        return np.array([[row_of.get(f, 0) for f in line] for line in features], dtype=np.int32)

    # The empty string has no weights, and stands for every string that the model has not seen.
    words, suffixes, initials = (["", *values(name)] for name in ("word", "suffix", "pref1"))
    word_templates = [f"i{offset} word" for offset in ("-2", "-1", "", "+1", "+2")]
    entries = [
        (row_of[feature], tags.index(tag), weight)
        for feature, by_tag in weights.items()
        for tag, weight in by_tag.items()
    ]
    row, column, weight = map(np.array, zip(*entries, strict=True))
    thousandths = np.rint(weight * 1000).astype(np.int32)
    tables = {
        "tags": pack(tags),
        "known_words": pack(known),
        "known_tags": np.array([tags.index(tag) for tag in known.values()], dtype=np.int8),
        "words": pack(words),
        "suffixes": pack(suffixes),
        "initials": pack(initials),
        "bias_row": np.int32(row_of["bias"]),
        "word_rows": rows(word_templates, words),
        "word_tag_rows": rows([f"i-1 tag+i word {tag}" for tag in history], words),
        "suffix_rows": rows(["i-1 suffix", "i suffix", "i+1 suffix"], suffixes),
        "initial_rows": rows(["i pref1"], initials)[:, 0],
        "tag_rows": rows(["i-1 tag", "i-2 tag"], history),
        "tag_pair_rows": rows([f"i tag+i-2 tag {tag}" for tag in history], history).T.copy(),
        "weight_counts": np.bincount(row).astype(np.uint8),
        "weight_tags": column.astype(np.uint8),
        "weight_thousandths": thousandths,
    }
    exact = np.array_equal(thousandths / 1000, weight)
    if set(weights) - used != {"bias"} or not exact or not "".join(weights).isascii():
        raise ValueError("The model has features or weights that these tables cannot hold.")
    return tables


def read_wordnet(archive):
    """Lemmas with their counts and irregular forms, both by part of speech, and the names.

    A lemma counts once for each sense in which it is written in lower case, and once more for each
    use of such a sense in WordNet's concordance.
    """

    def lines(name):
        text = archive.read(f"wordnet/{name}").decode()
        return [line.split() for line in text.splitlines() if not line.startswith(" ")]

    counts, irregular, names, individuals, lower_case = {}, {}, set(), set(), set()
    for pos, name in PARTS_OF_SPEECH.items():
        counts[pos] = {fields[0]: 0 for fields in lines(f"index.{name}")}
        irregular[pos] = {fields[0]: fields[1:] for fields in lines(f"{name}.exc")}
        for fields in lines(f"data.{name}"):  # Only these files keep capitals.
            for marked in fields[4 : 4 + 2 * int(fields[3], 16) : 2]:
                word = marked.partition("(")[0]
                if word == word.lower():
                    lower_case.add((word, pos, fields[0]))
                else:
                    names.add(word)
                    if "@i" in fields:
                        individuals.add(word)
    for key, synset, _, uses in lines("index.sense"):
        lemma, _, sense = key.partition("%")
        pos = SENSE_KEY_TYPES[sense[0]]
        if (lemma, pos, synset) in lower_case:
            counts[pos][lemma] += 1 + int(uses)
    return counts, irregular, names, individuals


def wordnet_tables(counts, irregular):
    tables = {}
    for pos in PARTS_OF_SPEECH:
        tables[f"{pos}_lemmas"] = pack(counts[pos])
        lines = (" ".join([form, *bases]) for form, bases in irregular[pos].items())
        tables[f"{pos}_irregular"] = pack(lines)
    return tables


def lemma_tables(forms, flags, lemmas):
    """A lemma is stored as its distance from the form. Few rows of distances are distinct."""
    row_of = {form: row for row, form in enumerate(forms)}
    as_written = np.iinfo(np.int32).min
    distinct = {}
    patterns = [
        distinct.setdefault(
            tuple(as_written if lemma is None else row_of[lemma] - row for lemma in choices),
            len(distinct),
        )
        for row, choices in enumerate(lemmas)
    ]
    return {
        "forms": pack(forms),
        "flags": flags,
        "patterns": np.array(patterns, dtype=np.uint16),
        "distances": np.array(list(distinct), dtype=np.int32),
    }


def stop_word_lists(archive):
    lists = {name: archive.read(f"stopwords/{name}").decode() for name in SNOWBALL_LANGUAGES}
    # NLTK's copy was read as Latin-1 instead of Latin-2. Hungarian has no õ.
    lists["hungarian"] = lists["hungarian"].replace("õ", "ő")
    return {name: " ".join(sorted(set(text.split()))) for name, text in lists.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("nltk_data", type=Path, help="NLTK's data folder")
    parser.add_argument("--output", type=Path, default=DATA, help="where to write the tables")
    arguments = parser.parse_args()
    source, output = arguments.nltk_data, arguments.output

    tagger = tagger_tables(source / "taggers" / "averaged_perceptron_tagger_eng")
    np.savez_compressed(output / "tagger.npz", **tagger)

    with ZipFile(source / "corpora" / "stopwords.zip") as archive:
        stop_words = stop_word_lists(archive)
    text = json.dumps(stop_words, ensure_ascii=False, indent=0)
    (output / "stop_words.json").write_bytes(f"{text}\n".encode())

    with ZipFile(source / "corpora" / "wordnet.zip") as archive:
        (output / "LICENSE-wordnet.txt").write_bytes(archive.read("wordnet/LICENSE"))
        counts, irregular, *names = read_wordnet(archive)
    np.savez_compressed(output / "wordnet.npz", **wordnet_tables(counts, irregular))
    table = lemma_table.build(counts, irregular, *names, stop_words["english"].split())
    np.savez_compressed(output / "lemmas.npz", **lemma_tables(*table))


if __name__ == "__main__":
    main()
