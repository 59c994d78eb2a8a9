"""The districts: a square for each where one seat is at stake, and otherwise a bar of expected seats."""

from collections import defaultdict

from seatcast.pages.charts.canvas import SMALL, Canvas, Key, text_width
from seatcast.pages.charts.chart import Chart
from seatcast.pages.charts.shading import fill, shades
from seatcast.pages.colours import INK, LOCAL, MUTED, PAPER
from seatcast.pages.places import Place
from seatcast.pages.subject import Subject
from seatcast.wording.language import _, ngettext, number

MOST_GROUPS, MOST_BARS, MOST_IN_LEGEND = 9, 60, 14
BAR = 20


def districts_chart(subject: Subject, width: float) -> Chart:
    if all(place.seats < 1.001 for place in subject.districts):
        return _squares_chart(subject, subject.districts, width)
    return _bars_chart(subject, subject.districts, width)


def _squares_chart(subject: Subject, districts: list[Place], width: float) -> Chart:
    by_party = defaultdict(list)
    for place in sorted(districts, key=lambda place: -place.favourite.p_win):
        by_party[place.favourite.id].append(place)
    ranked = sorted(by_party, key=lambda party: -len(by_party[party]))
    groups = [(subject.name(party), by_party[party]) for party in ranked[:MOST_GROUPS]]
    if rest := [place for party in ranked[MOST_GROUPS:] for place in by_party[party]]:
        groups.append((_("Others"), rest))

    canvas, by_shade = Canvas(width), shades(subject)
    columns = int(width // min(max((width * 330 / max(len(districts), 1)) ** 0.5, 7), 26))
    pitch, y, told = width / columns, 0.0, []
    for name, group in groups:
        y = canvas.caption(y, name, figures := _standing(subject, group)) + 4
        gains, calls = [], []
        for position, place in enumerate(
            sorted(group, key=lambda place: list(by_shade).index(place.status) if subject.counting else 0)
        ):
            left, top, key = (
                pitch * (position % columns),
                y + pitch * (position // columns),
                fill(subject, place, by_shade),
            )
            side = 0.88 * pitch
            canvas.add(
                "rect",
                key.name,
                x=left,
                y=top,
                width=side,
                height=side,
                fill=key.colour,
                fill_opacity=key.opacity,
            )
            gains += [(left + side / 2, top + side / 2)] * _is_gain(place)
            calls += [(left + side / 2, top + side / 2)] * (key.mark == "dotted")
        if calls:
            canvas.dots(calls, pitch / 3.5, fill=PAPER, pointer_events="none")
        if gains:
            canvas.dots(gains, pitch / 6, fill=INK, stroke=PAPER, stroke_width=0.8, pointer_events="none")
        y += 8 + pitch * -(-len(group) // columns)
        told.append(f"{name} {figures}")
    canvas.height, canvas.keys = y, [] if subject.final else list(by_shade.values())
    if subject.final:
        reading = _("Each square is a district, in its winner's colour.")
    else:
        reading = _("Each square is a district, in its favourite's colour, paler where the chance is lower.")
    return Chart(
        title=_(subject.terms.by_place),
        subtitle=" ".join([reading, *[_("A dot marks a gain.")] * any(map(_is_gain, districts))]),
        alt=ngettext(
            "Grid of {count} district: {figures}.",
            "Grid of {count} districts: {figures}.",
            len(districts),
            figures="; ".join(told),
        ),
        rows=[
            {
                "id": place.key[0],
                "party": place.favourite.id,
                "p_win": place.favourite.p_win,
                "holder": place.holder,
            }
            for place in districts
        ],
        drawing=canvas,
    )


def _standing(subject: Subject, group: list[Place]) -> str:
    if subject.final:
        standing = _("won {count}", count=len(group))
    elif subject.counting:
        standing = _("won or favourite in {count}", count=len(group))
    else:
        standing = _("favourite in {count}", count=len(group))
    gains = sum(map(_is_gain, group))
    return (
        ngettext("{standing}, with {count} gain", "{standing}, with {count} gains", gains, standing=standing)
        if gains
        else standing
    )


def _bars_chart(subject: Subject, districts: list[Place], width: float) -> Chart:
    shown = sorted(districts, key=lambda place: -round(place.seats))[:MOST_BARS]
    rank = {party: position for position, party in enumerate(subject.parties)}
    seated = [party.id for party in subject.parties.values() if party.seats.mean >= 0.05]
    named = seated[:MOST_IN_LEGEND]
    canvas, y = Canvas(width), 0.0
    canvas.keys = [Key(subject.colour(party), subject.name(party)) for party in named]
    canvas.keys += [Key(LOCAL, _("Others"))] * (seated != named)
    left = min(max(text_width(place.name, SMALL) for place in shown) + 9, 0.36 * width)
    unit = (width - left - 30) / shown[0].seats
    for place in shown:
        bottom = canvas.paragraph(y, place.name, SMALL, INK, x=left - 8, room=left - 8, anchor="end")
        x = left
        for one in sorted(place.contenders, key=lambda one: rank[one.id]):
            if (length := unit * one.seats) > 0.8:
                colour = subject.colour(one.id) if one.id in named else LOCAL
                canvas.box(
                    x,
                    y,
                    length - 0.6,
                    BAR - 4,
                    colour,
                    f"{place.name}: {subject.name(one.id)} {number(one.seats, 1)}",
                )
            x += length
        canvas.text(x + 5, y + 12, number(place.seats), size=SMALL, colour=MUTED)
        y = max(y + BAR, bottom + 2)
    canvas.height = y
    leaders = [(place.name, max(place.contenders, key=lambda one: one.seats)) for place in shown[:5]]
    told = "; ".join(
        _(
            "{district}, {name} with {seats}",
            district=name,
            name=subject.name(one.id),
            seats=number(one.seats, 1),
        )
        for name, one in leaders
    )
    reading = (
        _("Each party's seats.")
        if subject.final
        else _("Each party's seats, on average over the simulated elections.")
    )
    cut = _("These are the {shown} largest of {count} districts.", shown=len(shown), count=len(districts))
    return Chart(
        title=_(subject.terms.by_place),
        subtitle=f"{reading} {cut}" if len(shown) < len(districts) else reading,
        alt=ngettext(
            "Bar chart of seats by party in {count} district. Most seats in the largest: {figures}.",
            "Bar chart of seats by party in {count} districts. Most seats in the largest: {figures}.",
            len(shown),
            figures=told,
        ),
        rows=[
            {"id": place.key[0], "party": one.id, "mean_seats": one.seats, "p_win": one.p_win}
            for place in districts
            for one in place.contenders
            if one.seats
        ],
        drawing=canvas,
    )


def _is_gain(place: Place) -> bool:
    return place.holder not in (None, place.favourite.id)
