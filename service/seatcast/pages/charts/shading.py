"""How a place is filled: by its favourite's chance or, once results come, by how far its count is."""

from dataclasses import replace

from seatcast.pages.charts.canvas import Key
from seatcast.pages.colours import MUTED, edge
from seatcast.pages.figures import chance
from seatcast.pages.places import Place
from seatcast.pages.subject import Subject
from seatcast.wording.language import _, percent

SAFE, LIKELY = 0.95, 0.75
STRONG, MIDDLING, PALE, PALEST = 1, 0.62, 0.32, 0.2


def shades(subject: Subject) -> dict[str, Key]:
    if subject.final:
        return {"declared": Key(MUTED, _("Declared"))}
    if subject.counting:
        return {
            "declared": Key(MUTED, _("Declared")),
            "called": Key(MUTED, _("Called"), mark="dotted"),
            "counting": Key(MUTED, _("Leading"), opacity=0.5),
            "waiting": Key(MUTED, _("Forecast only"), opacity=PALEST),
        }
    safe, likely = percent(100 * SAFE), percent(100 * LIKELY)
    return {
        "safe": Key(MUTED, _("{chance} or more", chance=safe), opacity=STRONG),
        "likely": Key(MUTED, _("{low} to {high}", low=likely, high=safe), opacity=MIDDLING),
        "close": Key(MUTED, _("under {chance}", chance=likely), opacity=PALE),
    }


def fill(subject: Subject, place: Place, by_shade: dict[str, Key]) -> Key:
    """Its `name` is what to say on hovering."""
    probability = place.favourite.p_win
    shade = "safe" if probability >= SAFE else "likely" if probability >= LIKELY else "close"
    key = by_shade.get(shade) or by_shade[place.status]
    standing = chance(probability) if place.status == "waiting" else key.name
    return replace(
        key,
        colour=edge(subject.colour(subject.side_of.get(place.leader, place.leader))),
        name=f"{place.name}: {subject.name(place.leader)}, {standing}",
    )
