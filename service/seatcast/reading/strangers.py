"""Names that the election does not know: local lists, or figures that are nobody's votes.

Nothing wins a seat because it was not understood. The table's sums and the election's turnout explain what they
can, a name that is too small to matter stands as a local list, and the rest is asked.
"""

from collections import Counter
from collections.abc import Collection, Mapping
from difflib import SequenceMatcher

import numpy as np

from seatcast.engine.declared.election import District, Election
from seatcast.engine.declared.names import OTHERS, fold, is_remainder
from seatcast.reading.candidates import LIST, NO_PARTY
from seatcast.reading.columns import Column
from seatcast.reading.groups import count_alike
from seatcast.reading.headers import IGNORE, spelling, words_of
from seatcast.reading.numbers import peek
from seatcast.reading.parties import Figures, likely_parties, likeness, mentions_remainder
from seatcast.reading.standings import Standings
from seatcast.reading.sums import LEAST_AGREEING, find_totals, is_sum_of_some
from seatcast.reading.tally import BLANK_BALLOTS, UNDECLARED, Tally
from seatcast.reading.vocabulary import (
    ATTRIBUTES,
    INDEPENDENT,
    NON_VOTERS,
    NOT_A_PARTY,
    TOTAL,
    speaks_of_progress,
)

AMONG_OTHERS = "among_others"
"""The meaning of a column that singles out one candidate whose votes are in `others` too."""
EVERYWHERE = 2 / 3
"""Bookkeeping is filled in for every district, and local candidates stand in a few."""
MOST_SURPLUS, MOST_SURPLUS_OF_A_MAJORITY = 1.5, 1.3
"""How many times its expected votes a district can have before a newcomer in it is suspect."""
LEAST_WEIGHTY = 0.03
"""Of all the votes, for a name that wins nothing to be compared with the parties'."""
LEAST_INFLATING = 0.25
"""Of the understood votes, for a figure to be what makes a report too large."""
LARGE = 0.15
"""Of a report's votes."""
LEAST_SHARED = 0.6
"""Of their letters, for a name to be proposed as a missing party. A new ally takes a party's place too."""
MOST_SLIPS = 2
"""Of the districts in which a party may be missing by mistake."""
MOST_REPORTS, MOST_SUSPECTS, MOST_QUESTIONS = 500, 400, 500
_ASKED = "?"


class Strangers:
    def __init__(
        self,
        tally: Tally,
        figures: Figures,
        columns: Mapping[str, Column],
        people: set[str],
        alone: Collection[str] = (),
    ) -> None:
        """`columns` are the strangers' in a wide table. A long one shows `people` to be candidates, some `alone`."""
        self.alone = alone
        self.tally, self.table, self.election = tally, tally.table, tally.election
        self.columns, self.people, self.wide = columns, people, "party" not in tally.found
        self.standings = Standings.of(tally, figures)
        self.names, self.reports = self.standings.names, len(self.standings.rows)
        self.everywhere = np.bincount(self.standings.name) > EVERYWHERE * self.reports
        self.has_parties = any(self.election.identify(name) for name in self.names)
        self.meanings: dict[str, str] = {}
        self.inside_total: set[int] = set()
        self.strange = [code for code, name in enumerate(self.names) if self._is_strange(name)]
        if self.strange:
            known = _known_names(self.election) | set(map(fold, self.table.labels.values()))
            self.strange = [code for code in self.strange if fold(self.names[code]) not in known]

    def explain(self) -> dict[str, str]:
        """The names that are no lists, each with `ignore` or `others`. Whatever is unclear is asked."""
        for step in (
            self._ask_about_likenesses,
            self._explain_by_sums,
            self._ask_about_non_voters,
            self._ask_about_contenders,
            self._ask_about_replacements,
        ):
            if self._open():
                step()
                self.table.settle()
        return self.meanings

    def _is_strange(self, name: str) -> bool:
        if self.wide:
            return name in self.columns
        understood = fold(name) in self.table.labels or self.election.identify(name) or name == BLANK_BALLOTS
        return not (understood or is_remainder(name))

    def _open(self) -> list[int]:
        return [code for code in self.strange if self.names[code] not in self.meanings]

    def _counting(self) -> np.ndarray:
        """By name: whether its figures are taken for votes so far."""
        return np.array(
            [self.meanings.get(name, name) not in (IGNORE, _ASKED, BLANK_BALLOTS) for name in self.names]
        )

    def _pooled(self) -> np.ndarray:
        return np.array([is_remainder(self.meanings.get(name, name)) for name in self.names])

    def _reach(self) -> np.ndarray:
        return self.standings.reach(self._counting(), self._counting() & ~self._pooled())

    def _ask(self, code: int, why: str, meaning: str) -> None:
        name, table = self.names[code], self.table
        self.meanings[name] = _ASKED
        fix = "" if table.questions else " Say what it is: a party, `list`, `others` or `ignore`."
        if self.wide:
            column = self.columns[name]
            table.ask(
                column, f"This is no declared party, and {why}.{fix}", column=[table.entry(column, meaning)]
            )
        elif len(table.questions) < MOST_QUESTIONS:
            row = self.standings.rows[self.standings.report[self.standings.name == code][0]]
            place = f"{table.label(self.tally.found['party'])}, in {self.tally.ids[row][:60]}"
            table.ask(
                place, f"{name[:100]!r} is no declared party, and {why}.{fix}", label=[f"{name}:{meaning}"]
            )

    def _ask_about_likenesses(self) -> None:
        """A declared party with no votes, beside an unknown name that is much like its own."""
        name, votes, strict = self.standings.name, self.standings.votes, self.has_parties and not self.wide
        near, sizes = np.bincount(name, self._reach() >= 0.5) > 0, np.bincount(name, votes)
        near |= (sizes > LEAST_WEIGHTY * sizes.sum()) & (np.bincount(name) > 2)
        weighty = sorted(
            (code for code in self._open() if near[code] or not strict), key=lambda code: -sizes[code]
        )
        texts = [self.names[code] for code in weighty if not self._is_second_candidate(self.names[code])]
        for text, party in likely_parties(self.election, texts, set(self.names), strict).items():
            self._ask(self.names.index(text), f"is much like {party!r}, which has no votes here", party)
        unmatched = [
            code for code in weighty if self.names[code] in texts and self.names[code] not in self.meanings
        ]
        # Under lists, joint ones are parties in their own right.
        for code in unmatched[:50] if strict and self.tally.single_seats else ():
            here = np.isin(self.standings.report, self.standings.report[name == code])
            rivals = {self.names[one] for one in np.unique(name[here])}
            for party in likely_parties(
                self.election, [self.names[code]], rivals, strict, least=0.9
            ).values():
                self._ask(code, f"is much like {party!r}, against which it never stands", party)

    def _ask_about_replacements(self) -> None:
        """A large unknown name, in a district where a party that was large last time has no votes."""
        standings, tally = self.standings, self.tally
        districts = {district.id: district for district in self.election.districts}
        share = standings.votes / standings.totals(self._counting())
        named = [code for code in self._open() if not self._stands_alone(self.names[code])]
        large = np.isin(standings.name, named) & (share >= LARGE) & tally.is_results
        gaps = [self._missing(report, districts) for report in range(self.reports if large.any() else 0)]
        times = Counter(party for missing in gaps for party in missing)
        for entry in np.flatnonzero(large).tolist():
            code, report = standings.name[entry], standings.report[entry]
            name, id, missing = self.names[code], tally.ids[standings.rows[report]], gaps[report]
            if not missing or name in self.meanings:
                continue
            party = max(missing, key=lambda party: (_shared_letters(name, party), missing[party]))
            reports = standings.report[standings.name == code]
            rivals = {
                self.names[one] for one in np.unique(standings.name[np.isin(standings.report, reports)])
            }
            same = party not in rivals and _shared_letters(name, party) > LEAST_SHARED
            # A party that the table has elsewhere, and that leaves many gaps, has stood aside for allies.
            if (
                party not in self.names
                or times[party] <= MOST_SLIPS
                or (same and times[party] == len(reports))
            ):
                why = f"is large in {id[:60]}, where {party!r} was large and now has no votes"
                self._ask(code, why, party if same else LIST)

    def _missing(self, report: int, districts: Mapping[str, District]) -> dict[str, float]:
        """The previous votes of the parties that were large there and have none."""
        row, standings = self.standings.rows[report], self.standings
        if not (district := districts.get(self.tally.ids[row])) or self.tally.constituencies[row]:
            return {}
        present = {self.names[one] for one in standings.name[standings.entries(report)]}
        absent = set(district.standing or self.election.party_ids) - present
        least = LARGE * sum(district.votes.values())
        return {party: votes for party, votes in district.votes.items() if votes > least and party in absent}

    def _stands_alone(self, name: str) -> bool:
        return name in self.alone or bool(INDEPENDENT.search(name)) or self._is_second_candidate(name)

    def _is_second_candidate(self, name: str) -> bool:
        return name in self.people and name.endswith(")") and self.has_parties

    def _explain_by_sums(self) -> None:
        """The total of the votes is no list, and nor is whatever that total leaves out."""
        for code in self._open() if self.wide or self.reports > 2 else ():
            if mentions_remainder(self.names[code]) and (self.everywhere[code] or self._mostly_loses(code)):
                self.meanings[self.names[code]] = OTHERS
        suspects = [code for code in self._open() if self.wide or self.everywhere[code]][:MOST_SUSPECTS]
        total, self.inside_total = self._find_total(suspects)
        title = "" if total is None else self.names[total]
        of_valid_votes = "valid" in words_of(title).split()
        outside = [code for code in suspects if total is not None and code not in self.inside_total]
        rivals = self._counting() & ~self._pooled() & ~np.isin(np.arange(len(self.names)), outside)
        near = np.bincount(self.standings.name, self.standings.reach(rivals, rivals) >= 0.5) > 0
        if (
            total is not None
            and total in suspects
            and any(near[one] and one != total and self._is_amid_parts(one) for one in outside)
        ):
            self._ask(total, "is some of the other figures added up", IGNORE)
            return
        places = count_alike(self.tally.part) if self.wide and self.tally.part_columns else self.reports
        for code in suspects:
            name, regular_column = self.names[code], self.wide and self.everywhere[code]
            is_total = code == total and (places > 2 or TOTAL.search(words_of(name)))
            is_vote = code in self.inside_total and of_valid_votes
            if is_total or (regular_column and self._sounds_like_bookkeeping(name) and not is_vote):
                self.meanings[name] = IGNORE
            elif self.wide and code not in self.inside_total and self._is_among_others(code):
                self._ask(code, "comes first only where `others` holds as many votes", AMONG_OTHERS)
            elif code in outside and regular_column and (of_valid_votes or (not near[code] and places > 1)):
                self.meanings[name] = IGNORE
            # Among one district's candidates, sums come about by chance.
            elif (
                code in outside
                and near[code]
                and (self.wide or self.reports > 1)
                and (code == total or name not in self.people)
            ):
                why = "is the other figures added up" if code == total else f"is no part of {title[:60]!r}"
                self._ask(code, why, IGNORE if self.everywhere[code] else LIST)

    def _is_amid_parts(self, code: int) -> bool:
        """Whether its column stands between those that the total adds up, and is no further figure of one of them."""
        name, parts = self.names[code], [self.names[part] for part in self.inside_total]
        if not self.wide or self._sounds_like_bookkeeping(name):
            return False
        places = [self.columns[part].position for part in parts if part in self.columns]
        between = min(places, default=0) < self.columns[name].position < max(places, default=0)
        return between and not any(likeness(name, part) for part in parts)

    def _ask_about_non_voters(self) -> None:
        """Not everybody votes, so of figures that add up to the electorate, one is those who did not."""
        standings, counting = self.standings, self._counting()
        suspects = [code for code in self._open() if self.everywhere[code]]
        if not (column := self.tally.found.get("electors")) or not suspects or self.tally.part_columns:
            return
        cast = counting | (np.array(self.names, object) == BLANK_BALLOTS)
        electors = peek(column)[standings.rows][standings.report]
        if (
            self.reports < 2
            or counting.sum() < 3
            or (standings.totals(cast) == electors).mean() < LEAST_AGREEING
        ):
            return

        def spread(code: int) -> float:
            shares = (standings.votes / electors)[standings.name == code]
            return float(np.nanstd(np.log(shares)))

        # They stand before or after the parties, and vary less than a party does.
        self._ask(
            min(suspects[0], suspects[-1], key=spread),
            "is what the electorate has beyond the other votes",
            IGNORE,
        )

    def _mostly_loses(self, code: int) -> bool:
        """Unlike a column for the winner among the others."""
        if not self.wide:
            return False
        rivals = self._counting() & ~np.array(list(map(mentions_remainder, self.names)))
        for one in self.strange:
            rivals[one] &= not (self.has_parties or self._sounds_like_bookkeeping(self.names[one]))
        return bool((self.standings.reach(rivals, rivals) < 1)[self.standings.name == code].mean() > 0.5)

    def _sounds_like_bookkeeping(self, name: str) -> bool:
        progress = self.tally.is_results and speaks_of_progress(name)
        worded = NOT_A_PARTY.search(words_of(name)) or NON_VOTERS.search(spelling(name))
        return progress or spelling(name) in ATTRIBUTES or bool(worded)

    def _find_total(self, suspects: list[int]) -> tuple[int | None, set[int]]:
        """The suspect that adds up all the votes, and the suspects that are among them."""
        standings = self.standings
        codes = [*suspects, *(code for code, name in enumerate(self.names) if name == BLANK_BALLOTS)]
        slot, kept = np.full(len(self.names), len(codes)), standings.report < MOST_REPORTS
        slot[codes] = np.arange(len(codes))
        grid = np.zeros((min(self.reports, MOST_REPORTS), len(codes) + 1))
        np.add.at(grid, (standings.report[kept], slot[standings.name[kept]]), standings.votes[kept])
        totals = find_totals(grid[:, -1], grid[:, :-1])
        # With no party known, the longest sum is that of the parties.
        least = (
            0 if grid[:, -1].any() else EVERYWHERE * max((total.parts.sum() for total in totals), default=0)
        )
        totals = [total for total in totals if total.parts.sum() >= least]
        best = max(
            totals, key=lambda total: "valid" in words_of(self.names[codes[total.name]]).split(), default=None
        )
        return (codes[best.name], {codes[at] for at in np.flatnonzero(best.parts)}) if best else (None, set())

    def _is_among_others(self, code: int) -> bool:
        own = self.standings.name == code
        within = (self.standings.votes <= self.standings.totals(self._pooled()))[own].all()
        return bool(within and (self._reach()[own] >= 1).all())

    def _ask_about_contenders(self) -> None:
        standings, counting, reach = self.standings, self._counting(), self._reach()
        total, strange = standings.totals(counting), np.isin(np.arange(len(counting)), self._open())
        share = standings.votes / total
        surplus = total / self.tally.expected_so_far[standings.rows][standings.report]
        # In logs, the turnout would be nearer to the expected one without this entry.
        superfluous = surplus * surplus * (1 - share) > 1
        weight = standings.votes / standings.totals(counting & ~strange)
        has_room = self._has_room(share, surplus, superfluous)
        wins = np.bincount(standings.name, reach >= 1) > 0
        near = np.bincount(standings.name, reach >= 0.5) > self.reports / 2
        several = np.diff(standings.starts)[standings.report] > 2
        is_total = np.bincount(standings.name, ~(several & (2 * standings.votes == total))) == 0
        inflates = superfluous & (surplus > MOST_SURPLUS_OF_A_MAJORITY) & (weight > LEAST_INFLATING)
        declared = self.election.party_ids != UNDECLARED
        unmatched = declared and not self.has_parties and 2 * self.reports > len(self.election.districts)
        majorities = np.count_nonzero(strange[standings.name] & (share >= 0.5))
        distrusted = unmatched or majorities > max(EVERYWHERE * self.reports, 1)
        # A new election's parties are what its `party` column names. A sum or the electorate would always lead.
        leads_always = self.everywhere & (np.bincount(standings.name, reach < 1) == 0)
        founds = ~(leads_always | is_total) & (not declared and not self.wide and self.tally.single_seats)
        for code in self._open():
            name, everywhere = self.names[code], self.everywhere[code]
            matters = wins[code] or (near[code] and (self.wide or self.reports > 2))
            matters = matters or (self.wide and everywhere and standings.tips_the_count(code, counting))
            # A total has seats too: those of all the rest.
            if not matters or (name in self.people and not unmatched and not is_total[code]):
                continue
            own = np.flatnonzero((standings.name == code) & ((reach >= 1) | ~wins[code]))
            odd = name == NO_PARTY or self._sounds_like_bookkeeping(name) or mentions_remainder(name)
            newcomer = (not everywhere or (self.reports <= 2 and not self.wide)) and has_room[own].all()
            if self.has_parties and all(self._is_sum(entry, counting) for entry in own[:20]):
                if TOTAL.search(words_of(name)):
                    self.meanings[name] = IGNORE
                else:
                    self._ask(code, "is other figures added up", IGNORE)
            elif (superfluous & (surplus > MOST_SURPLUS))[own].all():
                local = not (odd or (everywhere and inflates[own].any()))
                self._ask(
                    code,
                    "would give the district far more votes than it had before",
                    LIST if local else IGNORE,
                )
            elif odd or ((everywhere or distrusted) and not (newcomer or founds[code])):
                why = "would come first" if self.tally.single_seats else "would win seats"
                guess = self._guess(code, bool((weight[own] >= 1).all() or inflates[own].all()))
                self._ask(code, why if wins[code] else "is large enough to change who wins", guess)

    def _has_room(self, share: np.ndarray, surplus: np.ndarray, superfluous: np.ndarray) -> np.ndarray:
        """By entry: whether the turnout shows it to be votes. One seat's winner adds too many to go unnoticed."""
        if not self.tally.single_seats:
            return (surplus <= MOST_SURPLUS) & (surplus > 1 / MOST_SURPLUS) & (share < 0.5) & ~superfluous
        return (share < EVERYWHERE) & (
            surplus <= np.where(share < 0.5, MOST_SURPLUS, MOST_SURPLUS_OF_A_MAJORITY)
        )

    def _is_sum(self, entry: int, counting: np.ndarray) -> bool:
        here = self.standings.entries(self.standings.report[entry])
        return is_sum_of_some(
            self.standings.votes[entry], self.standings.votes[here][counting[self.standings.name[here]]]
        )

    def _guess(self, code: int, too_large: bool) -> str:
        name = self.names[code]
        if mentions_remainder(name) or name == NO_PARTY:
            return OTHERS
        if code in self.inside_total or name in self.people:
            return LIST
        if self._sounds_like_bookkeeping(name) or (too_large and self.has_parties and self.everywhere[code]):
            return IGNORE
        # Offices put their bookkeeping before the parties, and further figures of a party under its name.
        parties = [column for column in self.table.columns if self.election.declares(column.read_as or "")]
        before = self.wide and parties and self.columns[name].position < parties[0].position
        return IGNORE if before or any(likeness(name, column.header) for column in parties) else LIST


def _shared_letters(name: str, party: str) -> float:
    """In any order, as a slip of the fingers leaves them."""
    return SequenceMatcher(None, spelling(name), spelling(party)).quick_ratio()


def _known_names(election: Election) -> set[str]:
    seats = (seat for district in election.districts for seat in district.constituencies)
    earlier = (name for party in election.parties for name in party.previous_parties)
    return set(
        map(fold, {*election.voted_names, *earlier, *(name for seat in seats for name in seat.previous)})
    )
