"""The odds of a majority, for the election's coalitions and the likeliest minimal ones."""

from seatcast.pages.charts.canvas import SMALL, Canvas, paint, text_width, wrap
from seatcast.pages.charts.chart import Chart
from seatcast.pages.colours import FAINT, MUTED
from seatcast.pages.subject import Entry, Subject

MOST_DECLARED, MOST_FOUND, MOST_SWATCHES = 12, 6, 8
ROW, LINE = 44, 16


def coalitions_chart(subject: Subject, width: float) -> Chart:
    document = subject.document
    declared = [bloc for bloc in document["coalitions"] if not subject.chosen or bloc["id"] in subject.chosen]
    alone = [party for party in subject.ranked if party["p_majority"] >= 0.01][:MOST_FOUND]
    listed = {frozenset(bloc["parties"]) for bloc in declared}
    found = [
        one
        for one in document["majorities"]
        if len(one["parties"]) > 1 and frozenset(one["parties"]) not in listed
    ]
    sections = {
        "Alone": [_row(party["name"], [party["id"]], party["seats"]["mean"], party) for party in alone],
        "Coalitions": [
            _row(bloc["id"], subject.by_size(bloc["parties"]), bloc["seats"]["mean"], bloc)
            for bloc in declared
        ],
        "Other combinations, by arithmetic alone": [
            _row(subject.names(one["parties"]), one["parties"], one["mean_seats"], one)
            for one in found[:MOST_FOUND]
        ],
    }
    if not (alone or declared):
        sections = {"Combinations, by arithmetic alone": sections.popitem()[1]}
    canvas = Canvas(width)
    rows: list[Entry] = []
    for heading, entries in sections.items():
        if entries:
            canvas.text(0, canvas.height + 14, heading.upper(), size=11, colour=MUTED, bold=True)
            canvas.height += 22
        for row in sorted(entries, key=lambda row: -row["p_majority"])[:MOST_DECLARED]:
            _draw_row(canvas, subject, row)
            rows.append(row | {"parties": " + ".join(row["parties"])})
        canvas.height += 8 * bool(entries)
    told = "; ".join(f"{row['name']} {subject.odds(row['p_majority'])}" for row in rows)
    return Chart(
        title="Who has a majority" if subject.final else "Who could reach a majority",
        subtitle=("" if subject.final else "The chance of holding more than half of the seats. ")
        + f"A majority takes {subject.majority}.",
        alt=f"Bar chart of the chance of a majority: {told or 'none was found'}.",
        rows=rows,
        drawing=canvas,
    )


def _row(name: str, parties: list[str], seats: float, odds: Entry) -> Entry:
    return {"name": name, "parties": parties, "mean_seats": seats, "p_majority": odds["p_majority"]}


def _draw_row(canvas: Canvas, subject: Subject, row: Entry) -> None:
    y, track, members = canvas.height, canvas.width - 50, row["parties"][:MOST_SWATCHES]
    for position, party in enumerate(members):
        canvas.dots([(5.5 + 9 * position, y + 9.5)], 5, subject.name(party), **paint(subject.colour(party)))
    left = 9 * len(members) + 8
    seats = f"{'' if subject.final else 'about '}{row['mean_seats']:,.0f} seats"
    canvas.text(canvas.width, y + 14, seats, size=SMALL, colour=MUTED, anchor="end")
    lines = wrap(row["name"], canvas.width - left - text_width(seats, SMALL) - 8, bold=True)
    for number, line in enumerate(lines):
        canvas.text(left, y + 14 + LINE * number, line, bold=True)
    y += LINE * max(len(lines) - 1, 0)
    canvas.add("rect", row["name"], x=0, y=y + 21, width=track, height=12, fill=FAINT)
    if members:
        canvas.box(0, y + 21, track * row["p_majority"], 12, subject.colour(members[0]), row["name"])
    canvas.text(canvas.width, y + 32, subject.odds(row["p_majority"]), size=14, anchor="end", bold=True)
    canvas.height = y + ROW
