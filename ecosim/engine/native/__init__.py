"""The glue to Numba. Nothing in here knows about ecology."""

from ecosim.engine.native.compiler import entry, inline, long_entry, routine
from ecosim.engine.native.intrinsics import count_bits, lowest_bit, prefetch
from ecosim.engine.native.pointers import call_rule, raise_again
from ecosim.engine.native.structs import Column, Single, Struct, record, struct

__all__ = [
    "Column",
    "Single",
    "Struct",
    "call_rule",
    "count_bits",
    "entry",
    "inline",
    "long_entry",
    "lowest_bit",
    "prefetch",
    "raise_again",
    "record",
    "routine",
    "struct",
]
