"""First votes follow their lists, and err as the swing's districts do.

For party p in constituency c of district d, with f and v the previous first-vote and list shares, and l the drawn ones:

    √x[p, c] = √l[p, d] + lead[p, c] − fading − lag + incumbency + error[p, c]

A candidacy's lead over its list is √f[p, c] − √v[p, d]. Where leads are large, voters choose persons or the places
differ, and there is more to change. So most sizes are multiplied by a distance: the length of the vector of leads.
The lag is the part of the list's expected change that first votes do not follow.

| Family   | A factor for each | Acts through                                             | Distance of         |
|----------|-------------------|----------------------------------------------------------|---------------------|
| `split`  | party             | its level                                                | all constituencies  |
| `form`   | party             | its level, as far as its list has moved                  |                     |
| `region` | party and region  | its level                                                | the region's mean   |
| `holder` | party             | its level where it came first, against the rest          | all constituencies  |
| `tilt`   | party             | how far its lead is from its mean lead                   |                     |
| own      | candidacy         | its level                                                | its own, and all    |
"""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from seatcast.engine.arrays.codes import distinct_rows, group_means
from seatcast.engine.arrays.contests import Contests
from seatcast.engine.arrays.shapes import Bool, Float, Int
from seatcast.engine.declared.election import Constituency, Election
from seatcast.engine.declared.names import fold
from seatcast.engine.factors.model import LEVEL, Factors, family, small_share_scale
from seatcast.engine.geography.constituencies.settings import ConstituencySettings
from seatcast.engine.resolved.ballot import Ballot
from seatcast.engine.resolved.past import FOLLOWS_TO_ALLY
from seatcast.engine.resolved.race import resolve

# So many parties have shared errors. The rest have only their own.
SHARING_PARTIES = 12
# First votes that were just like the list votes may still part from them.
LEAST_DISTANCE = 0.1
# A sample of constituencies is no guide to the usual distance. This lies between Germany's and New Zealand's.
USUAL_DISTANCE = 0.18
# The SD of a party's lead throughout a district, where the previous list votes are not known.
UNKNOWN_SPLIT = 0.05
# This part of the holders have a sitting member, which is what an unknown `incumbent` stands for.
STANDING_AGAIN = 0.7
# A party's one gap in a district is a mishap, and many are a policy: it is expected to fill this many.
GAPS_FILLED = 0.75
# A nominee with neither a list nor a past starts from this share. A sitting member takes this part of the holder's.
OUTSIDER_SHARE, DEFECTOR_PART = 0.01, 0.5


@dataclass(frozen=True, eq=False)
class FirstVotes:
    """What is known of each first-vote candidacy on the ballot. Shares are zero for padding."""

    election: Election
    ballot: Ballot
    table: Contests

    @cached_property
    def seats(self) -> list[Constituency]:
        return [constituency for _, constituency in self.ballot.constituency_labels]

    @cached_property
    def names(self) -> list[str]:
        return [self.ballot.names[party] for party in self.table.party]

    @cached_property
    def district(self) -> Int[np.ndarray, "first_vote"]:
        return np.array([at for at, _ in self.ballot.constituency_labels])[self.table.contest]

    @cached_property
    def named(self) -> Bool[np.ndarray, "first_vote"]:
        """False for sums of candidates, who follow no list and have no lead."""
        return self.ballot.can_win[self.table.party]

    @cached_property
    def previous(self) -> Float[np.ndarray, "first_vote"]:
        tables = [votes for inside in resolve(self.election).past.first_votes for votes in inside]
        votes = [tables[at].get(name, 0) for at, name in zip(self.table.contest, self.names, strict=True)]
        return (
            self.table.real * votes / np.array([sum(one.values()) or 1 for one in tables])[self.table.contest]
        )

    @cached_property
    def so_far(self) -> Float[np.ndarray, "first_vote"]:
        """Its share of the votes that have been counted."""
        votes = (
            self.table.votes * np.array([seat.counted_percent > 0 for seat in self.seats])[self.table.contest]
        )
        return votes / np.bincount(self.table.contest, votes).clip(1e-30)[self.table.contest]

    @cached_property
    def list_share(self) -> Float[np.ndarray, "first_vote"]:
        """As expected now, in its district. Zero if it follows no list."""
        lists, candidacy = self.ballot.districts, self.ballot.first_vote_lists
        shares = lists.votes / np.bincount(lists.contest, lists.votes).clip(1e-30)[lists.contest]
        return shares[candidacy] * (candidacy >= 0) * self.named

    @cached_property
    def previous_list(self) -> Float[np.ndarray, "first_vote"]:
        """If the district does not give it, the list has moved as the nation's or, failing that, not at all."""
        race, lists, names = resolve(self.election), self.ballot.districts, self.ballot.names
        own = np.array(
            [race.past.by_name.get(n, {}).get(at, 0) for at, n in zip(self.district, self.names, strict=True)]
        )
        now = np.bincount(lists.party, lists.votes, len(names)) / lists.votes.sum()
        stated, given = self._stated, race.past.area_shares(names)
        before = np.where(stated > 0, stated, np.where(given > 0, given, now))
        guess = self.list_share * (before / now.clip(1e-30))[self.table.party]
        # First votes that stand in for list votes give only their map.
        own = np.where(
            self._has_lists, own, (own * (before / given.clip(1e-30))[self.table.party]).clip(max=1)
        )
        is_new = self._has_lists & (self._over_district(self.previous) == 0)
        return np.where((own > 0) | is_new, own, guess.clip(max=1)) * (self.list_share > 0)

    @cached_property
    def stood(self) -> Bool[np.ndarray, "first_vote"]:
        return (self.previous > 0) & self.named

    @cached_property
    def lead(self) -> Float[np.ndarray, "first_vote"]:
        return (np.sqrt(self.previous) - np.sqrt(self.previous_list)) * self.stood

    @cached_property
    def split(self) -> Float[np.ndarray, "first_vote"]:
        """The part of the lead that comes of split tickets throughout the district. A sample shows little of it."""
        return self.stood * self._covered * self._over_district(self.lead) / self._district_seats

    @cached_property
    def holder(self) -> Bool[np.ndarray, "first_vote"]:
        return self.stood & (self.previous == self.most(self.previous * self.named))

    @cached_property
    def sitting(self) -> Bool[np.ndarray, "first_vote"]:
        said = [
            self.seats[at].incumbent == name for at, name in zip(self.table.contest, self.names, strict=True)
        ]
        return self.named & said

    @cached_property
    def distance(self) -> Float[np.ndarray, "first_vote"]:
        """Its constituency's and the usual one, in equal parts."""
        own = np.bincount(self.table.contest, self.lead**2)[self.table.contest]
        return np.sqrt((own + self.usual_distance**2) / 2)

    @cached_property
    def usual_distance(self) -> float:
        seen, covered = (
            np.sqrt(np.median(np.bincount(self.table.contest, self.lead**2))),
            self._covered.mean(),
        )
        return max(float(covered * seen + (1 - covered) * USUAL_DISTANCE), LEAST_DISTANCE)

    @cached_property
    def swing(self) -> Float[np.ndarray, "first_vote"]:
        """The expected change of its list's root."""
        return (np.sqrt(self.list_share) - np.sqrt(self.previous_list)) * self.stood

    @cached_property
    def incumbency(self) -> Float[np.ndarray, "first_vote"]:
        """For each unit of `ConstituencySettings.incumbent`."""
        known = np.array([seat.incumbent is not None for seat in self.seats])[self.table.contest]
        return known * (self.sitting - STANDING_AGAIN * self.holder) * self.distance

    @cached_property
    def chance(self) -> Float[np.ndarray, "first_vote"]:
        """That it stands."""
        filling = GAPS_FILLED / (self._district_seats - self._over_district(self.stood)).clip(1)
        grown = 1 - (self.previous_list / self.list_share.clip(1e-30)).clip(max=1)
        entering = (self.list_share > 0) * (1 - (1 - filling) * (1 - grown))
        chance = np.where((self.previous > 0) | self.sitting, 1, entering)
        for at, (contest, name) in enumerate(zip(self.table.contest, self.names, strict=True)):
            if (standing := self.seats[contest].standing) is not None:
                chance[at] = name in standing
        chance = np.where(self.so_far > 0, 1, chance) * self.table.real
        # Somebody stands.
        return np.where(self.named & (chance == self.most(chance * self.named)), 1, chance)

    @cached_property
    def rank(self) -> Int[np.ndarray, "first_vote"]:
        """Of its party, the strongest first. `SHARING_PARTIES` stands for all the rest."""
        strength = np.bincount(self.table.party, np.maximum(self.previous, self.list_share) * self.named)
        rank = np.argsort(np.argsort(-strength, kind="stable"))[self.table.party]
        return np.where(self.named, rank.clip(max=SHARING_PARTIES), SHARING_PARTIES)

    def offset(self, settings: ConstituencySettings, scale: float) -> Float[np.ndarray, "first_vote"]:
        """What is added to the root of its list's share. Leads fade only as far as errors make new ones."""
        faded = (1 - settings.persistence) * (self.lead - self.split) + (
            1 - settings.split_persistence
        ) * self.split
        kept = self.lead - min(scale, 1) * (faded + (1 - settings.transfer) * self.swing)
        root, stood = np.sqrt(self.list_share), self._over_district(self.stood).clip(1)
        mean = self._over_district(self.lead) / stood
        # Parties leave out the places where they are weak.
        entering = mean - np.sqrt((self._over_district(self.lead**2) / stood - mean**2).clip(0))
        unlisted = np.sqrt(np.maximum(self.so_far, OUTSIDER_SHARE))
        offset = np.where(self.stood, kept, np.where(root > 0, entering, unlisted))
        offset = np.where(self.named, offset, np.sqrt(np.maximum(self.previous, self.so_far)))
        offset = np.where(self._defector, np.maximum(offset, np.sqrt(self._taken) - root), offset)
        share = (root + offset + settings.incumbent * self.incumbency).clip(0) ** 2
        return np.sqrt(share + self._from_allies(share)) - root

    def errors(
        self, settings: ConstituencySettings, share: Float[np.ndarray, "first_vote"], scale: float
    ) -> Factors:
        """`share` is as expected. The cells are the same whoever stands, so that results change no shape."""
        labels = [(at, fold(seat.region or "")) for at, seat in self.ballot.constituency_labels]
        of_seat = np.unique([f"{at} {region}" for at, region in labels], return_inverse=True)[1]
        region, regions = of_seat[self.table.contest], of_seat.max() + 1
        local = distinct_rows([region, self.table.party])
        regional = group_means(self.lead, local, self.stood) ** 2 * self.stood
        regional = np.sqrt(np.bincount(region, regional) / np.bincount(of_seat)).clip(LEAST_DISTANCE)
        party, place = np.divmod(np.arange((SHARING_PARTIES + 1) * regions), regions)
        sharing = float(scale) * (party < SHARING_PARTIES)
        usual, exposure = sharing * self.usual_distance, small_share_scale(share) * self.table.real
        # An unknown lead may be as large as the known ones, and a defector may keep all or nothing.
        unknown = ~self.stood * np.maximum(self.distance, np.sqrt(self._taken) * self._defector) / 2
        moved = np.sqrt(self.list_share) - np.sqrt(self.previous_list)
        own = np.sqrt((settings.own * self.distance) ** 2 + (settings.change * moved) ** 2 + unknown**2)
        covariates = {
            LEVEL: exposure,
            "holder": exposure * (self.holder - group_means(self.holder, self.table.party, self.stood)),
            "tilt": self.stood * (self.lead - group_means(self.lead, self._line, self.stood)),
        }
        cell = self.rank * regions + region

        def by_cell(values: np.ndarray) -> np.ndarray:
            return np.bincount(cell, values * self.stood, len(party)) / np.bincount(
                cell, self.stood, len(party)
            ).clip(1)

        blind = UNKNOWN_SPLIT * sharing * by_cell(~self._has_lists & np.isnan(self._stated)[self.table.party])
        # Few elections show how far splits fade and first votes lag, so each pull is as uncertain as it is large.
        fading = sharing * (1 - settings.split_persistence) * by_cell(self.split)
        form = np.hypot(settings.form, 1 - settings.transfer)
        return Factors(
            cell=cell.astype(np.int32),
            covariates={name: x.astype(np.float32) for name, x in covariates.items()},
            families=(
                family("split", party, np.sqrt((usual * settings.split) ** 2 + blind**2 + fading**2)),
                family("form", party, sharing * form * by_cell(self.swing)),
                family("region", party * regions + place, sharing * settings.region * regional[place]),
                family("holder", party, usual * settings.holder, covariate="holder"),
                family("tilt", party, sharing * settings.tilt, covariate="tilt"),
            ),
            own=(scale * exposure * own).astype(np.float32),
            size_sd=np.asarray(settings.size_sd, np.float32),
        )

    @cached_property
    def _covered(self) -> Float[np.ndarray, "first_vote"]:
        return resolve(self.election).places.in_constituencies[self.district]

    @cached_property
    def _has_lists(self) -> Bool[np.ndarray, "first_vote"]:
        return np.array([any(district.votes.values()) for district in self.election.districts])[self.district]

    @cached_property
    def _stated(self) -> Float[np.ndarray, "party"]:
        return resolve(self.election).past.stated(self.ballot.names)

    @cached_property
    def _district_seats(self) -> Int[np.ndarray, "first_vote"]:
        return np.bincount([at for at, _ in self.ballot.constituency_labels])[self.district]

    @cached_property
    def _line(self) -> Int[np.ndarray, "first_vote"]:
        return distinct_rows([self.district, self.table.party])

    @cached_property
    def _defector(self) -> Bool[np.ndarray, "first_vote"]:
        return self.sitting & ~self.stood

    @cached_property
    def _taken(self) -> Float[np.ndarray, "first_vote"]:
        return DEFECTOR_PART * self.most(self.previous * self.named)

    def _over_district(self, values: np.ndarray) -> np.ndarray:
        """The sum over its party's candidacies in the district."""
        return np.bincount(self._line, values)[self._line]

    def most(self, values: Float[np.ndarray, "first_vote"]) -> Float[np.ndarray, "first_vote"]:
        """The highest in its constituency."""
        most = np.zeros(len(self.seats))
        np.maximum.at(most, self.table.contest, values)
        return most[self.table.contest]

    def _from_allies(self, share: np.ndarray) -> np.ndarray:
        """The votes that follow an ally who stood last time, and is not nominated."""
        passed, gone = np.zeros(len(share)), np.flatnonzero(self.stood & (self.chance == 0))
        slots = {(self.table.contest[at], self.names[at]): at for at in np.flatnonzero(self.chance)}
        allies_of = cache(self.election.roster.allies)
        for at in gone:
            places = ((self.table.contest[at], ally) for ally in allies_of(self.names[at]))
            allies = [slots[place] for place in places if place in slots]
            passed[allies] += FOLLOWS_TO_ALLY * share[at] * share[allies] / (share[allies].sum() + 1e-30)
        return passed
