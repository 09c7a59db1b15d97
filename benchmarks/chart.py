"""Draws heddle's leads as SVG bars, on a logarithmic scale that starts at 1x."""
import math
from html import escape

ROW, TOP, PLOT, MARGIN = 22, 56, 480, 56
AHEAD, BEHIND = "#1a7f64", "#c4432b"


def text(x: float, y: float, anchor: str, content: str, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y}" text-anchor="{anchor}" {style}>{escape(content)}</text>'


def draw_leads(leads: dict[str, float]) -> str:
    """A lead of 0 is shown as a failure."""
    powers = [math.log2(lead) for lead in leads.values() if lead]
    low, high = math.floor(min([0, *powers])), math.ceil(max([1, *powers]))
    left = 24 + 7.5 * max(map(len, leads))
    width, height = math.ceil(left + PLOT + MARGIN), TOP + ROW * len(leads) + 12

    def x(power: float) -> float:
        return left + PLOT * (power - low) / (high - low)

    parts = [f'<rect width="{width}" height="{height}" fill="white"/>',
             text(12, 22, "start", "heddle's lead over the best peer on each workload", 'font-weight="bold"')]
    for power in range(low, high + 1):
        parts += [f'<path d="M{x(power):.1f} {TOP - 4}V{height - 10}" stroke="{"#ddd" if power else "#444"}"/>',
                  text(x(power), TOP - 10, "middle", f"{2 ** power:g}x", 'fill="#666"')]
    for index, (name, lead) in enumerate(sorted(leads.items(), key=lambda item: -item[1])):
        y = TOP + ROW * index
        start, end = sorted((x(0), x(math.log2(lead or 1))))
        colour = AHEAD if lead >= 1 else BEHIND
        parts += [text(left - 10, y + 14, "end", name),
                  f'<rect x="{start:.1f}" y="{y + 2}" width="{end - start:.1f}" height="{ROW - 6}" fill="{colour}"/>',
                  text(end + 6, y + 14, "start", f"{lead:.2f}x" if lead else "failed")]
    head = (f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            'font-family="sans-serif" font-size="13">')
    return "\n".join([head, *parts, "</svg>\n"])
