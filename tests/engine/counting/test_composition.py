"""Rules put together at random from every part: each is refused with a reason, or counts soundly."""

import json
import random
from dataclasses import asdict

import jax
import numpy as np
import pytest

from seatcast.engine.counting.counter import prepare_counter
from seatcast.engine.errors import InvalidInput
from seatcast.engine.geography.tiers import lay_tiers
from seatcast.features.allocations.explain import allocate
from seatcast.platform.validation import to_json
from tests.engine.counting.compiled import ballot_of, simulate
from tests.engine.counting.counting import district, named, people, request
from tests.official import winners


class Maker(random.Random):
    def some(self, chance, **options):
        return {name: make() for name, make in options.items() if self.random() < chance}

    def one(self, *choices):
        return lambda: self.choice(choices)

    def hurdle(self):
        scope = self.choice(["nation", "region", "district"])
        figure = self.choice([{"percent": self.choice([0, 5, 20])}, {"quotas": 0.5}, {"seats": 1}])
        more = self.some(
            0.3, with_blank=self.one(True), **({} if scope == "nation" else {"in_any": self.one(1, 2)})
        )
        return figure | {"scope": scope} | more

    def threshold(self):
        tests, fallback = (
            lambda: [self.hurdle()],
            self.one({}, {"fewer_than": 3, "percent": 2, "own_percent": 4}),
        )
        return self.hurdle() | self.some(
            0.3, all_of=tests, any_of=tests, fallback=fallback, in_every_district=self.one(True)
        )

    def method(self):
        rounding = self.one("floor", "floor-plus-one", "half-up", "half-down")
        quota = self.some(
            0.5,
            extra_seats=self.one(1),
            base=self.one("valid"),
            rounding=rounding,
            no_gain_in_recount=self.one(True),
        )
        phase = {
            "list_floor_percent": 80,
            "candidate_floor_percent": 20,
            "counts_unfilled": self.random() < 0.5,
        }
        phased = (
            quota
            | {"phases": [phase, {}]}
            | self.some(0.5, if_none_reach=self.one("top-candidates", "vacant"))
        )
        return self.choice(
            [
                *({"type": kind, "first_divisor": 1.4} for kind in ("dhondt", "sainte-lague", "danish")),
                *({"type": "quota", "quota": each} for each in (quota, phased)),
                *("dhondt", "droop", "winner-takes-all", {"type": "sainte-lague", "most_seats": 4}),
            ]
        )

    def compensation(self):
        parts = self.some(
            0.6,
            threshold=self.threshold,
            scope=self.one("region", "district"),
            overhang=self.one("grow", "trim"),
            least_to_trim=self.one(3),
            short_lists=self.one("vacant"),
            individuals=self.one(True),
        )
        placing = self.choice(["none", "by-party", "by-party", "by-region", "one-per-district"])
        size = {} if placing == "one-per-district" else {"levelling_seats": self.choice([0, 4])}
        return {"method": self.method(), "placing": placing} | size | parts

    def election(self, scales):
        bonus = lambda: self.some(0.5, when=self.one("first"), seats=self.one(2), grows_house=self.one(True))  # noqa: E731
        rule = self.some(0.9, method=self.method) | self.some(
            0.4, threshold=self.threshold, compensation=self.compensation
        )
        rule |= self.some(
            0.2,
            bonus=bonus,
            constituencies=self.one(True),
            biproportional=self.one({}, {"strongest_gets_seat": True}),
        )
        rule |= self.some(
            0.3,
            ties=self.one(["fewer-seats", "more-votes"], ["alternating"]),
            majority_needs_votes=self.one(True),
            alliance_split=self.one("candidates"),
        )
        scale, is_open = self.choice(scales), self.random() < 0.3
        districts = [self.district(at, scale, rule, is_open) for at in range(self.randint(1, 3))]
        own = self.one(
            [{"id": "A", "threshold_percent": 0}, {"id": "B", "threshold_percent": 30}],
            [{"id": "A", "individual": True}],
        )
        return request(rule, *districts, **self.some(0.2, alliances=self.one([["A", "B"]]), parties=own))

    def district(self, at, scale, rule, is_open):
        def votes(count):
            return [
                int(scale * self.random() ** 3) if scale > 1 else scale * self.random() for _ in range(count)
            ]

        personal = named([votes(self.randint(1, 4)) for _ in range(self.randint(2, 5))])
        lists = {name: sum(each) for name, each in personal.items()} | {"Others": votes(1)[0]}
        more = self.some(0.1, list_lengths=self.one({"A": 0}, {"B": 2}), blank=self.one(scale))
        more |= self.some(0.03, levelled=self.one(False))
        if rule.get("constituencies"):
            first = [{"id": "c", "votes": dict(zip("ABZ", votes(3), strict=True))}]
            more |= self.choice([{"constituencies": first}, {"constituency_seats": {"A": 2, "Z": 1}}])
        elif is_open:
            more["candidates"] = people(**personal)
        return district(lists, self.choice([0, 1, 3, 3, 8, 8]), f"d{at}", region=f"r{at // 2}", **more)


def counts(seeds, scales=(1e-9, 1, 6, 1000, 10**11)):
    for seed in seeds:
        try:
            election = Maker(seed).election(scales)
            yield seed, election, allocate(election)
        except InvalidInput:
            continue


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("tries", [800, pytest.param(10_000, marks=pytest.mark.slow)])
def test_any_accepted_rule_counts_soundly(tries):
    accepted = list(counts(range(tries)))
    assert len(accepted) > tries / 5
    for seed, election, allocation in accepted:
        placed = [seats for each in allocation.districts for seats in each.seats.values()]
        assert min(placed) >= 0 == allocation.seats["Others"], seed
        assert (
            sum(placed) + sum(allocation.unplaced.values()) == allocation.house <= election.seat_plan.most
        ), seed
        for given, counted in zip(election.districts, allocation.districts, strict=True):
            assert all(
                counted.seats[name] <= most + given.constituency_count for name, most in given.lengths.items()
            ), seed
            assert not given.candidates or len(counted.elected) == sum(counted.seats.values()), seed
        # A figure that is not finite would come back as null.
        assert json.loads(to_json(allocation)) == asdict(allocation), seed


@pytest.mark.slow
def test_any_accepted_rule_can_be_simulated():
    def run(tiers, counter, lists):
        return counter.count(jax.random.key(0), tiers.draw(jax.random.key(0), lists, lists))

    for _, election, _ in counts(range(300)):
        ballot = ballot_of(election)
        lists = np.zeros((len(ballot.districts.party), 4), np.float32)
        seats = jax.eval_shape(run, lay_tiers(election, ballot), prepare_counter(election, ballot), lists)
        assert (seats.parties.shape, seats.lists.shape) == ((len(ballot.names), 4), lists.shape)


@pytest.mark.slow
def test_single_precision_agrees_under_random_rules():
    for seed, election, allocation in counts(range(1000, 1050), scales=[10**6]):
        ballot = ballot_of(election)
        personal = (
            np.array([[person.votes] for _, person in ballot.candidates]) if ballot.candidates else None
        )
        first = ballot.constituencies and ballot.constituencies.votes[:, None]
        fast = simulate(election, ballot, ballot.districts.votes[:, None], personal, first).parties[:, 0]
        assert allocation.ties or winners(dict(zip(ballot.names, fast, strict=True))) == winners(
            allocation.seats
        ), seed
