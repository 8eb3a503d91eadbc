"""Fold results on disk, through ``joblib.Memory``."""

import hashlib
from typing import Any

from skltext.ensemble._packing import Packed, pack, unpack


class NotStored(Exception):
    """The cache has no such entry."""


def _entry(key: str, value: Any) -> Any:
    # Cached by key alone: called with a value it stores that, called with None it looks it up.
    if value is None:
        raise NotStored(key)
    return value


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
