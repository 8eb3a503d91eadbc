"""Digests that are equal only for equal estimators and equal data.

``joblib.hash`` does not serve: it cannot take a lambda, it misses an edited function or method,
and it tells equal objects apart by which of their parts are identical.
"""

import hashlib
import os
import sys
import uuid
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse

_PLAIN = frozenset({type(None), bool, int, float, complex, str, bytes})
_MOST_PATHS = 100  # A longer list of strings is a vocabulary.
_LARGEST_FILE_TO_READ = 2**24


def handle_digest(value: Any) -> str | None:
    """The digest that a large shared object, such as word vectors, keeps of itself."""
    if not hasattr(type(value), "__sklearn_clone__") or hasattr(value, "fit"):
        return None
    digest = getattr(value, "fingerprint", None)
    return digest if isinstance(digest, str) else None


def is_local_code(value: Any) -> bool:
    """Whether this is a function or class that another process cannot import."""
    if not isinstance(value, FunctionType | type):
        return False
    found: Any = sys.modules.get(value.__module__)
    for name in value.__qualname__.split("."):
        found = getattr(found, name, None)
    is_built_in = isinstance(value, type) and value.__module__ == "builtins"
    return value.__module__ == "__main__" or not (found is value or is_built_in)


def fingerprint(
    value: Any, *, paths: set[str] | None = None, known: dict[str, Any] | None = None
) -> str:
    """Digest ``value``. What cannot be read gets a digest that equals no other.

    Each string or path in it that might name a file is added to ``paths``. Handles and local code
    that are met are entered in ``known``, under their own digests.
    """
    return _Reader(paths, {} if known is None else known, []).digest(value)


class _Reader:
    def __init__(self, paths: set[str] | None, known: dict[str, Any], ancestors: list[int]) -> None:
        self.paths = paths
        self.known = known
        self.ancestors = ancestors
        self.hash = hashlib.sha256()

    def digest(self, value: Any) -> str:
        self.read(value)
        return self.hash.hexdigest()

    def write(self, *plain: Any) -> None:
        self.hash.update(repr(plain).encode(errors="backslashreplace"))

    def read(self, value: Any) -> None:
        if type(value) in _PLAIN or isinstance(value, os.PathLike):
            self.write(value)
            if self.paths is not None and isinstance(value, str | os.PathLike):
                self.paths.add(os.fsdecode(value))
        elif id(value) in self.ancestors:
            self.write("cycle", self.ancestors[::-1].index(id(value)))
        elif digest := handle_digest(value):
            self.write("handle", digest)
            self.known.setdefault(digest, value)
        else:
            self.ancestors.append(id(value))
            try:
                self.read_object(value)
            except Exception:  # Users' objects fail to pickle in every possible way.
                self.write(uuid.uuid4().hex)
            self.ancestors.pop()

    def read_object(self, value: Any) -> None:
        kind = type(value)
        self.write(kind.__module__, kind.__qualname__)
        if kind in (list, tuple):
            may_hold_paths = self.paths is not None and len(value) <= _MOST_PATHS
            if not may_hold_paths and _PLAIN.issuperset(map(type, value)):
                self.write(value)
            else:
                self.write(len(value))
                for item in value:
                    self.read(item)
        elif kind is dict:
            self.read((list(value), list(value.values())))
        elif kind in (set, frozenset):
            self.read(sorted(value, key=repr))
        elif kind in (np.ndarray, np.memmap):
            self.write(str(value.dtype), value.shape)
            if value.dtype.hasobject:
                self.read(value.ravel().tolist())
            else:
                self.hash.update(np.ascontiguousarray(value).reshape(-1).view(np.uint8).data)
        elif sparse.issparse(value):
            rows = value.tocsr()
            self.read((rows.shape, rows.data, rows.indices, rows.indptr))
        elif nw.dependencies.is_into_dataframe(value) or nw.dependencies.is_into_series(value):
            self.read(_table_parts(value))
        elif isinstance(value, FunctionType | type):
            self.read_code(value)
        elif isinstance(value, CodeType):
            self.read((value.co_code, value.co_consts, value.co_names, value.co_varnames))
        elif isinstance(value, ModuleType):
            self.write(value.__name__)
        elif isinstance(value, np.ufunc):
            self.write(value.__name__ if hasattr(np, value.__name__) else uuid.uuid4().hex)
        else:
            self.read_state(value)

    def read_state(self, value: Any) -> None:
        """Read what pickle would store."""
        reduced = value.__reduce_ex__(4)
        if isinstance(reduced, str):  # A built-in function or a wrapped one, stored by name.
            self.read((getattr(value, "__module__", None), reduced))
            self.read(getattr(value, "__wrapped__", None))
            return
        build, arguments, state, items, pairs = (*reduced, None, None, None)[:5]
        if isinstance(state, dict) and hasattr(value, "get_params"):
            # Requests refer back to their owner, and a cache folder changes all the time.
            texts = {key: str(state[key]) for key in ("_metadata_request",) if key in state}
            texts |= {"memory": repr(state["memory"])} if "memory" in state else {}
            state = dict(sorted({**state, **texts}.items()))
        self.read((build, arguments, state, list(items or ()), list(pairs or ())))

    def read_code(self, value: Any) -> None:
        """A released library's code is known by its version; a user's is read."""
        version = _version(value)
        reader = _Reader(self.paths, self.known, self.ancestors)
        reader.write(value.__module__, value.__qualname__, version)
        if isinstance(value, type):
            for base in value.__mro__:
                reader.write(_version(base))
                if _version(base) is None:
                    reader.read(_method_parts(list(vars(base).values())))
        elif version is None or is_local_code(value):
            used = {
                n: value.__globals__[n] for n in _names(value.__code__) if n in value.__globals__
            }
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            reader.read((value.__code__, value.__defaults__, value.__kwdefaults__, cells, used))
        digest = reader.hash.hexdigest()
        self.write(digest)
        if is_local_code(value):
            self.known.setdefault(digest, value)


def _version(code: Any) -> str | None:
    package = str(code.__module__).partition(".")[0]
    if package in sys.stdlib_module_names and package != "__main__":
        return sys.version
    module = sys.modules.get(package)
    version = getattr(module, "__version__", None)
    # A user's own package may have a version too, which does not change with each edit.
    is_installed = package == "skltext" or "-packages" in str(getattr(module, "__file__", ""))
    return str(version) if is_installed and version and package != "__main__" else None


def _names(code: CodeType) -> list[str]:
    inner = [name for part in code.co_consts if isinstance(part, CodeType) for name in _names(part)]
    return [*code.co_names, *inner]


def _method_parts(members: list[Any]) -> list[Any]:
    """The code of a class's methods and of the user's functions that they call.

    Variables of the class or its module are left out, since fitting may change them.
    """
    parts, seen = [], set()
    while members:
        member = members.pop()
        if isinstance(member, property):
            members.append(member.fget)
        # scikit-learn wraps ``transform``, and ``available_if`` and ``staticmethod`` wrap too.
        elif hasattr(type(member), "__get__"):
            members.append(getattr(member, "__wrapped__", None))
        if isinstance(member, FunctionType) and member not in seen and _version(member) is None:
            seen.add(member)
            values = [cell.cell_contents for cell in member.__closure__ or ()]
            values += [*(member.__defaults__ or ()), *(member.__kwdefaults__ or {}).values()]
            parts.append((member.__code__, [value for value in values if type(value) in _PLAIN]))
            members += [*values, *map(member.__globals__.get, _names(member.__code__))]
    return parts


def _table_parts(table: Any) -> list[Any]:
    if hasattr(table, "iloc"):
        columns = [table] if table.ndim == 1 else [column for _, column in table.items()]
        return [_pandas_parts(column) for column in (table.index, *columns)]
    frame = nw.from_native(table, eager_only=True, allow_series=True)
    columns = [frame] if isinstance(frame, nw.Series) else list(frame.iter_columns())
    return [
        (
            c.name,
            str(c.dtype),
            c.to_numpy() if c.dtype.is_numeric() and not c.null_count() else c.to_list(),
        )
        for c in columns
    ]


def _pandas_parts(column: Any) -> tuple[Any, ...]:
    dtype = column.dtype
    if hasattr(dtype, "categories"):
        return column.name, dtype.ordered, _pandas_parts(dtype.categories), column.array.codes
    values = column.to_numpy() if isinstance(dtype, np.dtype) else column.tolist()
    return column.name, str(dtype), values


def file_state(name: Any) -> Any:
    """What tells one state of a file, or of the files in a folder, from another."""
    path = os.path.expanduser(name) if "\0" not in str(name) else ""
    if os.path.isfile(path):
        status = os.stat(path)
        state: list[Any] = [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
        # Clocks can be too coarse to tell two quick writes apart, and small files are quick.
        if status.st_size <= _LARGEST_FILE_TO_READ and os.access(path, os.R_OK):
            state.append(hashlib.sha256(Path(path).read_bytes()).hexdigest())
        return state
    if os.path.isdir(path) and str(name).strip("./\\~"):  # "." and "/" are tokens, not folders.
        return [file_state(file) for file in sorted(Path(path).iterdir()) if file.is_file()]
    return None
