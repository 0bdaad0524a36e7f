"""A runner that treats work as a cluster does, but within this process."""

from dataclasses import replace

from app.geometry.runner import Runner
from app.runtime.pool_copies import pack, unpack


class FarRunner(Runner):
    def __init__(self, arrays):
        self._arrays, self.sent = arrays, 0
        self._copies = {name: array.copy() for name, array in arrays.items()}

    def run_all(self, works):
        return [self._run_on_copies(pack(work, self._arrays)) for work in works]

    def _run_on_copies(self, work):
        assert b"Ledger" not in work, "it would be copied while it changes"
        self.sent += 1
        result = unpack(work, self._copies, Runner())()
        return unpack(pack(result, self._copies), self._arrays, self)


def far(geometry):
    return replace(geometry, runner=FarRunner(geometry.to_arrays()))
