"""Pickling fitted models without the word vectors and local code that the reader already has."""

import io
import pickle
import uuid
from dataclasses import dataclass
from typing import Any

from skltext.ensemble._fingerprint import handle_digest, is_local_code


@dataclass(repr=False)
class Packed:
    """A pickle, and by their tokens the objects that it refers to and that were not known."""

    data: bytes
    attachments: dict[str, Any]


@dataclass(repr=False)
class Parcel:
    """A worker's result. It turns into a ``Packed`` only if it has to leave the process."""

    content: Any
    known: dict[str, Any]

    def __reduce__(self) -> tuple[Any, ...]:
        packed = pack(self.content, self.known)
        return Packed, (packed.data, packed.attachments)


def pack(value: Any, known: dict[str, Any]) -> Packed:
    stream = io.BytesIO()
    pickler = _Pickler(stream, known)
    pickler.dump(value)
    return Packed(stream.getvalue(), pickler.attachments)


def unpack(packed: Packed | Parcel, known: dict[str, Any]) -> Any:
    """Restore the value. Attachments join ``known``, so that equal ones are kept once."""
    if isinstance(packed, Parcel):
        return packed.content
    for token, attachment in packed.attachments.items():
        known.setdefault(token, attachment)
    return _Unpickler(io.BytesIO(packed.data), known).load()


def _look_up(token: str) -> Any:
    """Stands for the lookup in a pickle; ``_Unpickler`` replaces it."""
    raise pickle.UnpicklingError(f"The object {token} is not part of this pickle.")


class _Pickler(pickle.Pickler):
    def __init__(self, stream: io.BytesIO, known: dict[str, Any]) -> None:
        super().__init__(stream, protocol=5)
        self.known = known
        self.tokens = {id(value): token for token, value in known.items()}
        self.attachments: dict[str, Any] = {}

    def reducer_override(self, value: Any) -> Any:
        token = handle_digest(value)
        if is_local_code(value):
            token = self.tokens.get(id(value)) or uuid.uuid4().hex
        if token is None:
            return NotImplemented
        if token not in self.known:
            self.attachments[token] = value
        return _look_up, (token,)


class _Unpickler(pickle.Unpickler):
    def __init__(self, stream: io.BytesIO, known: dict[str, Any]) -> None:
        super().__init__(stream)
        self.known = known

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == (__name__, _look_up.__name__):
            return self.known.__getitem__
        return super().find_class(module, name)
