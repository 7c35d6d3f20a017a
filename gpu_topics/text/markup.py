"""The text that a browser would show of HTML, whether a whole page or tags among plain text."""

import html
import re
from collections import Counter

_CODE = ("script", "style")
_NOT_PROSE = (*_CODE, "template", "noscript", "iframe", "svg", "nav", "select", "button", "rt")
_BLOCKS = frozenset(
    """address article aside blockquote caption dd details div dt figcaption footer form h1 h2 h3
    h4 h5 h6 header hr li main ol p pre section summary table td th title tr ul""".split()  # noqa: SIM905
)
_INLINE = frozenset(
    "a abbr b code del em font i ins mark ruby s small span strong sub sup u wbr".split()  # noqa: SIM905
)
# Elements that are often, or always, left open. They do not nest.
_OPEN_ENDED = frozenset("br dd dt hr img input li link meta option p td th tr".split())  # noqa: SIM905
_FAMILIAR = _BLOCKS | _INLINE | _OPEN_ENDED | {"html", "head", "body"}
_MAX_DEPTH = 512  # the parser's time grows with the square of the depth

# For RE2: a text without this has no markup.
SIGN = r"<[A-Za-z/!?]|&#?[A-Za-z0-9]+;"
_ESCAPES = re.compile(r"&(?:(?:amp|#0*38|#x0*26);)*(#?[A-Za-z0-9]{2,8};)", re.IGNORECASE)
_TAG_OR_BRACKET = re.compile(
    r"""<(?:(?P<end>/?)(?P<name>[A-Za-z][\w:-]*+)
        (?P<attributes>(?:\s++[\w:-]++){1,8}\s*=(?:"[^"<]*"|[^<>])*+|\s++hidden)?\s*+(?P<empty>/?)>
        |(?P<declaration>!--|!doctype|\?xml))?""",
    re.VERBOSE | re.IGNORECASE,
)
_END_TAG = re.compile(r"</([\w:-]+)")
_QUOTED_VALUE = re.compile(r"""=\s*\\?["']""")


def shown(page: str) -> str:
    """Without menus and controls, and with a blank line between blocks."""
    from selectolax.lexbor import LexborHTMLParser

    tree = LexborHTMLParser(page)
    for node in reversed(tree.css(", ".join([*_NOT_PROSE, "[hidden]"]))):  # inner ones first
        node.decompose()
    if tree.body is None:
        return ""
    for node in tree.body.css("*"):
        if node.tag not in _INLINE and node.tag != "body":
            gap = "\f" if node.tag in _BLOCKS else " "
            node.insert_before(gap)
            node.insert_after(gap)
    blocks = (" ".join(block.split()) for block in tree.body.text().split("\f"))
    return "\n\n".join(filter(None, blocks))


def without_markup(text: str) -> str:
    """A parser would take "x <y and z" or "List<Item>" for a tag, so it is shown only true ones."""
    text = _ESCAPES.sub(lambda escape: html.unescape(f"&{escape[1]}"), text)
    text = text.replace("<![CDATA[", " ")
    last_ends = {end[1].lower(): end.start() for end in _END_TAG.finditer(text)}
    last_comment_end = text.rfind("-->")
    tags = depth = 0
    still_open: Counter[str] = Counter()

    def tag_or_text(found: re.Match[str]) -> str:
        nonlocal tags, depth
        name, opens = (found["name"] or "").lower(), not found["empty"]
        closed, attributes = last_ends.get(name, -1) >= found.start(), found["attributes"] or ""
        if found["declaration"]:
            is_tag = last_comment_end > found.start() or found["declaration"] != "!--"
        elif attributes:
            is_tag = closed or not _is_prose(attributes)
        else:
            is_tag = not opens or closed or name in _FAMILIAR
        if not is_tag or (name == "title" and not closed):
            return "&lt;" + found[0][1:]
        tags += 1
        if found[0].endswith("/>") and name not in _FAMILIAR:
            return " "  # to an HTML parser, <script/> never ends
        if name in _NOT_PROSE and not closed and (name not in _CODE or "src" in attributes):
            return " "  # or it would hide all that follows
        if name and name not in _OPEN_ENDED:
            step = -min(1, still_open[name]) if found["end"] else 1
            still_open[name] += step
            depth += step
        return found[0] if depth <= _MAX_DEPTH or name in _CODE else " "

    page = _TAG_OR_BRACKET.sub(tag_or_text, text)
    return shown(f"<body>{page}") if tags else text


def _is_prose(attributes: str) -> bool:
    """As what stands between the signs in "T<Tc and H=0, spins order, but not for T>Tc"."""
    bare = len(attributes.replace("=", " ").split()) - 2 * attributes.count("=")
    return bare > 2 and not _QUOTED_VALUE.search(attributes)
