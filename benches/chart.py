"""The benchmark's rows as an SVG bar chart."""

from html import escape

from scenes import Json
from table import by_run

COLOURS = {"sinew": "#d1495b", "sinew-avx2": "#e8a0a9", "rapier": "#00798c", "box3d": "#66a182", "jolt": "#8d96a3"}
OTHER_COLOUR = "#edae49"
# In pixels.
WIDTH, NAME_WIDTH, LONGEST_BAR, BAR_HEIGHT, GAP, TOP = 720, 100, 480, 14, 12, 34


def text(x: float, y: float, words: str, size: int = 11) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" font-size="{size}">{escape(words)}</text>'


def draw(rows: list[Json]) -> str:
    """Each scene's bars are scaled to its slowest engine."""
    parts, y = [text(GAP, TOP - GAP, "Milliseconds a step; shorter is faster", 14)], TOP
    for (scene, _), run in by_run(rows).items():
        parts.append(text(GAP, y + BAR_HEIGHT - 3, scene, 12))
        slowest = max(row["median_ms"] for row in run.values())
        for engine, row in run.items():
            length, colour = LONGEST_BAR * row["median_ms"] / slowest, COLOURS.get(engine, OTHER_COLOUR)
            size = f'width="{length:.0f}" height="{BAR_HEIGHT - 2}"'
            parts.append(f'<rect x="{NAME_WIDTH}" y="{y}" {size} fill="{colour}"/>')
            parts.append(text(NAME_WIDTH + length + 4, y + BAR_HEIGHT - 4, f"{engine} {row['median_ms']:.3g}"))
            y += BAR_HEIGHT
        y += GAP
    head = f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y}" font-family="sans-serif">'
    return "\n".join([head, '<rect width="100%" height="100%" fill="white"/>', *parts, "</svg>\n"])
