import os
from typing import Any, Self, final

__all__ = [
    "VERSION",
    "Compiled",
    "EntryPoint",
    "Gift",
    "Opaque",
    "bundle",
    "forked",
    "restore_opaque",
    "set_main_thread",
]

VERSION: str

def bundle(path: str | os.PathLike[str], text: str | None) -> str: ...
def forked() -> None: ...
def restore_opaque(ty: str, data: bytes) -> Opaque: ...
def set_main_thread(ident: int) -> None: ...

@final
class Compiled:
    def __new__(cls, sources: str, threads: int | None, strict: bool) -> Self: ...
    @property
    def recipe(self) -> tuple[str, int | None, bool]: ...
    def entry_points(self) -> list[EntryPoint]: ...
    def release_memory(self) -> None: ...
    def warnings(self) -> list[str]: ...

@final
class EntryPoint:
    """An entry point of a program. It takes its arguments by position or by name."""

    @property
    def __name__(self) -> str: ...
    @property
    def signature(self) -> str:
        """The name and the type, as the source writes them."""

    def __call__(self, *args: object, **kwargs: object) -> Any: ...

@final
class Gift:
    """An argument that the call may overwrite. `othala.give` makes one."""

    def __new__(cls, value: object) -> Self: ...

@final
class Opaque:
    """A sum, an array of records or a value of an abstract type, which can be passed back."""
