"""Binary data written as text: uuencode, base64, keys and hashes."""

import re

LONG = 50  # characters without a space; few things so long are made of words
# For RE2: a text without this has no block of encoded lines.
SIGN = r"(?m)M[ -`]{40,}$|[A-Za-z0-9+/]{60}$"

_UUENCODED = r"""
    (?:^begin\ [0-7]{3,4}\ .*\n)?
    (?P<uu>(?:^[>|:\ ]*+M[\ -`]{40,}+$\n?)++)
    (?:(?:^[\ -`]*+\n){0,3}end$)?
"""
_BASE64 = r"(?P<base64>(?:^[A-Za-z0-9+/]{60,}+$\n?)++)(?:^[A-Za-z0-9+/]++(?P<padding>={1,2})?$)?"
_BLOCK = re.compile(f"{_UUENCODED}|{_BASE64}", re.MULTILINE | re.VERBOSE)
_WORDLIKE = re.compile(r"[a-z]{3,}|[A-Z]{3,20}\b|[^\x00-\x7f]+")
_LONG_RUN = re.compile(rf"[!-~]{{{LONG},}}")


def without_blocks(text: str) -> str:
    """Whole lines of encoded data go, with the short line that ends them."""

    def replacement(block: re.Match[str]) -> str:
        if not _is_noise(block["uu"] or block["base64"]):
            return block[0]
        last = block[0][len(block["base64"]) :] if block["base64"] else ""
        is_prose = len(last) % 4 or last.istitle() and last.isalpha()
        return f"\n\n{last}" if is_prose else "\n\n"

    return _BLOCK.sub(replacement, text)


def without_runs(chunk: str) -> str:
    """For encoded data that does not stand in lines of its own."""
    return _LONG_RUN.sub(lambda run: "." if _is_noise(run[0]) else run[0], chunk)


def _is_noise(text: str) -> bool:
    """Chance puts about a quarter of the characters in runs of letters of one case."""
    return 2 * sum(map(len, _WORDLIKE.findall(text))) < len(text) - text.count(" ")
