"""The declared types that TOML files are checked against, and the wording of what is wrong with a file."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)

from livetrack.errors import LivetrackError, unknown_name
from livetrack.formats.documents.json_files import check_version
from livetrack.formats.documents.toml_files import VERSION, Table, parse_toml

_LARGEST_WHOLE_NUMBER = 2**63  # TOML's own limit, which its parser does not enforce


def wanted(words: str, verb: str = "has") -> WrapValidator:
    """Return the annotation that says in `words` what to give when a value is not of the annotated type."""

    def checked(value: object, validate: ValidatorFunctionWrapHandler) -> Any:
        if isinstance(value, int) and abs(value) > _LARGEST_WHOLE_NUMBER:
            raise ValueError("is far too large. Give a smaller number.")
        try:
            return validate(value)
        except ValidationError as error:
            raise ValueError(f"{verb} {error.errors()[0]['input']!r}. Give {words}.") from None

    return WrapValidator(checked)


def short_for(key: str, kind: type) -> BeforeValidator:
    """Return the annotation that lets a lone value of this `kind` stand for a table that has only `key`."""
    return BeforeValidator(lambda value: {key: value} if isinstance(value, kind) else value)


def _as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


Item = TypeVar("Item")
Switch = Annotated[bool, wanted("true or false")]
Text = Annotated[str, wanted("text in quotes")]
WholeNumber = Annotated[int, wanted("a whole number")]
Number = Annotated[float, wanted("a number")]
NumberOrText = Annotated[int | str, wanted("a whole number or text in quotes")]
Several = Annotated[list[Item], BeforeValidator(_as_list)]  # one value counts as a list of one


class Section(BaseModel):
    """A table of a TOML file, whose fields are its keys. A mistake in one is a LivetrackError."""

    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False, frozen=True, defer_build=True)

    @model_validator(mode="wrap")
    @classmethod
    def _explained(cls, table: object, validate: Callable[[object], Self]) -> Self:
        try:
            return validate(table)
        except ValidationError as error:
            if not isinstance(table, dict):
                raise  # for the section above, which knows the key
            raise cls._mistake(error) from None

    @classmethod
    def _mistake(cls, error: ValidationError) -> LivetrackError:
        """Return the first of pydantic's findings in a user's words. A misspelt key goes before a wrong value."""
        findings = error.errors()
        for finding in findings:
            if finding["type"] == "extra_forbidden":
                hint = "" if issubclass(cls, Document) else " A key of the whole file goes above the first [table]."
                return LivetrackError(f"{unknown_name('key', finding['loc'][-1], cls.model_fields)}{hint}")
        finding = findings[0]
        keys = [step for step in finding["loc"] if isinstance(step, str)]  # the other steps are places in lists
        if finding["type"] in ("dict_type", "model_type"):
            return LivetrackError(f"{keys[-1]} has {finding['input']!r}. Give a table.")
        return LivetrackError(f"{keys[-1]} {finding['ctx']['error']}")


class OpenSection(Section, extra="allow"):
    """A table whose further keys are the parameters of a plug-in, a filter or an output, which checks them itself."""

    @property
    def parameters(self) -> Table:
        return dict(self.model_extra or {})


class Document(Section):
    """The top table of a TOML file, less its format and version."""


Contents = TypeVar("Contents", bound=Document)


@contextmanager
def reading_toml(
    path: Path, kind: str, declared: type[Contents], *, guess_code_page: bool = False
) -> Iterator[Contents]:
    """Yield a TOML file's contents as the `declared` type. Errors inside the block get the file's name."""
    table = parse_toml(path, guess_code_page=guess_code_page)
    try:
        found = table.pop("format", f"livetrack-{kind}")
        if found != f"livetrack-{kind}":
            raise LivetrackError(f"Its format is {found!r}. Give a {kind} file.")
        check_version(table.pop("version", VERSION), VERSION)
        yield declared.model_validate(table)
    except LivetrackError as error:
        raise LivetrackError(f"Cannot use the {kind} {path}. {error}") from None
