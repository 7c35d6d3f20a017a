"""Arguments and options that several commands share."""

from collections.abc import Callable
from itertools import chain, count
from pathlib import Path
from typing import Any

import click

from gpu_topics import defaults
from gpu_topics.models.registry import MODELS, Option, all_options

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

# The library checks paths itself, so that Python users get the same messages.
PATH = click.Path(path_type=Path, readable=False)


def _together(*decorators: Decorator) -> Decorator:
    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def _numbers(text: str) -> float | list[float]:
    try:
        numbers = [float(part) for part in text.split(",")]
    except ValueError:
        raise click.BadParameter(
            f"{text!r} is not a number, or numbers joined by commas."
        ) from None
    return numbers[0] if len(numbers) == 1 else numbers


def _if_given(_context: click.Context, _option: click.Parameter, values: list[str]) -> Any:
    return list(values) or None


def model_option(option: Option) -> Decorator:
    flag = "--" + option.name.replace("_", "-")
    text = option.help + ("" if option.default is None else f"  [default: {option.default}]")
    if option.values is list:
        return click.option(flag, type=_numbers, metavar="X[,X...]", help=text)
    if option.values is str:
        return click.option(flag, multiple=True, metavar="COLUMN", callback=_if_given, help=text)
    values = click.Choice(option.values) if isinstance(option.values, tuple) else option.values
    return click.option(flag, type=values, help=text)


def _word_list(_context: click.Context, option: click.Parameter, values: list[str]) -> list[str]:
    """Words as typed, or from the files named. The library splits them into tokens."""
    if not values:
        return []
    from gpu_topics.text.user_lists import listed_words

    return [word for value in values for word in listed_words(option.opts[0], value)]


def _word_list_option(flag: str, purpose: str) -> Decorator:
    text = f"{purpose}: joined by commas, or in a file. May be repeated."
    return click.option(flag, metavar="WORDS", multiple=True, callback=_word_list, help=text)


def _seed_groups(
    _context: click.Context, option: click.Parameter, values: list[str]
) -> list[dict[str, str]] | None:
    if not values:
        return None
    from gpu_topics.seed_words.reading import groups_in_lines

    return [{name: words} for v in values for name, words in groups_in_lines(option.opts[0], v)]


def named_after(source: Path, suffix: str) -> Path:
    """The default output: in this folder, with the input's name."""
    name = "" if str(source) == "-" else source.resolve().name.removeprefix("docword.")
    return Path((name.split(".")[0] or "input") + suffix)


def unused(path: Path) -> Path:
    """`path`, numbered if need be, so that a command can run again without replacing a file."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
    return next(name for name in chain([path], numbered) if not name.exists())


def word_count(default: int = defaults.SHOWN) -> Decorator:
    text = f"Words to show for each topic.  [default: {default}]"
    number = click.IntRange(min=1)
    return click.option("-n", "--words", type=number, metavar="N", default=default, help=text)


model_file = click.argument("model_file", metavar="MODEL", type=PATH)
source = click.argument("source", metavar="INPUT", type=PATH)
as_json = click.option("--json", "as_json", is_flag=True, help="Print the results as JSON.")
quiet = click.option("-q", "--quiet", is_flag=True, help="Show no progress.")
overwrite = click.option("--overwrite", is_flag=True, help="Replace an existing output file.")
seed = click.option(
    "--seed", default=defaults.SEED, show_default=True, help="Same seed, same result."
)
seed_words = click.option(
    "--seed-words",
    metavar="GROUP",
    multiple=True,
    callback=_seed_groups,
    help='Steer and name a topic: "Economy: tax, jobs", or a file of such lines. May be repeated.',
)
table_output = _together(
    click.option("-o", "--output", type=PATH, help="Write a .csv, .tsv, .xlsx or .parquet file."),
    overwrite,
    as_json,
)
chosen_topics = click.option(
    "-t",
    "--topic",
    "topics",
    multiple=True,
    metavar="TOPIC",
    help="A topic's number or label. May be repeated.  [default: every topic]",
)
date_order = click.option(
    "--date-order",
    type=click.Choice(defaults.DATE_ORDERS, case_sensitive=False),
    help="The order of day, month and year, if the dates leave it open.",
)
document_columns = _together(
    click.option("--with-text", is_flag=True, help="Add a column of the original text."),
    click.option("--with-labels", is_flag=True, help="Add each topic's label to its column name."),
)
columns = _together(
    click.option(
        "--text",
        metavar="COLUMN",
        multiple=True,
        callback=lambda _context, _option, names: list(names) or None,
        help="The text column. Repeat it to join several.  [default: the obvious one]",
    ),
    click.option("--id", metavar="COLUMN", help="The column that names each document."),
    click.option("--encoding", metavar="NAME", help="The file's encoding.  [default: detected]"),
    click.option(
        "--format",
        metavar="NAME",
        help="csv, xlsx, parquet, json, jsonl, tokens, lines, mallet, ris, wos, pubmed, lda-c, "
        "uci, mm or files.  [default: detected]",
    ),
    click.option("--sheet", metavar="NAME", help='The sheet of a workbook, or "*" for all.'),
    click.option(
        "--header-row",
        type=click.IntRange(min=1),
        metavar="N",
        help="The row that holds the column names, counted from 1.  [default: detected]",
    ),
    click.option("--no-header", is_flag=True, help="The table starts with a document, not names."),
    click.option("--records", metavar="PATH", help="Where JSON lists the documents: data.items."),
    click.option("--vocabulary", type=PATH, help="The words of an LDA-C, UCI or .mm file."),
    click.option(
        "--where",
        metavar="CONDITION",
        multiple=True,
        callback=lambda _context, _option, conditions: list(conditions) or None,
        help='Use only some rows: "party=Labour", "year>=1950". May be repeated.',
    ),
)
stop_lists = _together(
    click.option(
        "--language",
        metavar="CODE",
        help="Stop list: a code such as en or de, several with commas, or none.  [default: auto]",
    ),
    _word_list_option("--stop-words", "More words or phrases to remove"),
    _word_list_option("--keep-words", "Words never to remove"),
    click.option(
        "--keep-repeats", is_flag=True, help="Count repeated passages and copies every time."
    ),
)
cleaning = _together(
    stop_lists,
    click.option("--stem", is_flag=True, help="Join the forms of a word; show the commonest."),
    click.option("--min-count", type=int, help="Remove words used fewer times than this."),
    click.option("--min-documents", type=int, help="Remove words in fewer documents than this."),
    click.option("--max-share", type=float, help="Remove words in over this share of documents."),
)
threads = click.option("--threads", type=int, help="CPU threads.  [default: all cores]")
device = _together(
    click.option(
        "--device",
        default=defaults.DEVICE,
        show_default=True,
        metavar="NAME",
        help="auto, cpu, cuda or cuda:N.",
    ),
    threads,
)
model = _together(
    click.option(
        "--model",
        type=click.Choice(list(MODELS), case_sensitive=False),
        default=defaults.MODEL,
        show_default=True,
        help="The kind of model.",
    ),
    *map(model_option, all_options()),
)
