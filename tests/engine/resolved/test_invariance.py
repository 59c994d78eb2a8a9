"""Ways of writing one election that must give one forecast, under every model, geography and kind of rule.

Most compare what the stages fitted, which decides the draws and needs no kernel to be compiled.
"""

import copy
import datetime

import jax
import numpy as np
import pytest

from seatcast.engine.declared.election import Election
from seatcast.engine.opinion.survey.forest.model import Forest
from seatcast.engine.opinion.survey.multilevel.model import Multilevel
from seatcast.engine.resolved.race import resolve
from seatcast.engine.run.forecast import fit, forecast
from seatcast.features.allocations.explain import allocate
from seatcast.features.forecasts.request import ForecastRequest, take_snapshot
from seatcast.platform.validation import validate
from tests import made_up_survey

PARTIES = ["Harbour", "Summit", "Meadow", "Coast"]
SPELLINGS = {
    "Harbour": ["harbour", "HP", "The Harbour Party"],
    "Summit": ["SUMMIT", " summit ", "Old Summit"],
    "Meadow": ["meadow", "Meadow List"],
    "Coast": ["COAST"],
    "North": ["north", "NORTH"],
    "South": ["south"],
    "Whole": ["WHOLE"],
    "Ward 0": ["ward 0", "First ward"],
}
RULES = {
    "plurality": "plurality",
    "lists": {"preset": "dhondt", "threshold_percent": 5},
    "levelling": {"preset": "sainte-lague", "compensation": {"method": "sainte-lague", "levelling_seats": 6}},
    "mixed": "new-zealand",
}
SPATIAL = [
    {"type": "polarization", "gamma": 0.8},
    {"type": "community", "alpha": 20, "beta": 0.5},
    {"type": "concentration", "eta": 0.5},
]
MODELS = ["trend", "dirichlet", "fixed"]
GEOGRAPHIES = [{"type": "swing"}, {"type": "swing", "form": "uniform"}, *SPATIAL]
# Each model meets each geography, and each rule meets each of both.
CASES = [
    pytest.param(model, geography, rule, id=f"{model}-{geography.get('form', geography['type'])}-{rule}")
    for row, model in enumerate([*MODELS, "dirichlet"])
    for column, geography in enumerate(GEOGRAPHIES)
    for rule in [list(RULES)[(row + column) % len(RULES)]]
]


def made_up(rule, seed, spell=lambda name: name, turnout=0.7):
    """Six districts of unlike size, with a name in every field that the rule reads."""
    rng = np.random.default_rng(seed)

    def votes(total, names=PARTIES):
        shares = rng.dirichlet([40, 35, 15, 10, 8][: len(names)])
        return dict(zip(map(spell, names), rng.multinomial(total, shares).tolist(), strict=True))

    districts = []
    for number, electors in enumerate(rng.permutation([20_000, 30_000, 50_000, 80_000, 130_000, 400_000])):
        total = round(int(electors) * turnout)
        district = {
            "id": f"Ward {number}",
            "aliases": ["First ward"] * (number == 0),
            "seats": {"plurality": 1, "mixed": 5}.get(rule, 3 + number),
            "region": "North" if number < 2 else spell("North") if number == 2 else "South",
            "electors": int(electors),
            "votes": votes(total, PARTIES if number < 3 else PARTIES[:3]),
            "earlier_votes": votes(total),
        }
        if rule == "mixed" and number:
            # They cover the district by their number as by their votes, as shares can show only the first.
            district["constituencies"] = [{"id": f"Seat {n}", "votes": votes(total // 2)} for n in range(2)]
            district["constituencies"][0]["called"] = spell("Summit")
        elif rule == "mixed":
            district["constituency_seats"] = {spell("Harbour"): 3}
        elif rule == "lists":
            district["list_lengths"] = {spell("Harbour"): 2}
            personal = list(district["votes"].values())[1] // 8
            district["candidates"] = [
                {"id": n, "party": spell("Summit"), "votes": personal} for n in "abcdef"
            ]
            district["precincts_led"] = {spell("Meadow"): 2}
            district["alliances"] = [[spell("Harbour"), spell("Meadow")]] * (number == 1)
        districts.append(district)
    return {
        "date": "2026-05-07",
        "rules": RULES[rule],
        "parties": [
            {"id": "Harbour", "name": "The Harbour Party", "aliases": ["HP"]},
            {"id": "Summit", "aliases": ["Old Summit"]},
            {"id": "Meadow", "name": "Meadow List"},
            {"id": "Coast", "stands_in": [spell("North")]},
        ],
        "districts": districts,
        "coalitions": {"Left": [spell("Harbour"), spell("Meadow")]},
        "groups": {"Small": [spell("Meadow"), spell("Coast")]},
        "regions": {"Whole": [spell("North"), spell("South")], "Town": [spell("Ward 0")]},
    }


def respeller(seed):
    rng = np.random.default_rng(seed)
    return lambda name: str(rng.choice(SPELLINGS[name]))


def asked(election, model, geography, spell=lambda name: name, percent=None):
    percent = percent or {spell("Harbour"): 44, spell("Summit"): 33, "Small": 22}
    polls = [
        {
            "pollster": "Ask",
            "end_date": f"2026-05-0{day}",
            "sample_size": 1000,
            "percent": percent,
            "area": area,
        }
        for day, area in enumerate([None, None, spell("South")], 1)
    ]
    request = {"election": election, "geography": geography, "as_of": datetime.date(2026, 5, 6)}
    request |= (
        {"model": {"type": model, "percent": percent}}
        if model == "fixed"
        else {"model": model, "polls": polls}
    )
    request = validate(ForecastRequest, request)
    snapshot = take_snapshot(request, request.election, request.polls or (), {})
    return snapshot.inputs({})[0], request.model, request.geography


def assert_same_pipeline(one, other):
    one, other = fit(*one), fit(*other)
    assert one.ballot.names == other.ballot.names
    for ours, theirs in zip(jax.tree.leaves(one.pipeline), jax.tree.leaves(other.pipeline), strict=True):
        np.testing.assert_allclose(np.asarray(ours, float), np.asarray(theirs, float), rtol=1e-4, atol=1e-6)


def as_shares(election, wholes, personal=False):
    def scaled(votes, whole):
        return (
            {name: count * whole / sum(votes.values()) for name, count in votes.items()} if whole else votes
        )

    for district, whole in zip(election["districts"], wholes, strict=True):
        for candidate in district.get("candidates", ()) if personal and whole else ():
            candidate["votes"] *= whole / sum(district["votes"].values())
        for table in district.keys() & {"votes", "earlier_votes"}:
            district[table] = scaled(district[table], whole)
        for constituency in district.get("constituencies", ()):
            constituency["votes"] = scaled(constituency["votes"], whole)
    return election


@pytest.mark.parametrize(("model", "geography", "rule"), CASES)
def test_shares_equal_counts(model, geography, rule):
    for seed, wholes in enumerate([(100, 97, 103, 100, 99.9, 100), (None, 1, 1000, 97, None, 0.99)]):
        # Where nothing tells of turnout, the spatial models let every elector vote, as their paper does.
        counts = made_up(rule, seed, turnout=1 if geography in SPATIAL else 0.7)
        shares = as_shares(copy.deepcopy(counts), wholes, personal=geography in SPATIAL)
        assert_same_pipeline(asked(counts, model, geography), asked(shares, model, geography))


@pytest.mark.parametrize(("model", "geography", "rule"), CASES)
def test_an_alias_or_another_letter_case_equals_the_id(model, geography, rule):
    def written(spell):
        election = made_up(rule, 2, spell) | {"poll_area": spell("Whole")}
        election["parties"] += [
            {"id": "New", "like": spell("Harbour")},
            {"id": "Heir", "previous_parties": [spell("Summit")]},
        ]
        return asked(election, model, geography, spell)

    assert_same_pipeline(written(lambda name: name), written(respeller(0)))


@pytest.mark.parametrize("rule", RULES)
def test_an_exact_count_is_the_same_under_any_names(rule):
    plain = allocate(validate(Election, made_up(rule, 3)))
    for seed in range(3):
        assert allocate(validate(Election, made_up(rule, 3, respeller(seed)))) == plain


@pytest.mark.parametrize(("model", "geography", "rule"), CASES)
def test_the_order_of_parties_and_districts_does_not_matter(model, geography, rule):
    def expected_votes(election):
        ballot = fit(*asked(election, model, geography)).ballot
        ids = [district["id"] for district in election["districts"]]
        return {
            (ids[at], name): ballot.districts.votes[slot] for (at, name), slot in ballot.candidacies.items()
        }

    election, rng = made_up(rule, 4), np.random.default_rng(4)
    shuffled = election | {
        field: list(rng.permutation(election[field])) for field in ("parties", "districts")
    }
    assert expected_votes(shuffled) == pytest.approx(expected_votes(election), rel=1e-4, abs=1)


@pytest.mark.parametrize("form", ["matched", "uniform"])
@pytest.mark.parametrize("rule", RULES)
def test_a_noiseless_forecast_equals_the_exact_count(rule, form):
    for seed in range(3):
        election = made_up(rule, seed) | {"first_vote_scatter": 0, "groups": {}}
        for district in election["districts"]:
            for constituency in district.get("constituencies", ()):
                constituency.pop("called", None)
        votes = np.sum([[d["votes"].get(party, 0) for party in PARTIES] for d in election["districts"]], 0)
        percent = dict(zip(PARTIES, 100 * votes / votes.sum(), strict=True))
        inputs, *stages = asked(
            election, "fixed", {"type": "swing", "form": form, "noise": 0}, percent=percent
        )
        seats = {party.id: party.seats.mean for party in forecast(inputs, *stages, draws=8).odds.parties}
        assert seats == allocate(inputs.election).seats


@pytest.mark.parametrize(("model", "geography", "rule"), CASES)
def test_a_split_party_equals_its_heirs_with_their_parts_of_its_votes(model, geography, rule):
    def written(parts):
        election = made_up(rule, 5)
        election["parties"][0] |= {"previous_percent": 30, "previous_parties": ["Union"] * ("Union" in parts)}
        election["parties"].append(election["parties"][0] | {"id": "Heir", "previous_percent": 10})
        election["parties"][-1] |= {"name": None, "aliases": []}
        for district in election["districts"]:
            seats = [constituency["votes"] for constituency in district.get("constituencies", ())]
            for table in (district["votes"], district["earlier_votes"], *seats):
                whole = table.pop("Harbour")
                table |= {name: whole * part for name, part in parts.items()}
        return asked(
            election, model, geography, percent={"Harbour": 28, "Heir": 15, "Summit": 34, "Small": 22}
        )

    split, given = written({"Union": 1}), written({"Harbour": 0.75, "Heir": 0.25})
    assert resolve(split[0].election).past.share("Heir").all()
    assert_same_pipeline(split, given)


def test_the_survey_models_read_the_same_past_however_it_is_written():
    def previous(parts, wholes):
        rng, cells = np.random.default_rng(6), made_up_survey.population()
        parties = [
            {"id": "Left", "previous_percent": 45, "previous_parties": ["Union"]},
            {"id": "Right", "previous_percent": 15, "previous_parties": ["Union"], "aliases": ["Blue"]},
        ]
        districts = []
        for number, area in enumerate(made_up_survey.AREAS * 2):
            union, right = rng.integers(10_000, 90_000, 2).tolist()
            votes = {name: union * part for name, part in parts.items()}
            votes["BLUE" if "Union" in parts else "Right"] = votes.get("Right", 0) + right
            district = {"id": str(number), "seats": 1, "region": area, "electors": (union + right) / 0.7}
            districts.append(district | {"votes": votes, "earlier_votes": votes})
        election = as_shares(made_up_survey.election(cells, parties=parties, districts=districts), wholes)
        read = made_up_survey.read_surveys(made_up_survey.inputs(cells, election)).previous
        return np.array([read.shares, read.earlier])

    plain = previous({"Left": 0.75, "Right": 0.25}, [None] * 24)
    assert previous({"Union": 1}, [97, 1, None] * 8) == pytest.approx(plain)


@pytest.mark.parametrize("model", [Multilevel(), Forest(trees=10)], ids=["multilevel", "forest"])
def test_a_survey_model_gives_one_opinion_however_the_election_is_written(model):
    def shares(declared, survey):
        opinion = model.fit(made_up_survey.inputs(cells, declared, survey=survey))
        return opinion.mean[:, [opinion.names.index(party) for party in ("Left", "Right")]]

    cells = made_up_survey.population()
    survey = made_up_survey.interview(cells, 300)
    plain = made_up_survey.election(cells, parties=[{"id": "Left", "aliases": ["Red"]}, "Right"])
    other = as_shares(copy.deepcopy(plain), [None, 100, 97] * 4)
    for district in other["districts"]:
        district["votes"] = dict(zip(("red", "RIGHT"), district["votes"].values(), strict=True))
    other["districts"].reverse()
    # An area that is given in percent has no turnout of its own, so none is given any.
    for district in (*plain["districts"], *other["districts"]):
        del district["electors"]
    respelled = survey.replace({"vote": {"Left": "Red", "Right": "right"}})
    assert shares(other, respelled) == pytest.approx(shares(plain, survey), abs=1e-4)
