"""The rules of Lemmatizer(strategy="best"), applied ahead of time to every form WordNet implies.

Each lemma is inflected by the rules of English spelling, so that "hoping" can only come from
"hope". A form with several readings gets, for each tag, the lemma with the most weight: how common
the lemma is, times the share of its uses that have this inflection, times its fit to the tag.
"""

import re
from collections import Counter, defaultdict

import numpy as np

from skltext.text import _lemma_codes as codes

# WordNet has no pronouns, articles or clitics. These follow Universal Dependencies.
CLOSED_CLASS = {
    "i": "I", "me": "I", "him": "he", "us": "we", "them": "they", "u": "you",
    "an": "a", "these": "this", "those": "that",
    "am": "be", "is": "be", "are": "be", "was": "be", "were": "be", "been": "be",
    "has": "have", "had": "have", "having": "have", "does": "do", "did": "do", "doing": "do",
    "n't": "not", "'m": "be", "'re": "be", "'ve": "have", "'ll": "will", "'d": "would",
}  # fmt: skip
# Beside the stop words: what looks inflected and is not, or is missing from WordNet.
INVARIABLE = {
    "would", "could", "should", "shall", "might", "cannot", "less", "least", "yes", "else", "thus",
    "per", "via", "upon", "onto", "toward", "towards", "unless", "since", "although", "though",
    "whether", "without", "within", "among", "amongst", "beside", "whose", "whoever", "whichever",
    "whenever", "wherever", "whereas", "anyone", "anybody", "anything", "everyone", "everybody",
    "everything", "someone", "something", "oh", "hey", "oops", "whoops", "etc",
}  # fmt: skip
# Stop words that are also names or ordinary nouns.
OPEN_CLASS = {"will", "don", "ma", "won", "haven", "shan", "being", "further"}

POS_OF_READING = {
    codes.NOUN: "n", codes.PLURAL: "n",
    codes.ADJECTIVE: "a", codes.COMPARED_ADJECTIVE: "a",
    codes.ADVERB: "r", codes.COMPARED_ADVERB: "r",
    codes.VERB: "v", codes.THIRD_PERSON: "v", codes.PAST: "v", codes.GERUND: "v",
}  # fmt: skip
SHARE_OF_USES = {
    codes.NOUN: 0.7, codes.PLURAL: 0.3,
    codes.ADJECTIVE: 1.0, codes.COMPARED_ADJECTIVE: 0.05,
    codes.ADVERB: 1.0, codes.COMPARED_ADVERB: 0.05,
    codes.VERB: 0.4, codes.THIRD_PERSON: 0.1, codes.PAST: 0.35, codes.GERUND: 0.2,
}  # fmt: skip
BASE_READING = {"n": codes.NOUN, "v": codes.VERB, "a": codes.ADJECTIVE, "r": codes.ADVERB}
# The tagger often takes an adjective ("amazing", "interested") for the verb that it comes from,
# and a noun that has no singular ("physics") for a plural. Keys are a column and a reading.
CONFUSIONS = {
    (codes.PARTICIPLE, codes.PAST): 100, (codes.PARTICIPLE, codes.ADJECTIVE): 40,
    (codes.PAST, codes.ADJECTIVE): 5, (codes.GERUND, codes.ADJECTIVE): 40,
    (codes.GERUND, codes.NOUN): 5, (codes.NOUN, codes.ADJECTIVE): 10,
    (codes.UNSURE, codes.ADJECTIVE): 3, (codes.PLURAL, codes.NOUN): 25,
}  # fmt: skip
DAMPING = 0.8  # The concordance is small and old, so its counts are trusted only so far.
FREQUENT = 2.0  # The weight of a word that the concordance has several times.

_TOKEN = re.compile(r"[a-z0-9]+([-'][a-z0-9]+)*")
_CONSONANT_Y = re.compile(r"[^aeiou]y$")
_SHORT_END = re.compile(r"(^|[^aeiou]|qu)[aeiou][^aeiouwxy]$")


def with_s(lemma):
    if _CONSONANT_Y.search(lemma):
        return [lemma[:-1] + "ies", lemma + "s"]
    if lemma.endswith(("ch", "o")):  # stomachs and churches, pianos and heroes
        return [lemma + "es", lemma + "s"]
    return [lemma + ("es" if lemma.endswith(("s", "x", "z", "sh")) else "s")]


def with_ending(lemma, ending):
    """The spellings of ``lemma`` with "ed", "ing", "er" or "est"."""
    if lemma.endswith("e"):
        keeps_e = ending == "ing" and (lemma.endswith(("ee", "oe", "ye", "ge")) or lemma == "be")
        return [lemma[:-1] + ending] * (lemma != "be") + [lemma + ending] * keeps_e
    if _CONSONANT_Y.search(lemma) and ending != "ing":
        return [lemma[:-1] + "i" + ending]
    if _SHORT_END.search(lemma):  # One syllable always doubles. In more, the stress decides.
        syllables = len(re.findall("[aeiouy]+", lemma))
        return [lemma + lemma[-1] + ending] + [lemma + ending] * (syllables > 1)
    return [lemma + ending]


def regular_forms(lemma, pos):
    """Each regular inflection of ``lemma``, with its reading."""
    if not lemma[-1].isalpha() or len(lemma) < 2:
        return
    if pos in "nv":
        reading = codes.PLURAL if pos == "n" else codes.THIRD_PERSON
        yield from ((form, reading) for form in with_s(lemma))
    if pos == "n" and lemma.endswith("man") and len(lemma) > 4:
        yield lemma[:-2] + "en", codes.PLURAL
    if pos == "v":
        yield from ((form, codes.PAST) for form in with_ending(lemma, "ed") if lemma != "be")
        yield from ((form, codes.GERUND) for form in with_ending(lemma, "ing"))
    if pos in "ar" and lemma.isalpha() and len(re.findall("[aeiouy]+(?!$)", lemma)) <= 2:
        for ending in ("er", "est"):
            yield from ((form, irregular_reading(form, pos)) for form in with_ending(lemma, ending))


def irregular_reading(form, pos):
    if pos != "v":
        return {"n": codes.PLURAL, "a": codes.COMPARED_ADJECTIVE, "r": codes.COMPARED_ADVERB}[pos]
    if form.endswith("ing"):
        return codes.GERUND
    return codes.THIRD_PERSON if form.endswith("s") else codes.PAST


def all_readings(counts, irregular, function_words):
    """For each form, the weight of each (lemma, reading). A mere name weighs next to nothing."""
    readings = defaultdict(dict)
    for pos, lemmas in counts.items():
        inflected = {
            (form, lemma, irregular_reading(form, pos))
            for form, bases in irregular[pos].items()
            for lemma in bases
            if lemma in lemmas and form not in bases
        }
        for lemma in filter(_TOKEN.fullmatch, lemmas):
            inflected.add((lemma, lemma, BASE_READING[pos]))
            if lemma in function_words and pos != "v":  # "inner" is not more "in".
                continue
            for form, reading in regular_forms(lemma, pos):
                # "seed" is a verb of its own, and WordNet lists look-alikes such as "modest".
                if not (pos == "v" and form in lemmas) and form not in irregular[pos].get(form, ()):
                    inflected.add((form, lemma, reading))
        for form, lemma, reading in sorted(inflected):
            if _TOKEN.fullmatch(form) and _TOKEN.fullmatch(lemma):
                commonness = lemmas[lemma] ** DAMPING or 0.01
                readings[form][lemma, reading] = SHARE_OF_USES[reading] * commonness

    # WordNet lists "greater" and "best" as lemmas. Their uses are uses of "great" and "good".
    for form, found in readings.items():
        for pos, compared in (("a", codes.COMPARED_ADJECTIVE), ("r", codes.COMPARED_ADVERB)):
            bases = [lemma for lemma, reading in found if reading == compared]
            base = max(bases, key=counts[pos].get, default=None)
            if base and counts[pos][base] >= 10 and base not in function_words:
                found[base, compared] += found.pop((form, BASE_READING[pos]), 0)
    return readings


def fit(reading, column):
    """How much likelier the tagger is to give ``column`` to this reading than to a random one."""
    pos = POS_OF_READING[reading]
    if column in codes.COLUMN_OF_POS.values():
        return 1e9 if codes.COLUMN_OF_POS[pos] == column else 1
    if (column, reading) in CONFUSIONS:
        return CONFUSIONS[column, reading]
    if column == reading:
        return 100
    return 5 if POS_OF_READING.get(column) == pos else 1


def choose(form, found, column):
    weights = Counter()
    for (lemma, reading), weight in found.items():
        weights[lemma] += weight * fit(reading, column)
    if column in codes.COLUMN_OF_POS.values() and max(weights.values()) < 1e3:
        return form  # It has no reading as the part of speech that the user chose.
    return weights.most_common(1)[0][0]


def flags_of(form, found, names, openers):
    common = {key: weight for key, weight in found.items() if weight > 0.01}
    total = sum(common.values())
    as_noun = sum(w for (_, reading), w in common.items() if POS_OF_READING[reading] == "n")
    tests = {
        codes.IS_COMMON: total > 0,
        codes.IS_FREQUENT: total >= FREQUENT,
        codes.IS_INFLECTED: common and choose(form, common, codes.UNSURE) != form,
        codes.IS_MOSTLY_NOUN: as_noun > total / 2,
        codes.IS_NAME: form.capitalize() in names,
        codes.IS_ACRONYM: form.upper() in names or (len(form) <= 3 and total < FREQUENT),
        codes.IS_NAME_OPENER: form.capitalize() in openers,
    }
    return sum(flag for flag, holds in tests.items() if holds)


def build(counts, irregular, names, individuals, stop_words):
    """The sorted forms, their flags, and each form's lemma in each column (None: as written).

    ``counts[pos][lemma]`` is 0 for a mere name. ``individuals`` are the names of one person or
    place ("Paris"), as opposed to a kind ("Parisian").
    """
    function_words = {word for word in stop_words if "'" not in word} - OPEN_CLASS
    function_words |= {*CLOSED_CLASS, *INVARIABLE}
    openers = {name.partition("_")[0] for name in names if "_" in name}
    readings = all_readings(counts, irregular, function_words)
    rows = {}
    for form in {*readings, *function_words}:
        found = readings.get(form, {})
        flags = flags_of(form, found, names, openers)
        candidates = {lemma for lemma, _ in found}
        # "williams" is a name of its own, and "vegas" and "nhs" are no plurals of names.
        is_single = len(form) <= 3 or any(lemma.capitalize() in individuals for lemma in candidates)
        if form in function_words:
            flags = flags & codes.IS_ACRONYM | codes.IS_COMMON | codes.IS_FUNCTION_WORD
            lemmas = [CLOSED_CLASS.get(form, form)] * codes.NAME
        elif not flags & codes.IS_COMMON and (form in candidates or is_single):
            lemmas = [form] * codes.NAME
        elif len(candidates) == 1:
            fixed = [choose(form, found, column) for column in codes.COLUMN_OF_POS.values()]
            lemmas = [*candidates] * codes.ANY_NOUN + fixed
        else:
            lemmas = [choose(form, found, column) for column in range(codes.NAME)]
        # A name is kept as written, unless it is the plural of a kind: "Americans", "Sundays".
        singular = lemmas[codes.PLURAL].capitalize()
        is_kind = singular in names and singular not in individuals and form not in candidates
        is_kind = is_kind and len(form) > 4 and not flags & codes.IS_FREQUENT
        rows[form] = flags, [*lemmas, singular if is_kind else None]

    # A lemma with a capital is listed so that the table can point to it. No look-up finds it.
    for lemma in {lemma for _, lemmas in rows.values() for lemma in lemmas} - {None, *rows}:
        rows[lemma] = 0, [None] * codes.N_COLUMNS
    forms = sorted(rows, key=lambda form: (form.lower(), form))
    return forms, np.array([rows[f][0] for f in forms], dtype=np.uint8), [rows[f][1] for f in forms]
