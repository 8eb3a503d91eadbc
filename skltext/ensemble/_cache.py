"""Fold results on disk, through ``joblib.Memory``."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from skltext.ensemble._fingerprint import file_state, fingerprint
from skltext.ensemble._packing import Packed, pack, unpack
from skltext.ensemble._plan import Model, Step


class NotStored(Exception):
    """The cache has no such entry."""


def _entry(key: str, value: Any) -> Any:
    # Cached by key alone: called with a value it stores that, called with None it looks it up.
    if value is None:
        raise NotStored(key)
    return value


def _writes_key(step: Step, path: str) -> str:
    return fingerprint(("writes", step.key, path))


class Cache:
    """One task's view of the cache.

    A fitted step is stored under a digest of its content, and results list the digests of their
    steps. So a shared step is stored and loaded once, and a model never meets a step other than
    the one that it was trained behind.
    """

    def __init__(self, memory: Any, known: dict[str, Any]) -> None:
        self._entry = memory.cache(_entry, ignore=["value"])
        # Word vectors that no parameter holds are stored once, and mapped instead of read.
        self._attachment = memory.cache(_entry, ignore=["value"], mmap_mode="r")
        self._known = known
        self._steps: dict[str, Any] = {}

    def get(self, key: str) -> Any:
        return self._entry(key, None)

    def put(self, key: str, value: Any) -> None:
        self._entry(key, value)

    def step_key(self, data_key: str, step: Step) -> str:
        """The name of a step's fit on the data that ``data_key`` names."""
        files = {path: state for path, state in step.files.items() if state is not None}
        for path in list(files):
            with suppress(NotStored):
                self.get(_writes_key(step, path))
                del files[path]
        return fingerprint((data_key, step.key, files))

    def result_key(self, data_key: str, model: Model) -> str:
        """The name of a model's result on the data and fold that ``data_key`` names."""
        keys = [self.step_key(data_key, step) for step in model.steps]
        return fingerprint((keys, model.output, model.stopping))

    @contextmanager
    def watch(self, step: Step) -> Iterator[None]:
        """Note the files that a step changes as it runs, such as its log: they are not its input.

        A file that it only creates may be read by a later fit, and skltext's own steps write none.
        """
        is_ours = type(step.estimator).__module__.startswith("skltext.")
        before = {} if is_ours else {path: file_state(path) for path in step.files}
        yield
        for path, state in before.items():
            if state is not None and file_state(path) != state:
                self.put(_writes_key(step, path), True)

    def get_step(self, digest: str) -> Any:
        if digest not in self._steps:
            data, tokens = self.get(digest)
            missing = [token for token in tokens if token not in self._known]
            attachments = {token: self._attachment(token, None) for token in missing}
            try:
                self._steps[digest] = unpack(Packed(data, attachments), self._known)
            except (KeyError, AttributeError, ImportError) as error:  # It refers to code now gone.
                raise NotStored(digest) from error
        return self._steps[digest]

    def put_step(self, step: Any) -> str:
        for digest, stored in self._steps.items():
            if stored is step:
                return digest
        packed = pack(step, self._known)
        for token, attachment in packed.attachments.items():
            self._attachment(token, attachment)
        digest = hashlib.sha256(packed.data).hexdigest()
        self.put(digest, (packed.data, list(packed.attachments)))
        self._steps[digest] = step
        return digest
