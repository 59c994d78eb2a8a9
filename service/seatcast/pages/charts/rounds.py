"""One district's count, round by round, as votes pass from those who are out to those who are left."""

from dataclasses import replace

from seatcast.engine.counting.transfers.expected import ExpectedRound
from seatcast.engine.counting.transfers.kinds import label_of
from seatcast.engine.declared.names import OTHERS
from seatcast.engine.notices import N_
from seatcast.engine.outcomes.districts import DistrictOdds
from seatcast.pages import story
from seatcast.pages.charts.canvas import SMALL, Canvas, Key, text_width
from seatcast.pages.charts.chart import Chart
from seatcast.pages.colours import BLACK, FAINT, INK, WHITE, contrast, edge
from seatcast.pages.subject import Subject
from seatcast.platform.problems import Refusal
from seatcast.wording.language import _, percent

BAR, NAME_LINE = 20, 14


def rounds_chart(subject: Subject, width: float) -> Chart:
    place = subject.featured
    if not (place.odds and (rounds := place.odds.rounds)):
        raise Refusal(404, "This chart is for rules that transfer votes, such as `stv` or `two-round`.")
    rounds = _as_forecast(place.odds) if subject.two_rounds else rounds
    party_of = {one.id: one.party for one in place.odds.candidates}
    # Those who last longest are on the left, so that their bars grow from one edge.
    standing = {
        name: (number, share) for number, one in enumerate(rounds) for name, share in one.percent.items()
    }
    names = sorted(standing, key=lambda name: (name == OTHERS, -standing[name][0], -standing[name][1]))
    parties = {name: _party(subject, party_of.get(name, name)) for name in names}
    colours = {name: edge(subject.colour(party)) for name, party in parties.items()}
    # Running mates share a colour, so their bars have a line for the name.
    bar = BAR + NAME_LINE * place.shared
    canvas, y, told = Canvas(width), 0.0, []
    for number, one in enumerate(rounds, 1):
        elected = N_("Elected: {names}.") if place.status == "declared" else N_("Would be elected: {names}.")
        events = [_(elected, names=subject.names(one.elected))] * bool(one.elected)
        if one.excluded and len(rounds) > 2:
            events.append(_("Out: {names}.", names=subject.names(one.excluded)))
        label = _("Round {number}", number=number)
        y, x = canvas.caption(y, label, " ".join(events)) + 2, 0.0
        canvas.add("rect", x=0, y=y, width=width, height=bar, fill=FAINT)
        shares = {name: one.percent[name] for name in names if name in one.percent}
        if subject.two_rounds:
            shares = dict(sorted(shares.items(), key=lambda one: (one[0] == OTHERS, -one[1])))
        for name, share in shares.items():
            length, figure = width * share / 100, percent(share, 1)
            canvas.box(
                x, y, max(length - 1, 0.3), bar, colours[name], f"{subject.name(name)}: {percent(share, 1)}"
            )
            ink = max((WHITE, BLACK), key=lambda ink: contrast(ink, colours[name]))
            if place.shared and (short := _shortened(subject.name(name), length - 6)):
                canvas.text(x + 4, y + 14.5, short, size=SMALL, colour=ink)
            if text_width(figure, SMALL, True) + 8 < length:
                canvas.text(x + 4, y + bar - 5.5, figure, size=SMALL, colour=ink, bold=True)
            x += length
        if not place.shared:
            canvas.add("path", d=f"M{width / 2} {y - 3:.0f}v6m0 {BAR - 6}v6", stroke=INK, stroke_width=1.5)
        y += bar + 8
        told.append(
            f"{label}: "
            + ", ".join(f"{subject.name(name)} {percent(share)}" for name, share in shares.items())
        )
    if not place.shared:
        canvas.centred(width / 2, y + 8, percent(50))
        y += 16
    keys = (Key(colours[name], subject.name(parties[name] if place.shared else name)) for name in names)
    canvas.height, canvas.keys = y - 4, list(dict.fromkeys(keys))
    return Chart(
        title=story.of_place(subject, place, _("Round by round")),
        subtitle="" if subject.final else _("Shares of the vote. Those not yet counted are the forecast's."),
        alt="; ".join(told) + ".",
        rows=[
            {
                "round": number,
                "id": name,
                "percent": share,
                "elected": name in one.elected,
                "excluded": name in one.excluded,
            }
            for number, one in enumerate(rounds, 1)
            for name, share in one.percent.items()
        ],
        drawing=canvas,
    )


def _party(subject: Subject, name: str) -> str:
    """The declared party of a numbered running mate or of a second candidate. Anyone else stands alone."""
    return label if subject.election.declares(label := label_of(subject.election, name)) else name


def _shortened(name: str, room: float) -> str | None:
    """The whole name or else its last word before any bracket, if that fits."""
    forms = (name, *name.partition(" (")[0].split()[-1:])
    return next((form for form in forms if text_width(form, SMALL) < room), None)


def _as_forecast(odds: DistrictOdds) -> list[ExpectedRound]:
    """Two rounds with the means that the rest of a page gives, in place of one count's shares."""
    first, *later = odds.rounds
    means = {one.id: one.percent.mean for one in odds.parties}
    rounds = [replace(first, percent={name: means.get(name, share) for name, share in first.percent.items()})]
    for second in later:
        pairings = (
            one
            for one in (odds.runoff.pairings if odds.runoff else ())
            if {*one.parties} == second.percent.keys()
        )
        if pairing := next(pairings, None):
            shares = {name: one.mean for name, one in zip(pairing.parties, pairing.percent, strict=True)}
            second = replace(second, percent=shares, elected=[max(shares, key=shares.__getitem__)])
        rounds.append(second)
    return rounds
