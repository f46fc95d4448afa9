"""The flags that several commands share."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias

import typer

from recpilot.reading.options import CATALOG_OPTIONS, LOG_OPTIONS, LogOptions, ReadOptions

RatingsFile: TypeAlias = Annotated[
    list[str],
    typer.Argument(
        metavar="RATINGS", help="Ratings, clicks or orders: files, a folder, or a pilot database."
    ),
]
Items: TypeAlias = Annotated[
    Path | None, typer.Option(metavar="FILE", help="The catalogue: item, title, categories.")
]
Strips: TypeAlias = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Your real strips: item, recommended item, rank."),
]
OwnModels: TypeAlias = Annotated[
    list[str] | None,
    typer.Option(
        "--recommender",
        "--baseline",
        metavar="MODULE:NAME",
        help="A model that you gave to assess, if the advised system uses it. Repeatable.",
    ),
]
Json: TypeAlias = Annotated[
    bool, typer.Option("--json", help="Print results.json and nothing else.")
]
Command: TypeAlias = Callable[..., None]


def flag(text: str, metavar: str | None = None) -> Any:
    return typer.Option(help=text, metavar=metavar, show_default=False)


@dataclass(frozen=True)
class StudyFlags:
    out: Annotated[
        Path | None,
        flag("Where the report goes. Default: recpilot-out, or nowhere with --json.", "DIR"),
    ] = None
    json: Json = False
    seed: Annotated[int | None, flag("The same seed gives the same results. Default: 0.")] = None
    jobs: Annotated[int | None, flag("Threads. Default: one a core.")] = None
    protocol: Annotated[
        Literal["default", "paper"] | None, flag("'paper' follows the papers to the letter.")
    ] = None
    target: Annotated[
        float | None,
        flag("The smallest useful gain. Default: 0.05 for lists, else 0.01."),
    ] = None
    config: Annotated[Path | None, flag("Settings in TOML. Flags override them.", "FILE")] = None
    cluster: Annotated[str | None, flag("A Dask scheduler to run the trials on.", "ADDRESS")] = None
    recommender: Annotated[
        list[str] | None, flag("Your own model, to enter beside ours. Repeatable.", "MODULE:NAME")
    ] = None
    baseline: Annotated[
        list[str] | None,
        flag("What you have now, for CF to beat. Repeatable.", "MODULE:NAME"),
    ] = None


def _grouped(
    name: str, flags: list[inspect.Parameter], build: Callable[..., Any]
) -> Callable[[Command], Command]:
    """A decorator: typer sees `flags`, and the command gets them as its one parameter `name`."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_flags(**given: Any) -> None:
            group = build(**{own.name: given.pop(own.name) for own in flags})
            command(**given, **{name: group})

        own = [p for p in inspect.signature(command).parameters.values() if p.name != name]
        every = [p.replace(kind=inspect.Parameter.KEYWORD_ONLY) for p in own + flags]
        with_flags.__signature__ = inspect.Signature(every)  # type: ignore[attr-defined]
        with_flags.__annotations__ = {p.name: p.annotation for p in every}
        return with_flags

    return decorate


def _reader_flag(name: str) -> inspect.Parameter:
    field = LogOptions.model_fields[name]
    kind = list[str] | None if field.annotation == tuple[str, ...] else field.annotation
    option = typer.Option(help=field.description, rich_help_panel="Reading", show_default=False)
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind, option]
    )


def _reader_flags(names: Iterable[str]) -> Callable[[Command], Command]:
    return _grouped(
        "reader",
        [_reader_flag(name) for name in names],
        lambda **flags: {name: value for name, value in flags.items() if value is not None},
    )


with_reader_flags = _reader_flags(ReadOptions.model_fields)
with_catalog_flags = _reader_flags(CATALOG_OPTIONS)
with_log_flags = _reader_flags(LOG_OPTIONS)
with_study_flags = _grouped(
    "flags", list(inspect.signature(StudyFlags).parameters.values()), StudyFlags
)
