"""The election's own map or, without one, its districts as tiles by region."""

import math
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from xml.etree.ElementTree import Element

from seatcast.features.maps.matching import Gazetteer
from seatcast.features.maps.outlines import Map, Outline
from seatcast.pages.charts.canvas import LEADING, Canvas, Key, text_width, wrap
from seatcast.pages.charts.chart import Chart
from seatcast.pages.charts.hemicycle import MOST_IN_LEGEND, counted_keys
from seatcast.pages.charts.shading import fill, shades
from seatcast.pages.colours import BLACK, FAINT, INK, MUTED, PAPER, RULE, WHITE, contrast
from seatcast.pages.places import Place
from seatcast.pages.subject import Subject
from seatcast.wording.language import _

MOST_NAMED = 80
TALLEST = 1.45
NAME_SIZE, GUTTER, FEWEST_ACROSS = 11, 12, 3


class Painter:
    """Fills shapes on a canvas. A page's script finds a place by its shape's `data-place`."""

    def __init__(self, subject: Subject, canvas: Canvas) -> None:
        self.subject, self.canvas, self.shades = subject, canvas, shades(subject)
        self.numbers = {key: position for position, key in enumerate(subject.places)}

    def key(self, place: Place) -> Key:
        return fill(self.subject, place, self.shades)

    def shows_gain(self, place: Place) -> bool:
        return place.is_gain and not place.shared and (place.settled or not self.subject.counting)

    def shape(self, place: Place, path: str, parent: Element | None = None) -> None:
        key = self.key(place)
        faded = {"fill_opacity": key.opacity} if key.opacity < 1 else {}
        self.canvas.add(
            "path", key.name, parent, d=path, fill=key.colour, data_place=self.numbers[place.key], **faded
        )


def map_chart(subject: Subject, width: float) -> Chart:
    map, canvas = subject.map(), Canvas(width)
    constituencies = map.constituencies if map else len(subject.constituencies) > len(subject.districts)
    places = (subject.constituencies if constituencies else None) or subject.districts
    painter = Painter(subject, canvas)
    drawn = _draw_map(painter, map) if map else set()
    by_region = defaultdict(list)
    for place in places:
        if place not in drawn:
            by_region[place.region or ""].append(place)
    rest = [place for region in by_region.values() for place in region]
    if named := len(rest) <= MOST_NAMED:
        # Where the tiles are the whole picture, a few large ones fill it better than a strip.
        across = MOST_NAMED if drawn else math.ceil(math.sqrt(len(rest)))
        for region, inside in (
            by_region.items() if not drawn and len(by_region) < len(rest) / 2 else [("", rest)]
        ):
            canvas.height = canvas.paragraph(canvas.height + 2, region, 12, MUTED, True) + 2
            _draw_named_tiles(painter, sorted(inside, key=_alphabetical), max(across, FEWEST_ACROSS))
    else:
        _draw_regions(painter, by_region)
    leaders = [
        subject.side_of.get(place.leader, place.leader)
        for place in places
        if place.settled or not subject.counting
        for _elector in range(round(place.seats) if subject.office == "president" else 1)
    ]
    canvas.keys = counted_keys(subject, Counter(leaders))
    told = "; ".join(f"{key.name} {key.figure}" for key in canvas.keys)
    if as_bars := named and not drawn and any(place.shared for place in places):
        seated = [side for side in subject.sides if side.seats.mean >= 0.5]
        canvas.keys = [
            Key(subject.colour(side.id), subject.name(side.id)) for side in seated[:MOST_IN_LEGEND]
        ]
    if not subject.final and (subject.counting or not as_bars):
        statuses = {place.status for place in places}
        canvas.keys += [
            key for name, key in painter.shades.items() if name in statuses or not subject.counting
        ]
    if (drawn or not named) and any(painter.shows_gain(place) for place in places):
        canvas.keys.append(Key(INK, _("Gain"), mark="outlined"))
    if as_bars:
        reading = (
            _("Each party's seats.")
            if subject.final
            else _("Each party's seats, on average over the simulated elections.")
        )
    elif subject.counting:
        reading = _(
            "Strong colours are results and calls, which the key counts. Pale ones are leads and the forecast."
        )
    elif subject.final:
        reading = _("The colour shows who came first.")
    else:
        reading = _("The colour shows the favourite, and is paler where the chance is lower.")
    reading += "" if as_bars or subject.document.count else " " + _(subject.terms.map_key)
    return Chart(
        title=_("The map"),
        subtitle=reading,
        alt=_("Map of who is ahead: {figures}.", figures=told or "–"),
        rows=[
            {
                "id": place.key[0],
                "constituency": place.key[1],
                "name": place.name,
                "party": place.leader,
                "p_win": sum(one.p_win for one in place.contenders if one.id == place.leader),
                "holder": place.holder,
                "status": place.status,
            }
            for place in places
        ],
        drawing=canvas,
    )


def _draw_map(painter: Painter, map: Map) -> set[Place]:
    canvas, gazetteer = painter.canvas, Gazetteer(painter.subject.election, map.constituencies)
    found: list[tuple[Outline, Place | None]] = [
        (one, painter.subject.places.get(gazetteer.find(one.label) or ("", None))) for one in map.outlines
    ]
    scale = min((canvas.width - 2) / map.width, TALLEST * canvas.width / map.height)
    left = (canvas.width - scale * map.width) / 2
    group = canvas.add(
        "g",
        transform=f"translate({left:.1f} 1) scale({scale:.5f})",
        stroke=PAPER,
        stroke_width=canvas.width / (450 if map.hexes else 1400) / scale,
        stroke_linejoin="round",
        fill_rule="evenodd",
    )
    for outline, place in found:
        if place:
            painter.shape(place, outline.path, group)
        else:
            canvas.add("path", None, group, d=outline.path, fill="none", stroke=RULE)
    drawn = [(outline, place) for outline, place in found if place]
    if gains := "".join(outline.path for outline, place in drawn if painter.shows_gain(place)):
        weight = canvas.width / (380 if map.hexes else 800) / scale
        canvas.add(
            "path", None, group, d=gains, fill="none", stroke=INK, stroke_width=weight, pointer_events="none"
        )
    for outline, place in drawn:
        x, y, room = left + scale * outline.centre[0], 1 + scale * outline.centre[1], scale * outline.room
        key, size = painter.key(place), min(int(0.85 * room), 13)
        coded = (
            outline.code
            and len(drawn) <= MOST_NAMED
            and size >= 8
            and text_width(outline.code, size, True) < 1.9 * room
        )
        if key.mark == "dotted":
            radius = 2 if coded else min(room / 2.2, 4)
            canvas.dots([(x, y + 0.7 * room * bool(coded))], radius, fill=PAPER, pointer_events="none")
        if coded and outline.code:
            on_colour = max((WHITE, BLACK), key=lambda ink: contrast(ink, key.colour))
            label = canvas.text(
                x,
                y + 0.35 * size,
                outline.code,
                size=size,
                colour=on_colour if key.opacity == 1 else INK,
                anchor="middle",
                bold=True,
            )
            label.set("pointer-events", "none")
    canvas.height = scale * map.height + 8
    return {place for _outline, place in drawn}


def _draw_named_tiles(painter: Painter, places: list[Place], most_across: int) -> None:
    """Each with its name, and a bar that its parties share by their seats."""
    canvas, subject = painter.canvas, painter.subject
    words = (word for place in places for word in place.name.replace("-", "- ").replace("/", "/ ").split())
    longest = min(max([44, *(text_width(word, NAME_SIZE) for word in words)]), 120)
    columns = min(max(int((canvas.width + 4) // (longest + 12)), 1), most_across)
    pitch = (canvas.width + 4) / columns
    bar = round(pitch / 6)
    for start in range(0, len(places), columns):
        row, y = places[start : start + columns], canvas.height
        height = (
            bar + 8 + LEADING * NAME_SIZE * max(len(wrap(place.name, pitch - 11, NAME_SIZE)) for place in row)
        )
        for column, place in enumerate(row):
            x, key = column * pitch, painter.key(place)
            canvas.add("rect", x=x, y=y, width=pitch - 4, height=height, fill=FAINT, fill_opacity=0.6)
            canvas.paragraph(y + bar + 3, place.name, NAME_SIZE, INK, x=x + 4, room=pitch - 11)
            if not any(one.shared for one in places):
                canvas.box(x, y, pitch - 4, bar, key.colour, opacity=key.opacity)
            else:
                _draw_seats(painter, place, x, y, pitch - 4, bar, key.opacity if subject.counting else 1)
            if key.mark == "dotted":
                canvas.dots([(x + pitch / 2 - 2, y + bar / 2)], 2.5, fill=PAPER)
            area = {"x": x, "y": y, "width": pitch - 4, "height": height}
            canvas.add(
                "rect",
                key.name,
                None,
                fill=RULE,
                fill_opacity=0,
                data_place=painter.numbers[place.key],
                **area,
            )
        canvas.height = y + height + 4


def _draw_seats(
    painter: Painter, place: Place, x: float, y: float, width: float, height: float, opacity: float
) -> None:
    seats = {one.id: one.seats for one in place.contenders}
    for id in (id for side in painter.subject.sides for id in side.members):
        if (length := width * seats.get(id, 0) / (place.seats or 1)) > 0.3:
            painter.canvas.box(
                x, y, length, height, painter.subject.colour(painter.subject.side_of[id]), opacity=opacity
            )
            x += length


def _draw_regions(painter: Painter, by_region: dict[str, list[Place]]) -> None:
    """A block of squares for each region, set in columns."""
    canvas = painter.canvas
    columns = min(max(int(canvas.width // 150), 1), len(by_region))
    width = (canvas.width + GUTTER) / columns - GUTTER
    across = int(width // 13)
    pitch, bottoms = width / across, [canvas.height] * columns
    for region, places in by_region.items():
        column = bottoms.index(min(bottoms))
        left = column * (width + GUTTER)
        top = canvas.paragraph(bottoms[column], region, 12, MUTED, True, x=left, room=width) + 2
        for position, place in enumerate(_by_party(painter.subject, places)):
            x, y, side = left + 1 + pitch * (position % across), top + pitch * (position // across), pitch - 2
            painter.shape(place, square := f"M{x:.1f} {y:.1f}h{side:.1f}v{side:.1f}h-{side:.1f}z")
            if painter.key(place).mark == "dotted":
                canvas.dots([(x + side / 2, y + side / 2)], 2.5, fill=PAPER, pointer_events="none")
            if painter.shows_gain(place):
                canvas.add("path", d=square, fill="none", stroke=INK, stroke_width=1.3)
        bottoms[column] = top + pitch * -(-len(places) // across) + 10
    canvas.height = max(bottoms)


def _alphabetical(place: Place) -> str:
    letters = unicodedata.normalize("NFKD", place.name.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def _by_party(subject: Subject, places: Iterable[Place]) -> list[Place]:
    rank = {id: position for position, id in enumerate(subject.parties)}
    return sorted(
        places,
        key=lambda place: (rank.get(place.leader, len(rank)), not place.settled, -place.favourite.p_win),
    )
