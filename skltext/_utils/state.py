"""The version that is stored with every pickled object."""

from typing import Any, ClassVar

_KEY = "_skltext_state_version"


class VersionedState:
    """Mixin that stamps pickles with the version of their layout. List it before BaseEstimator.

    To change what a class stores, raise its ``_state_version`` and convert the older layouts in
    ``_migrate_state``.
    """

    _state_version: ClassVar[int] = 1

    def __getstate__(self) -> dict[str, Any]:
        state: Any = super().__getstate__()
        return {**(state or {}), _KEY: self._state_version}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        version = state.pop(_KEY)
        if version > self._state_version:
            raise ValueError(
                f"This {type(self).__name__} was stored by a newer skltext (state version "
                f"{version}; this release reads up to {self._state_version}). Upgrade skltext."
            )
        self.__dict__.update(self._migrate_state(state, version))

    def _migrate_state(self, state: dict[str, Any], version: int) -> dict[str, Any]:
        """Return ``state``, stored under ``version``, in the current layout."""
        return state
