"""The districts: a square for each where one seat is at stake, and otherwise a bar of expected seats."""

from collections import defaultdict

from seatcast.pages.charts.canvas import SMALL, Canvas, text_width
from seatcast.pages.charts.chart import Chart
from seatcast.pages.colours import INK, LOCAL, MUTED, PAPER, edge, mix
from seatcast.pages.subject import Entry, Subject, counted

MOST_GROUPS, MOST_BARS, MOST_IN_LEGEND = 9, 60, 14
# The least chance of each shade, its name, and how far it fades to white.
SHADES = ((0.95, "95% or more", 0), (0.75, "75 to 95%", 0.36), (0, "under 75%", 0.68))
BAR = 20


def districts_chart(subject: Subject, width: float) -> Chart:
    districts = subject.document["districts"]
    if all(_expected(district) < 1.001 for district in districts):
        return _squares_chart(subject, [district for district in districts if district["parties"]], width)
    return _bars_chart(subject, districts, width)


def _squares_chart(subject: Subject, districts: list[Entry], width: float) -> Chart:
    by_party = defaultdict(list)
    for district in sorted(districts, key=lambda district: -district["parties"][0]["p_win"]):
        by_party[district["parties"][0]["id"]].append(district)
    ranked = sorted(by_party, key=lambda party: -len(by_party[party]))
    groups = [(subject.name(party), by_party[party]) for party in ranked[:MOST_GROUPS]]
    if rest := [district for party in ranked[MOST_GROUPS:] for district in by_party[party]]:
        groups.append(("Others", rest))

    canvas = Canvas(width)
    columns = int(width // min(max((width * 330 / max(len(districts), 1)) ** 0.5, 7), 26))
    pitch, y, told = width / columns, 0.0, []
    standing = "won" if subject.final else "won or favourite in" if subject.reported else "favourite in"
    for name, group in groups:
        gains = sum(map(_is_gain, group))
        figures = f"{standing} {len(group):,}"
        figures += f", with {counted(gains, 'gain')}" if gains else ""
        canvas.text(0, y + 14, name, bold=True, room=width, then=figures)
        marks = []
        for position, district in enumerate(group):
            first, left, top = (
                district["parties"][0],
                pitch * (position % columns),
                y + 21 + pitch * (position // columns),
            )
            fade = next(fade for least, _, fade in SHADES if first["p_win"] >= least)
            tip = f"{district['name']}: {subject.name(first['id'])}, {subject.verdict(district['id'], first['p_win'])}"
            colour = mix(edge(subject.colour(first["id"])), PAPER, fade)
            canvas.add("rect", tip, x=left, y=top, width=0.88 * pitch, height=0.88 * pitch, fill=colour)
            marks += [(left + 0.44 * pitch, top + 0.44 * pitch)] if _is_gain(district) else []
        if marks:
            canvas.dots(marks, pitch / 6, fill=INK, stroke=PAPER, stroke_width=0.8, pointer_events="none")
        y += 29 + pitch * -(-len(group) // columns)
        told.append(f"{name} {figures}")
    key = [(mix(MUTED, PAPER, fade), label, "") for _, label, fade in SHADES]
    canvas.height = y if subject.final else canvas.legend(y, key)
    shading = (
        "its winner's colour" if subject.final else "its favourite's colour, paler where the chance is lower"
    )
    return Chart(
        title="District by district",
        subtitle=f"Each square is a district, in {shading}."
        + (" A dot marks a gain." if any(map(_is_gain, districts)) else ""),
        alt=f"Grid of {counted(len(districts), 'district')}: {'; '.join(told)}.",
        rows=[
            {"id": one["id"], "party": first["id"], "p_win": first["p_win"], "holder": one["holder"]}
            for one in districts
            for first in one["parties"][:1]
        ],
        drawing=canvas,
    )


def _bars_chart(subject: Subject, districts: list[Entry], width: float) -> Chart:
    shown = sorted(districts, key=lambda district: -round(_expected(district)))[:MOST_BARS]
    rank = {party["id"]: position for position, party in enumerate(subject.ranked)}
    named = [party["id"] for party in subject.ranked[:MOST_IN_LEGEND] if party["seats"]["mean"] >= 0.05]
    legend = [(subject.colour(party), subject.name(party), "") for party in named]
    others = any(party["seats"]["mean"] >= 0.05 for party in subject.ranked[MOST_IN_LEGEND:])
    canvas = Canvas(width)
    y = canvas.legend(0, legend + [(LOCAL, "Others", "")] * others) + 8
    left = min(max(text_width(district["name"], SMALL) for district in shown) + 8, 0.3 * width)
    unit = (width - left - 30) / _expected(shown[0])
    for district in shown:
        canvas.text(left - 8, y + 12, district["name"], size=SMALL, anchor="end", room=left - 8)
        x = left
        for party in sorted(district["parties"], key=lambda party: rank[party["id"]]):
            if (span := unit * (seats := party["seats"]["mean"])) > 0.8:
                colour = subject.colour(party["id"]) if party["id"] in named else LOCAL
                canvas.box(
                    x,
                    y,
                    span - 0.6,
                    BAR - 4,
                    colour,
                    f"{district['name']}: {subject.name(party['id'])} {seats:.1f}",
                )
            x += span
        canvas.text(x + 5, y + 12, f"{_expected(district):.0f}", size=SMALL, colour=MUTED)
        y += BAR
    canvas.height = y
    leaders = [(one["name"], max(one["parties"], key=_seats)) for one in shown[:5] if one["parties"]]
    told = "; ".join(
        f"{name}, {subject.name(party['id'])} with {_seats(party):.1f}" for name, party in leaders
    )
    return Chart(
        title="District by district",
        subtitle=(
            "Each party's seats."
            if subject.final
            else "Each party's seats, on average over the simulated elections."
        )
        + (
            f" These are the {len(shown)} largest of {len(districts):,} districts."
            if len(shown) < len(districts)
            else ""
        ),
        alt=f"Bar chart of seats by party in {counted(len(shown), 'district')}. Most seats in the largest: {told}.",
        rows=[
            {"id": district["id"], "party": party["id"], "mean_seats": _seats(party), "p_win": party["p_win"]}
            for district in districts
            for party in district["parties"]
            if _seats(party)
        ],
        drawing=canvas,
    )


def _seats(party: Entry) -> float:
    return party["seats"]["mean"]


def _expected(district: Entry) -> float:
    return sum(map(_seats, district["parties"]))


def _is_gain(district: Entry) -> bool:
    return district["holder"] not in (None, district["parties"][0]["id"])
