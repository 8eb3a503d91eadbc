"""StackingEnsembler on the bundled sentences and on generated numbers."""

import tempfile

from sklearn.datasets import make_regression
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from skltext import StackingEnsembler, TokenVectorizer
from skltext.datasets import load_sentence_polarity


def text_stack(**options):
    words = TokenVectorizer(ngram_range=(1, 2))
    models = {"nb": MultinomialNB(), "svm": LinearSVC()}
    return StackingEnsembler([(n, make_pipeline(words, m)) for n, m in models.items()], **options)


class TextStack:
    params = (["fold_average", "refit"],)
    param_names = ("test_predictions",)

    def setup(self, test_predictions):
        self.texts, self.labels = load_sentence_polarity(return_X_y=True)
        self.stack = text_stack(test_predictions=test_predictions).fit(self.texts, self.labels)

    def time_fit(self, test_predictions):
        self.stack.fit(self.texts, self.labels)

    def peakmem_fit(self, test_predictions):
        self.stack.fit(self.texts, self.labels)

    def time_predict(self, test_predictions):
        self.stack.predict_proba(self.texts)

    def peakmem_predict(self, test_predictions):
        self.stack.predict_proba(self.texts)

    def time_predict_one(self, test_predictions):
        self.stack.predict_proba(self.texts[:1])


class CachedTextStack:
    def setup(self):
        self.folder = tempfile.TemporaryDirectory()
        self.texts, self.labels = load_sentence_polarity(return_X_y=True)
        self.stack = text_stack(memory=self.folder.name).fit(self.texts, self.labels)

    def teardown(self):
        self.folder.cleanup()

    def time_fit_again(self):
        self.stack.fit(self.texts, self.labels)


class TwoLevels:
    """The models are cheap, so this shows the stack's own cost and how it grows."""

    params = ([10_000, 100_000],)
    param_names = ("rows",)

    def setup(self, rows):
        self.X, self.y = make_regression(rows, 20, noise=10, random_state=0)
        first = [(f"ridge{a}", make_pipeline(StandardScaler(), Ridge(a))) for a in (1, 10, 100)]
        self.stack = StackingEnsembler([first, [("second", Ridge())]], passthrough=[0, 1])

    def time_fit(self, rows):
        self.stack.fit(self.X, self.y)

    def peakmem_fit(self, rows):
        self.stack.fit(self.X, self.y)
