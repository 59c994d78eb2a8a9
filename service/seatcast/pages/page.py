"""A forecast's page, and the pages of its places, as their templates see them."""

import base64
import hashlib
import math
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from urllib.parse import quote

from seatcast.engine.run.catalog import STAGES
from seatcast.features.questions.changes import Changes
from seatcast.pages import builder, card, gallery, night, story
from seatcast.pages.charts.chart import Chart
from seatcast.pages.html import render
from seatcast.pages.look import Look
from seatcast.pages.places import Place
from seatcast.pages.polls import ListedPoll, columns, latest_polls
from seatcast.pages.sections import sections_of
from seatcast.pages.subject import Subject
from seatcast.platform.database import now
from seatcast.platform.web.links import link
from seatcast.platform.web.readers import Content
from seatcast.wording.language import _
from seatcast.wording.readers import for_readers

WIDE, NARROW = 544, 328
# Larger draws are fetched when the builder is first used.
MOST_INLINE_BYTES = 24_000
CHECK_SECONDS, NIGHT_CHECK_SECONDS = 30, 5


@dataclass(frozen=True)
class Figure:
    name: gallery.ChartName
    chosen: Sequence[str]
    wide: Chart
    narrow: Chart | None
    """None for a drawing with no words, which can be shown at any size."""


@dataclass(frozen=True, eq=False)
class Page:
    subject: Subject
    look: Look
    origin: str
    """Where the request came to."""
    follows: bool
    """Whether it is an election's page, which takes each newer forecast."""
    only: Collection[str] = ()
    changes: Changes | None = None

    @cached_property
    def sections(self) -> set[str]:
        return sections_of(self.subject, self.only)

    @property
    def lead(self) -> gallery.ChartName | None:
        lead = gallery.lead_chart(self.subject)
        return lead if {lead, "headline"} <= self.sections else None

    @property
    def permanent(self) -> str:
        return f"/forecasts/{self.subject.document.id}"

    @property
    def latest(self) -> str | None:
        return (id := self.subject.row.election_id) and f"/elections/{quote(id)}"

    @property
    def path(self) -> str:
        return (self.follows and self.latest) or self.permanent

    @property
    def check_seconds(self) -> int:
        election = self.subject.election
        polling_day = election.date == election.day(now()) and not self.subject.final
        return NIGHT_CHECK_SECONDS if self.subject.counting or polling_day else CHECK_SECONDS

    @property
    def version(self) -> str:
        """It changes with what the editors set, so that an open page takes a correction."""
        return hashlib.sha256(repr(self.look.house).encode()).hexdigest()[:12]

    @property
    def source(self) -> str:
        return story.source(self.subject, self.look.house.settings.publisher)

    @property
    def headline(self) -> str:
        return (self.look.in_own_language and self.look.house.settings.headline) or story.headline(
            self.subject
        )

    @property
    def preview(self) -> str:
        return self.absolute(
            self.look.house.asset("preview") or self.look.address(f"/v1{self.permanent}/preview.png")
        )

    def absolute(self, address: str) -> str:
        service = self.look.house.settings.service_url
        return service.rstrip("/") + address.removeprefix(link("")) if service else self.origin + address

    def address(self, place: Place, only: str | None = None) -> str:
        return self.look.address(self.path + card.path(place), only=only)

    def figure(self, name: gallery.ChartName) -> Figure:
        subject = self.subject
        # The editors know which coalitions are thinkable. Readers can try any other in the builder.
        if name == "coalitions" and subject.coalitions:
            subject = replace(subject, chosen=[one.id for one in subject.coalitions])
        wide = gallery.draw(name, subject, WIDE)
        worded = wide.drawing.root.find(".//text") is not None
        return Figure(name, subject.chosen, wide, gallery.draw(name, subject, NARROW) if worded else None)

    @property
    def inline_draws(self) -> str:
        """An embed holds its own, as a sandbox would keep it from fetching them."""
        packed = builder.packed_draws(self.subject)
        return base64.b64encode(packed).decode() if self.only or len(packed) <= MOST_INLINE_BYTES else ""

    @property
    def caveats(self) -> list[str]:
        return [] if self.subject.final else for_readers(self.subject.document, self.subject.any_name)

    @property
    def explanation(self) -> str:
        document = self.subject.document
        stages = [document.model, document.geography][: 1 + (len(document.districts) > 1)]
        return " ".join(_(STAGES[stage["type"]].explanation) for stage in stages)

    @property
    def listed_districts(self) -> list[Place]:
        """The closest first, or else the largest."""
        subject = self.subject
        if subject.has_lists:
            return sorted(subject.districts, key=lambda place: -round(place.seats))
        return sorted(
            subject.districts,
            key=lambda place: (place.favourite.p_win, place.settled, place.majority or math.inf),
        )

    @cached_property
    def polls(self) -> list[ListedPoll]:
        return latest_polls(self.subject) if self.subject.campaigning else []

    @property
    def poll_columns(self) -> Sequence[str]:
        return columns(self.subject)

    @property
    def survey_choices(self) -> list[str]:
        """The parties and groups that a survey measured, the largest first."""
        votes: Counter[str] = Counter()
        for area in self.subject.document.areas:
            votes.update({one.id: area.population * one.percent.mean for one in area.parties})
        return [id for id, _votes in votes.most_common()]


def forecast_page(page: Page) -> Content:
    return _render("forecast.html", page)


def place_page(page: Page, place: Place) -> Content:
    return _render("place.html", page, place=place)


def _render(template: str, page: Page, **context: object) -> Content:
    subject = page.subject
    helpers = {"story": story, "night": night, "card": card, "builder": builder}
    context |= {"page": page, "subject": subject, "forecast": subject.document, "embedded": bool(page.only)}
    content = render(template, page.look, subject.colours.values(), **helpers, **context)
    content.headers = {**content.headers, "X-Forecast": subject.document.id}
    return content
