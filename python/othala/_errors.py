"""The exceptions and the warning that Othala raises."""


class Error(Exception):
    """Any error of Othala's. It prints as the command line shows it."""

    __module__ = "othala"

    code: str | None
    """The code of the first diagnostic, such as `run/index-out-of-bounds`, if there is one."""

    def __init__(self, message: str, code: str | None = None) -> None:
        super().__init__(message)
        self.code = code


class CompileError(Error):
    """The program is rejected."""

    __module__ = "othala"


class RunError(Error):
    """A call failed. The program can be called again."""

    __module__ = "othala"


class ArgumentError(Error, TypeError, ValueError):
    """An argument does not fit the parameter that the message names."""

    __module__ = "othala"


class CompileWarning(UserWarning):
    """The program is accepted, but something in it is doubtful."""

    __module__ = "othala"
