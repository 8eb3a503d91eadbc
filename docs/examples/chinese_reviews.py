"""Classify Chinese reviews by character and by word. Words need the "chinese" extra.

python chinese_reviews.py                           # generated take-away reviews
python chinese_reviews.py reviews.csv text label    # your own file; needs pandas
"""

import argparse
import random

from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline

from skltext import TokenVectorizer, TweetTokenizer

SUBJECTS = ["味道", "米饭", "包装", "服务", "这家店", "牛肉面", "送餐速度"]
OPINIONS = [
    ["不好", "太差了", "很一般", "不满意", "让人失望", "不值得推荐"],
    ["很好", "不错", "非常棒", "很满意", "没让人失望", "值得推荐"],
]


def generate_reviews(n_reviews=1500):
    """Reviews of three remarks each, most of which agree with the label."""
    rng = random.Random(0)
    labels = [rng.randrange(2) for _ in range(n_reviews)]

    def remark(label):
        return rng.choice(SUBJECTS) + rng.choice(OPINIONS[label ^ (rng.random() < 0.2)])

    return ["，".join(remark(label) for _ in range(3)) + "。" for label in labels], labels


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("csv", nargs="?", help="a CSV file with a header, in UTF-8")
    parser.add_argument("text", nargs="?", default="text", help="the column of reviews")
    parser.add_argument("label", nargs="?", default="label", help="the column of classes")
    args = parser.parse_args()
    if args.csv:
        import pandas as pd

        table = pd.read_csv(args.csv, usecols=[args.text, args.label]).dropna(subset=args.label)
        texts, labels = table[args.text].tolist(), table[args.label]
    else:
        texts, labels = generate_reviews()

    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    for unit, longest in [("char", 1), ("char", 3), ("word", 1), ("word", 2)]:
        # TweetTokenizer does the cutting: alone, TokenVectorizer keeps a run of characters whole.
        model = make_pipeline(
            TweetTokenizer(chinese=unit),
            TokenVectorizer(ngram_range=(1, longest), sublinear_tf=True),
            LogisticRegression(C=10, max_iter=1000),
        )
        try:
            example = model[0].transform(texts[:1])[0]
        except ImportError as error:
            print(error)
            break
        accuracy = cross_val_score(model, texts, labels, cv=folds).mean()
        print(f"By {unit}, n-grams up to {longest}: accuracy {accuracy:.3f}    {example[:40]}")


if __name__ == "__main__":
    main()
