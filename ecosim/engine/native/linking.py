"""Spares the first compile the work that Numba would do for functions that Python never calls.

Numba optimises every function together with all that it calls, and makes machine code of it. But an
inner function is only ever linked into its callers, so that machine code would never run.
"""

from types import SimpleNamespace
from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _LinkedOnly(JITCodeLibrary):
    """LLVM code that is never turned into machine code of its own."""

    codegen = SimpleNamespace(set_env=lambda *_: None)  # Numba would write into the machine code

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0


class _Inlined(_LinkedOnly):
    def _optimize_final_module(self) -> None:
        """Left to the callers, each of which gets a copy."""


class InnerCompiler(Compiler):
    def define_pipelines(self) -> Any:
        kind = _Inlined if self.state.flags.forceinline else _LinkedOnly
        self.state.library = kind(self.state.targetctx.codegen(), self.state.func_id.func_qualname)
        return super().define_pipelines()
