"""The ids that a site with pseudonyms shows in place of primary keys, which follow the order of its files.

A public id is the primary key put through a Feistel network, whose round function is BLAKE2b with the site's secret
key. That is a permutation, so no id has to be stored and no two records share one.
"""

import secrets
from collections.abc import Iterable
from hashlib import blake2b
from typing import Literal

Kind = Literal["worker", "shift", "correction", "job"]
KINDS: dict[str, Kind] = {"workers": "worker", "shifts": "shift", "corrections": "correction", "jobs": "job"}

HALF_BYTES = 3
HALF = 1 << 8 * HALF_BYTES
ROUNDS = range(8)
FIRST_ID = 3 * 10**14  # above every primary key, and all ids have the 15 digits that a spreadsheet keeps


def new_key() -> str:
    return secrets.token_hex(16)


def encode(key: str, kind: Kind, pk: int) -> int:
    return FIRST_ID + _permute(key, kind, pk, ROUNDS)


def decode(key: str, kind: Kind, public_id: int) -> int:
    """Returns the primary key, or 0 for a number that is no public id."""
    number = public_id - FIRST_ID
    return _permute(key, kind, number, reversed(ROUNDS)) if 0 <= number < HALF * HALF else 0


def _permute(key: str, kind: Kind, number: int, rounds: Iterable[int]) -> int:
    keyed = blake2b(key=key.encode(), person=kind.encode(), digest_size=HALF_BYTES)
    left, right = divmod(number, HALF)
    for index in rounds:
        digest = keyed.copy()
        digest.update((index * HALF + right).to_bytes(HALF_BYTES + 1))
        left, right = right, left ^ int.from_bytes(digest.digest())
    return right * HALF + left
