"""What one date, as people write it, can mean."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, timedelta
from functools import cache
from typing import NamedTuple

from icu4py.messageformat import MessageFormat

from gpu_topics.defaults import DATE_ORDERS

_MONTH_LANGUAGES = ("en", "de", "de_AT", "fr", "es", "it", "pt", "nl", "ru")
_MONTHS_THAT_ICU_LACKS = {2: "fevrier", 3: "maerz mrz", 8: "aout", 12: "decembre"}
_SEASONS = {"winter": 1, "spring": 4, "summer": 7, "autumn": 10, "fall": 10}
_PARTS = {"q": "quarter", "qtr": "quarter", "quarter": "quarter", "quartal": "quarter", "h": "half"}
_PARTS |= dict.fromkeys(("w", "wk", "week", "kw"), "week")
_FILLERS = {"st", "nd", "rd", "th", "of", "fy", "ay", "season", "年", "月", "년", "월", "m"}
_TWO_YEARS = re.compile(r"\s*(\d{4})\s*[-/\u2013]\s*(\d\d)\s*")
_LONGEST = 100
_UNIX_EPOCH, _EXCEL_EPOCH = date(1970, 1, 1), date(1899, 12, 30)
_UNIX_TICKS = {9: 1, 10: 1, 12: 10**3, 13: 10**3, 16: 10**6, 19: 10**9}  # a second, by digits
_SEASON_NOTE = "Values such as 2019-20 were read as seasons, each under its first year."


class Moment(NamedTuple):
    """A day of the `unit` that the text names, such as a month; and what was assumed."""

    day: date
    unit: str
    note: str = ""


@cache
def _months() -> dict[str, int]:
    """Names, and their beginnings of three letters or more where those fit one month."""
    found: dict[str, set[int]] = {}
    forms = [MessageFormat("{day,date,MMMM LLLL MMM}", language) for language in _MONTH_LANGUAGES]
    for month in range(1, 13):
        names = " ".join(form.format({"day": date(2000, month, 15)}) for form in forms)
        for name in re.findall(r"\w+", f"{names} {_MONTHS_THAT_ICU_LACKS.get(month, '')}".lower()):
            for length in range(3, len(name) + 1):
                found.setdefault(name[:length], set()).add(month)
    return {start: months.pop() for start, months in found.items() if len(months) == 1}


def month_names() -> set[str]:
    return set(_months())


def month_number(word: str) -> int | None:
    return _months().get(word.casefold().rstrip("."))


class Reader:
    """Reads the `values` of one column, whose look as a whole settles some spellings."""

    def __init__(self, values: Sequence[str], given_order: str | None) -> None:
        self.given_order = given_order
        self.this_year = date.today().year
        self.seasons = given_order != "ym" and _are_seasons(values)
        # As a number in a spreadsheet, 040321 loses its first zero.
        six = [value for value in values if re.fullmatch(r"\s*\d{6}(\.0*)?\s*", value)]
        self.six_digits = 4 * len(six) > len(values)
        self.after_months: dict[str, str] = {}  # texts like "Jan-21", and their numbers

    def readings(self, text: str) -> dict[str, Moment]:
        """What the text means in each order of day, month and year that makes it a date."""
        found = {}
        if len(text := text.strip()) <= _LONGEST:
            numbers = re.findall(r"\d+", text)
            words = [w for w in re.findall(r"[^\W\d_]+", text.casefold()) if w not in _FILLERS]
            for order in DATE_ORDERS:
                with suppress(ValueError, OverflowError):
                    found[order] = self._read(text, numbers, words, order)
        return found

    def day_without_year(self) -> str | None:
        """A value like "Jan-30", if the column could as well hold days as years."""
        if self.given_order or any(int(number) > 31 for number in self.after_months.values()):
            return None
        unlikely = (
            text
            for text, number in self.after_months.items()
            if len(number) == 1 or int(number) > self.this_year % 100 or text.startswith(number)
        )
        return next(unlikely, None)

    def _read(self, text: str, numbers: list[str], words: list[str], order: str) -> Moment:
        if match := re.fullmatch(r"(\d{4}|\d{6,7})(\.0*)?|(\d{5}|\d{8,})(\.\d*)?", text):
            return self._from_number(match[1] or match[3], order)
        if named := [_months()[word] for word in words if word in _months()]:
            return self._with_month(text, named[-1], numbers)  # "mar" is also a Tuesday
        if len(words) == 1 and words[0] in _PARTS:
            return self._from_part(text, _PARTS[words[0]], numbers)
        if len(numbers) == 3 or (len(numbers) > 3 and 4 in map(len, numbers[:3])):
            return self._from_parts(numbers[:3], order)
        if len(words) == 1 and words[0] in _SEASONS and len(numbers) in (1, 2):
            month = 12 if words == ["winter"] and len(numbers) == 2 else _SEASONS[words[0]]
            return self._moment("year", numbers[0], month)
        if not words and len(numbers) == 2:
            return self._from_pair(text, *numbers)
        if not words and len(numbers) == 1 and re.match(r"(?i)[fa]y|\d{4}\s*[年년]", text):
            return self._moment("year", numbers[0])
        raise ValueError(text)

    def _with_month(self, text: str, month: int, numbers: list[str]) -> Moment:
        if len(numbers) == 1:
            if len(numbers[0]) <= 2:
                self.after_months[text] = numbers[0]
            return self._moment("month", numbers[0], month)
        day, year = numbers
        if len(day) == 4 or (len(year) != 4 and self.given_order == "ymd"):
            day, year = year, day
        return self._moment("day", year, month, day)

    def _from_part(self, text: str, part: str, numbers: list[str]) -> Moment:
        """A week, a quarter or a half of a year."""
        first, second, *weekday = numbers
        year_first = len(first) > len(second) or (len(first) == len(second) and text[0].isdigit())
        year, number = (first, int(second)) if year_first else (second, int(first))
        if part == "week":  # its Thursday decides which month and year it belongs to
            start = self._moment("day" if weekday else "week", year)
            day = date.fromisocalendar(start.day.year, number, int(weekday[0]) if weekday else 4)
            return start._replace(day=day)
        if weekday:  # "Q1 2019/20" starts in no known month
            return self._moment("year", year)._replace(note=_SEASON_NOTE)
        unit, months = ("quarter", 3) if part == "quarter" else ("year", 6)
        return self._moment(unit, year, months * (number - 1) + 1)

    def _from_pair(self, text: str, first: str, second: str) -> Moment:
        if _follows(first, second) and (self.seasons or len(second) == 4 or not text[0].isdigit()):
            return self._moment("year", first)._replace(note=_SEASON_NOTE)
        if len(first) == 4 or (len(second) != 4 and self.given_order == "ym"):
            return self._moment("month", first, second)
        if len(second) == 4 or self.given_order == "my":
            return self._moment("month", second, first)
        raise ValueError(text)

    def _from_parts(self, numbers: list[str], order: str) -> Moment:
        parts = dict(zip("ymd" if len(numbers[0]) == 4 else order, numbers, strict=True))
        return self._moment("day", parts["y"], parts["m"], parts["d"])

    def _from_number(self, digits: str, order: str) -> Moment:
        if len(digits) == 7 or (len(digits) == 5 and self.six_digits):
            digits = "0" + digits
        size = len(digits)
        if size == 4:
            return self._moment("year", digits)
        if size == 6 and len(order) == 2:
            year, month = (digits[:4], digits[4:]) if order == "ym" else (digits[2:], digits[:2])
            if "1500" <= year < "2100":
                return self._moment("month", year, month)
        if size in (8, 10, 12, 14) and ("15" if size in (8, 14) else "19") <= digits[:2] <= "20":
            with suppress(ValueError):
                return self._moment("day", digits[:4], digits[4:6], digits[6:8])
        if size in (6, 8):
            return self._from_parts([digits[:2], digits[2:4], digits[4:]], order)
        if size == 5 and digits[0] != "0":
            note = "Five-digit numbers were read as Excel's days since 1900."
            return Moment(_EXCEL_EPOCH + timedelta(int(digits)), "day", note)
        if size in _UNIX_TICKS:
            day = _UNIX_EPOCH + timedelta(seconds=int(digits) // _UNIX_TICKS[size])
            return Moment(day, "day", "Long numbers were read as Unix times, in UTC.")
        raise ValueError(digits)

    def _moment(self, unit: str, year: str, month: str | int = 1, day: str | int = 1) -> Moment:
        if len(year) == 4:
            return Moment(date(int(year), int(month), int(day)), unit)
        if len(year) != 2:
            raise ValueError(year)
        latest = self.this_year - (self.this_year - int(year)) % 100
        note = f"Two-digit years were read as {self.this_year - 99} to {self.this_year}."
        return Moment(date(latest, int(month), int(day)), unit, note)


def _follows(year: str, next_year: str) -> bool:
    return len(year) == 4 and len(next_year) in (2, 4) and f"{int(year) + 1}".endswith(next_year)


def _are_seasons(values: Sequence[str]) -> bool:
    """Alone, "2010-11" is a month. Beside "2011-12" or "2019-20", and no other month, it is not."""
    pairs = {match.groups() for match in map(_TWO_YEARS.fullmatch, values) if match}
    months = {pair for pair in pairs if 1 <= int(pair[1]) <= 12}
    seasons = {pair for pair in pairs if _follows(*pair)}
    return months <= seasons and (len(seasons) > 1 or seasons != months)
