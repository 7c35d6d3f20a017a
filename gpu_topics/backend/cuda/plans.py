"""How each kernel is compiled and laid out on the grid, given its arguments."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

WARP = 32
Arguments = dict[str, Any]


@dataclass(frozen=True)
class Plan:
    threads_per_item: int = 1
    block: int = 256
    shared_bytes: int = 0
    constants: dict[str, int] = field(default_factory=dict)


def team_size(width: int) -> int:
    """The fewest threads that hold a row at 8 float4s each (see `categorical.cuh`), or a warp."""
    return next((team for team in (4, 8, 16) if width <= 32 * team), WARP)


def _lda_plan(arguments: Arguments, shared_rows: int = 2) -> Plan:
    width = int(arguments["width"])
    listed = int(arguments.get("listed", 0) > 0)
    team = WARP if listed else team_size(width)
    block = 2 * WARP if width <= 1024 else WARP
    team_floats = shared_rows * width + (16 if team < WARP else 0)
    constants = {"WIDTH": width, "TEAM": team, "BLOCK": block, "LISTED": listed}
    constants["BATCHED"] = int(arguments.get("chains", 1) > 1)
    block_floats = team_floats * (block // team) + (2 * width if team < WARP else 0)
    return Plan(team, block, 4 * block_floats, constants)


def _spread_plan(arguments: Arguments) -> Plan:
    width = int(arguments["width"])
    return Plan(WARP, WARP, 8 * width, {"WIDTH": width, "TEAM": WARP})


def _window_plan(arguments: Arguments) -> Plan:
    width = int(arguments["width"])
    block = 2 * WARP if width <= 1024 else WARP
    constants = {"WIDTH": width, "TEAM": WARP, "BLOCK": block, "WINDOW": int(arguments["window"])}
    return Plan(WARP, block, 4 * 3 * width * (block // WARP), constants)


PLANS: dict[str, Callable[[Arguments], Plan]] = {
    "count_by_document": lambda _: Plan(WARP),
    "count_by_word": lambda _: Plan(),
    "draw_uniformly": lambda _: Plan(WARP),
    "hash_pieces": lambda _: Plan(),
    "invert_counts": lambda _: Plan(),
    "publish_window": lambda _: Plan(WARP),
    "list_words": lambda _: Plan(WARP),
    "merge_neighbours": lambda _: Plan(block=128),
    "sample_lda": _lda_plan,
    "sample_phrases": lambda arguments: _lda_plan(arguments, shared_rows=1),
    "sample_window": _window_plan,
    "scale_columns": lambda _: Plan(WARP),
    "spread_tokens": _spread_plan,
    "weigh_counts": lambda arguments: Plan(int(arguments["width"])),
}
