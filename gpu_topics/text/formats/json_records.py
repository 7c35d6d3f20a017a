"""Finds the documents in parsed JSON: at the top, in a table of some shape, or deeper down."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from gpu_topics.errors import InputError
from gpu_topics.messages import counted, printable, quoted
from gpu_topics.text.batches import BATCH_CHARACTERS, distinct_names
from gpu_topics.text.columns import ID_NAMES, TEXT_NAMES, is_apparatus, name_key
from gpu_topics.text.formats.json_cells import cell_of, is_objects
from gpu_topics.text.formats.request import Request

Keys = tuple[str, ...]  # the way from the top of a value to a part of it

SAMPLE = 200
_TOP, _EVERY = ".", "*"
_OUTWEIGHS = 10  # so many times as much prose leaves no doubt where the documents are


def located(request: Request, values: Iterator[Any], whole: bool) -> Iterator[Any]:
    """The documents in a file's top-level values. `whole` says that there is only one of those."""
    if whole and request.records in (None, _TOP):
        value = next(values)
        if keys := _wrapped_list(request, value):
            return _records_under(request, iter([value]), keys, False)
        values = iter(_table_rows(request, value, ()))
    if request.records == _TOP:
        return values
    if request.records:
        return _records_under(
            request, values, tuple(str(request.records).strip(".").split(".")), whole
        )
    sample, values = sampled(_unpaged(values))
    keys = _place(request, sample)
    return _records_under(request, values, keys, False) if keys else values


def sampled(values: Iterator[Any]) -> tuple[list[Any], Iterator[Any]]:
    """The first values, fewer if they are large, and then all the values."""
    sample, size = [], 0
    for value in islice(values, SAMPLE):
        sample.append(value)
        if len(sample) > 1 and (size := size + len(repr(value))) > BATCH_CHARACTERS:
            break
    return sample, chain(sample, values)


def as_objects(request: Request, values: Iterator[Any]) -> Iterator[dict[str, Any]]:
    """Each document as an object. A bare string is a text; an array is what the options say."""
    header: list[str] = []
    place = f"{request.records}." if request.records else ""
    in_parts = str(request.records).endswith(".")
    is_table = request.header_row is not None or request.no_header
    for row, value in enumerate(values, 1):
        if value == [] and not in_parts:  # an empty page
            continue
        if type(value) is not list or in_parts and not is_table:
            if type(value) not in (dict, str, list, type(None)):
                raise _doubt(request, f"has the value {cell_of(value)} in place of a document", [])
            yield value if type(value) is dict else {"text": value} if value else {}
        elif not is_table:
            raise InputError(
                f"{request.path} has an array for document {row}: "
                f"{printable(cell_of([value])[1:-1], 80)}. Say whether that is a table's row "
                "(--header-row 1 or --no-header), a list of tokens (--format tokens), the parts of "
                f"one document (--records '{place or _TOP}') or several (--records '{place}*')."
            )
        elif row == request.header_row:
            header = distinct_names(map(cell_of, value))
        elif row > (request.header_row or 0):
            if len(header) < len(value):
                header = distinct_names(header + [""] * (len(value) - len(header)))
            yield dict(zip(header, value, strict=False))


def are_token_lists(sample: Sequence[Any]) -> bool:
    """Arrays of words. If all are as long and a word has a space, they may be a table's rows."""
    if set(map(type, sample)) - {type(None)} != {list}:
        return False
    lists = list(filter(None, sample))
    if set(map(type, chain.from_iterable(lists))) != {str}:
        return False
    spaced = sum(" " in token for token in chain.from_iterable(lists))
    longest = max(token.count(" ") for token in chain.from_iterable(lists))
    ragged = len(set(map(len, lists))) > 1
    return not spaced or ragged and longest < 5 and 2 * spaced < sum(map(len, lists))


def _unpaged(values: Iterable[Any]) -> Iterator[Any]:
    """An array of objects is a page of them."""
    for value in values:
        yield from value if is_objects(value) else [value]


def _records_under(
    request: Request, values: Iterator[Any], keys: Keys, whole: bool
) -> Iterator[Any]:
    pages = missing = 0
    first = None
    # Whoever sees `results.text` in the file may well give that name to --text.
    prefix = name_key(".".join(keys)) + "."
    full = {
        name_key(n).removeprefix(prefix): n for n in request.texts if name_key(n).startswith(prefix)
    }
    for value in values:
        found = list(_under(value, keys))
        first, pages, missing = first or value, pages + 1, missing + (not found)
        for part in found:
            if type(part) is dict and whole and len(found) == 1:
                part = _table_rows(request, part, keys)
            for record in _unpaged(part if type(part) is list else [part]):
                if full and type(record) is dict:
                    record = {_renamed(key, full): cell for key, cell in record.items()}
                yield record
    if missing == pages:
        raise _doubt(request, f"has nothing under {_quoted([keys])}", list(_fields([first])[1]))
    if request.records is None:
        request.source.notes.append(f"The rows are those under {_quoted([keys])}; see --records")
    if missing:
        request.source.notes.append(
            f"Skipped {counted(missing, 'value')} without {_quoted([keys])}"
        )


def _renamed(key: str, full: dict[str, str]) -> str:
    for short, name in full.items():
        if f"{short}.".startswith(f"{name_key(key)}."):
            return name[: len(name) - len(short)] + key
    return key


def _under(value: Any, keys: Keys) -> Iterator[Any]:
    """A path goes through every item of an array, unless it numbers one. `*` is every entry."""
    if not keys:
        yield from [] if value is None else [value]
    elif type(value) is list:
        if keys[0].isdecimal() and not any(type(i) is dict and keys[0] in i for i in value):
            value, keys = value[int(keys[0]) :][:1], (_EVERY, *keys[1:])
        for item in value:
            yield from _under(item, keys[1:] if keys[0] == _EVERY else keys)
    elif type(value) is dict and keys[0] == _EVERY:
        for key, entry in value.items():
            for part in _under(entry, keys[1:]):
                for item in part if type(part) is list else [part]:
                    yield {"key": key} | (item if type(item) is dict else {"text": item})
    elif type(value) is dict:
        for end in range(1, len(keys) + 1):  # a key may have dots of its own
            if (key := ".".join(keys[:end])) in value:
                yield from _under(value[key], keys[end:])


def _place(request: Request, values: Sequence[Any], above: Keys = ()) -> Keys:
    """The way from each of these values to its documents, which is empty if it is one itself."""
    own, lists = _fields(values)
    if any(_is_text(request, keys) for keys in own):
        lists = {keys: items for keys, items in lists.items() if not is_apparatus(keys[-1])}
    if not lists or _asked_for(request, own):
        return ()
    # What every value repeats, such as "message": "Request succeeded", is part of the wrapping.
    own = {keys: cells for keys, cells in own.items() if len(set(cells)) > 1 or len(values) == 1}
    weights = _weights(request, lists)
    outside = sum(_prose(request, keys, cells) for keys, cells in own.items())
    inside = max(weights.values())
    listed_text = any(_has_text(request, items) for items in lists.values())
    if inside <= outside * (1 if listed_text else _OUTWEIGHS):
        return ()
    if inside <= outside * _OUTWEIGHS or any(_is_text(request, keys) for keys in own):
        places = [above or (_TOP,), *(above + keys for keys in weights if weights[keys])]
        raise _doubt(request, "has text at several levels", places)
    return _best_list(request, lists, above)


def _best_list(request: Request, lists: dict[Keys, list[Any]], above: Keys) -> Keys:
    weights = _weights(request, lists)
    top = max(weights, key=weights.__getitem__)
    fields = set(chain.from_iterable(lists[top]))
    rivals = [
        keys
        for keys, items in lists.items()
        if weights[keys] * _OUTWEIGHS >= weights[top] or set(chain.from_iterable(items)) == fields
    ]
    if named := [keys for keys in rivals if _has_text(request, lists[keys])]:
        rivals = [keys for keys in named if len(keys) == min(map(len, named))]
    if len(rivals) > 1:
        raise _doubt(request, "has several lists of records", [above + keys for keys in rivals])
    (keys,) = rivals
    if unread := [above + other for other in named if other != keys]:
        request.source.notes.append(f"The records under {_quoted(unread)} were not read")
    return keys + _place(request, lists[keys][:SAMPLE], above + keys)


def _wrapped_list(request: Request, whole: dict[str, Any]) -> Keys:
    """The way to the list of records in an object that is a whole file, if it is such a wrapper."""
    own, lists = _fields([whole])
    if request.records or not lists or _is_table(whole):
        return ()
    own_text = sum(_prose(request, k, cells) for k, cells in own.items() if _is_text(request, k))
    return (
        _best_list(request, lists, ()) if max(_weights(request, lists).values()) >= own_text else ()
    )


def _table_rows(request: Request, whole: dict[str, Any], above: Keys) -> list[Any]:
    """The rows of an object that is a whole file, or all that --records leads to."""
    match whole:
        case {"columns": [*names], "data": [[*_], *_] as rows}:  # pandas, orient="split"
            cells = [row if isinstance(row, list) else [] for row in rows]
            index = whole.get("index")
            if (
                set(map(len, cells)) != {len(names)}
                or type(index) is list
                and len(index) != len(rows)
            ):
                raise InputError(
                    f"The rows of {request.path} do not fit its columns. Save it anew."
                )
            records = [dict(zip(map(cell_of, names), row, strict=True)) for row in cells]
            return _keyed(index, records) if isinstance(index, list) else records
    kinds = set(map(type, whole.values()))
    texts = [value for name, value in whole.items() if name_key(name) in request.text_names]
    if _is_table(whole):
        return _rows_or_columns(whole, bool(texts))
    if any(type(text) is str for text in texts):
        return [whole]
    if kinds == {list} and len(set(map(len, whole.values()))) == 1:
        return [dict(zip(whole, row, strict=True)) for row in zip(*whole.values(), strict=True)]
    if kinds == {str}:
        return _keyed(list(whole), [{"text": text} for text in whole.values()])
    own = _fields([whole])[0]
    weights: Counter[str] = Counter()
    for keys, strings in own.items():
        weights[keys[0]] += _prose(request, keys, strings)
    for key, weight in weights.most_common(1):  # a wrapper around a table of one of these shapes
        inner = whole[key] if 2 * weight > weights.total() else None
        if type(inner) is dict and str not in map(type, inner.values()):
            return _table_rows(request, inner, (*above, key))
        if type(inner) is list and set(map(type, inner)) == {str}:
            columns = {n: v for n, v in whole.items() if type(v) is list and len(v) == len(inner)}
            unread = [n for n, v in whole.items() if type(v) is list and n not in columns]
            if all(weights[name] * _OUTWEIGHS < weight for name in unread):
                return _table_rows(request, columns, above) if len(columns) > 1 else inner
    if kinds == {dict}:
        return _rows_or_columns(whole, bool(texts))
    if request.records or any(type(whole[k[0]]) is dict and _is_text(request, k) for k in own):
        return [whole]
    places = [(*above, key) for key, _ in weights.most_common()]
    raise _doubt(request, "does not show which key holds the documents", places)


def _is_table(whole: dict[str, Any]) -> bool:
    """Whether its entries are objects with much the same keys: rows by id, or columns by name."""
    objects = whole.values()
    if len(whole) < 2 or set(map(type, objects)) != {dict}:
        return False
    usual = sum(2 * count > len(whole) for count in Counter(chain.from_iterable(objects)).values())
    return 2 * usual * len(whole) > sum(map(len, objects))


def _rows_or_columns(whole: dict[str, Any], names_text: bool) -> list[Any]:
    keys = list(dict.fromkeys(chain.from_iterable(whole.values())))
    if names_text or all(key.isdigit() for key in keys):  # pandas' default: a column a key
        return _keyed(keys, [{n: cells.get(key) for n, cells in whole.items()} for key in keys])
    return _keyed(list(whole), list(whole.values()))


def _keyed(keys: list[Any], records: list[dict[str, Any]]) -> list[Any]:
    if keys == list(map(str, range(len(records)))):
        return records
    has_id = any(name_key(name) in ID_NAMES for record in records for name in record)
    return [{"key" if has_id else "id": k} | r for k, r in zip(keys, records, strict=True)]


def _fields(values: Iterable[Any]) -> tuple[dict[Keys, list[str]], dict[Keys, list[Any]]]:
    """The strings that these objects hold themselves, and the objects that they list."""
    own: dict[Keys, list[str]] = defaultdict(list)
    lists: dict[Keys, list[Any]] = defaultdict(list)

    def gather(value: Any, keys: Keys) -> None:
        if type(value) is str:
            own[keys].append(value)
        elif type(value) is dict:
            for key, inner in value.items():
                gather(inner, (*keys, key))
        elif is_objects(value):
            lists[keys] += filter(None, value)
        elif type(value) is list:
            for item in value:
                gather(item, keys)

    for value in values:
        if type(value) is dict:
            gather(value, ())
    return dict(own), dict(lists)


def _weights(request: Request, lists: dict[Keys, list[Any]]) -> dict[Keys, int]:
    """About how many characters of prose each list holds, at any depth."""
    weights = {}
    for place, items in lists.items():
        own, inner = _fields(items[:SAMPLE])
        weight = sum(_prose(request, keys, cells) for keys, cells in own.items())
        weight += sum(_weights(request, inner).values())
        weights[place] = weight * max(len(items), SAMPLE) // SAMPLE
    return weights


def _prose(request: Request, keys: Keys, cells: list[str]) -> int:
    """Ids, links and cursors can be long too, but they have no spaces."""
    named = _is_text(request, keys)
    return sum(len(cell) for cell in cells if named or " " in cell or not cell.isascii())


def _is_text(request: Request, keys: Keys) -> bool:
    return any(name.rpartition(".")[2] == name_key(keys[-1]) for name in request.text_names)


def _has_text(request: Request, items: list[Any]) -> bool:
    return any(_is_text(request, keys) for keys in _fields(items[:SAMPLE])[0])


def _asked_for(request: Request, own: dict[Keys, list[str]]) -> bool:
    """Whether these hold the field that --text names, or failing that one called `text`."""
    asked = {name for name in request.text_names if request.texts or name not in TEXT_NAMES[1:]}
    return any(name_key(".".join(keys)) in asked for keys in own)


def _quoted(places: Sequence[Keys]) -> str:
    return quoted([".".join(keys) for keys in places], most=10, longest=200, before_last=", ")


def _doubt(request: Request, seen: str, places: Sequence[Keys]) -> InputError:
    choices = f" The choices include {_quoted(places)}." if places else ""
    return InputError(
        f"{request.path} {seen}.{choices} Name the path to the documents with --records (records= "
        'in Python); in it, "." alone is the top level and "*" stands for every key.'
    )
