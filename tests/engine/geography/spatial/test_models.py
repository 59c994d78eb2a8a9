import jax
import numpy as np
import pandas as pd
import pytest

from seatcast.engine.declared.names import OTHERS
from seatcast.engine.errors import InvalidInput
from seatcast.engine.geography.spatial.models import Community, Concentration, Polarization
from seatcast.engine.geography.spatial.placement import choose_placed, district_sizes, place_parties
from seatcast.engine.opinion.fixed import Fixed, FixedShares
from seatcast.engine.resolved.race import resolve
from seatcast.engine.resolved.stages import Opinion
from seatcast.engine.run.forecast import forecast
from seatcast.platform.validation import dump, validate
from seatcast.wording import for_operator
from tests.engine.geography.spatial.elections import inputs

PERCENT = {"A": 45, "B": 35, "C": 20}
NEW_MAP = {
    "rules": "plurality",
    "parties": ["A", "B", "C"],
    "districts": [{"id": f"d{at}", "seats": 1, "electors": 10_000 + 100 * at} for at in range(20)],
}
# A group, a regional party, a local candidate, independents, a large remainder, and an island with no polls.
VOTES = {
    "North": {"Union": 4000, "Left": 3000, "IND": 500, "Others": 2500},
    "South": {"Sister": 4500, "Left": 2000, "Home": 1500, "IND": 400, "Others": 1600},
    "Coast": {"Union": 3000, "Left": 4000, "Others": 3000},
    "Island": {"Islanders": 7000, "Others": 3000},
}
TANGLED = {
    "rules": "plurality",
    "parties": ["Union", "Sister", "Left", "Home", "IND"],
    "groups": {"Right": ["Union", "Sister"]},
    "regions": {"Mainland": ["North", "South", "Coast"]},
    "districts": [
        {
            "id": f"{region}{at}",
            "seats": 1,
            "region": region,
            "votes": votes | ({"Mayor": 9000} if at == 0 and region == "North" else {}),
        }
        for region, votes in VOTES.items()
        for at in range(1 if region == "Island" else 6)
    ],
}


def spread_of(geography, election=NEW_MAP, **more):
    given = inputs(election, **more)
    return geography.fit(given, Fixed(percent=PERCENT).fit(given))


def placed_tables(geography, given, opinion):
    sampler, shares = (
        geography.fit(given, opinion).sampler,
        np.float32(opinion.mean)[..., None].repeat(64, -1),
    )
    return np.asarray(jax.jit(type(sampler).tables)(sampler, jax.random.key(0), shares)[0])


def fit_table(**columns):
    return {"fit": pd.DataFrame({"batch": 1, "district_size": 11_000} | columns, index=range(1024))}


@pytest.fixture(scope="module")
def tangled():
    """Votes by name, district and draw; and the reported shares."""
    election = inputs(TANGLED).election
    mean = np.array([[0.35, 0.28, 0.05, 0.03, 0.29], [0.25, 0.45, 0, 0, 0.3]])
    opinion = Opinion(
        names=("Right", "Left", "Home", "IND", OTHERS),
        areas=("Mainland", "Coast"),
        sampler=FixedShares(mean.astype(np.float32)),
        mean=mean,
    )
    layout = place_parties(election, opinion, "polarization", 1, np.array([[0.95]]))
    votes = jax.jit(type(layout.sampler).draw)(
        layout.sampler, jax.random.key(0), np.float32(mean)[..., None].repeat(64, -1)
    )
    table, ballot = np.zeros((len(layout.ballot.names), len(election.districts), 64)), layout.ballot
    np.add.at(table, (ballot.districts.party, ballot.districts.contest), np.asarray(votes.lists))
    return dict(zip(ballot.names, table, strict=True)), dict(
        zip(ballot.names, np.asarray(votes.shares), strict=True)
    )


def test_every_district_holds_its_size_whoever_stands_there(tangled):
    sizes = np.array([sum(district["votes"].values()) for district in TANGLED["districts"]])
    votes, shares = tangled
    assert np.abs(sum(votes.values()) - sizes[:, None]).max() < 0.01
    for name, share in shares.items():
        assert share == pytest.approx(votes[name].sum(0) / sizes.sum(), abs=1e-5)


def test_groups_and_areas_get_their_drawn_shares(tangled):
    votes, _ = tangled
    mainland = 18 * 10_000 + 9000
    assert (votes["Union"] + votes["Sister"])[:18].sum(0) == pytest.approx(0.35 * mainland, rel=1e-3)
    assert votes["Home"].sum(0) == pytest.approx(0.05 * mainland, rel=1e-3)
    assert votes["Left"][12:18].sum(0) == pytest.approx(0.45 * 60_000, rel=1e-3)
    assert votes["Left"][12:18].std(1).min() > 500


def test_parties_stay_in_their_regions(tangled):
    votes, _ = tangled
    assert np.flatnonzero(votes["Home"].any(1)).tolist() == list(range(6, 12))
    assert np.flatnonzero(votes["Sister"].any(1)).tolist() == list(range(6, 12))
    assert not votes["Union"][6:12].any()


def test_local_names_and_independents_keep_their_own_map(tangled):
    votes, _ = tangled
    assert votes["Mayor"][0] == pytest.approx(9000, rel=0.05)
    assert votes["Islanders"][18] == pytest.approx(7000, rel=0.001)
    assert votes["IND"].max() < 1000


def test_a_remainder_that_outgrows_its_districts_takes_nothing_from_the_parties_totals():
    districts = [{"id": f"d{at}", "seats": 1, "votes": {"A": 5000, "B": 5000}} for at in range(20)]
    districts[0]["votes"] = {"A": 2000, "B": 2000, "Others": 6000}
    given = inputs(NEW_MAP | {"districts": districts})
    opinion = Fixed(percent={"A": 40, "B": 30, "C": 10}).fit(given)
    tables = placed_tables(Polarization(gamma=(0.9,) * 20), given, opinion)
    assert (tables.sum(1) == [80_000, 60_000, 20_000]).all()


def test_the_largest_parties_are_placed_but_no_crowd():
    names = ["IND", "Ind 2", "NOTA", *(f"P{at}" for at in range(20))]
    election = inputs(
        NEW_MAP | {"parties": [{"id": name, "can_win": name != "NOTA"} for name in names]}
    ).election
    shares = np.array([0.1, 0.1, 0.1, *np.linspace(0.01, 0.05, 20)])
    assert choose_placed(election, names, shares).tolist() == list(range(7, 23))


COUNTS = {"electors": 20_000, "votes": {"A": 9000, "Local": 6000}}
PERCENTAGES = {"electors": 40_000, "votes": {"A": 60, "B": 40}}


@pytest.mark.parametrize(
    ("districts", "sizes"),
    [
        ([COUNTS, {"electors": 8000}, PERCENTAGES], [15_000, 6000, 30_000]),
        ([{"electors": 8000}, PERCENTAGES], [8000, 40_000]),
        ([{"votes": {"A": 0.6, "B": 0.4}}], [10**6]),
    ],
)
def test_a_district_s_size_is_its_votes_else_its_electors_at_the_others_turnout(districts, sizes):
    districts = [{"id": f"d{at}", "seats": 1} | district for at, district in enumerate(districts)]
    assert district_sizes(resolve(inputs(NEW_MAP | {"districts": districts}).election)).tolist() == sizes


def test_gamma_names_a_district_by_its_alias_or_in_any_case():
    districts = [{"id": "North", "seats": 1}, {"id": "South", "seats": 1, "aliases": ["Sur"]}]
    election = inputs(NEW_MAP | {"districts": districts}).election
    assert Polarization(gamma={"sur": 0.2, "NORTH": 0.1}).given(election) == {"gamma": (0.1, 0.2)}


def test_a_forecast_needs_no_history_and_others_win_nothing():
    result = forecast(
        inputs(NEW_MAP), Fixed(percent={"A": 22, "B": 13, "C": 5}), Polarization(gamma=0.9), 256
    )
    assert [party.id for party in result.odds.parties] == ["A", "B", "C"]
    assert (result.stored.seats.sum(0) == 20).all()
    assert [party.percent.mean for party in result.odds.parties] == pytest.approx([22, 13, 5])
    seats = result.report["statistics"].seats
    assert [party.seats.mean for party in result.odds.parties] == pytest.approx(list(seats.values()), abs=0.5)
    assert 20 > seats["A"] > seats["B"] > seats["C"] > 0
    assert not result.warnings


def test_each_district_can_have_a_gamma_of_its_own():
    gamma = {f"d{at}": float(at < 10) for at in range(20)}
    given = inputs(NEW_MAP)
    opinion = Fixed(percent=PERCENT).fit(given)
    tables = placed_tables(Polarization(gamma=gamma), given, opinion)
    spread = (tables[..., 0] / tables.sum(2)).std(0)
    assert spread[:10].mean() > 2 * spread[10:].mean()


def test_a_fit_s_sample_is_drawn_from_and_its_size_is_minded():
    table = fit_table(geography="polarization", gamma=np.linspace(0.8, 0.9, 1024), district_size=10**6)
    spread = spread_of(Polarization(fit_id="f"), tables=table)
    assert spread.sampler.parameters[:, 0] == pytest.approx(table["fit"]["gamma"].to_numpy())
    assert "1,000,000 votes" in for_operator(spread.warnings)[0]


def test_a_parameter_comes_from_the_request_else_the_fit_else_the_prior():
    table = fit_table(geography="concentration", **{"eta.A": 0.6, "eta.B": 0.7})
    spread = spread_of(Concentration(fit_id="f", eta={"b": 0.9}), tables=table)
    a, b, c = spread.sampler.parameters.T
    assert (a.mean(), a.std(), b.mean()) == pytest.approx((0.6, 0, 0.9), abs=1e-6)
    assert (c.min(), c.max()) == pytest.approx((0.5, 1), abs=0.01)
    assert "Nothing is known of eta.C" in for_operator(spread.warnings)[0]


def test_a_group_s_eta_in_the_request_wins_over_its_members_in_the_fit():
    table = fit_table(geography="concentration", **{"eta.A": 0.6, "eta.B": 0.7, "eta.C": 0.8})
    election = NEW_MAP | {"groups": {"G": ["A", "B"]}}
    spread = spread_of(Concentration(fit_id="f", eta={"G": 0.9}), election, tables=table)
    assert spread.sampler.parameters[0] == pytest.approx([0.9, 0.9, 0.8])
    assert not spread.warnings


@pytest.mark.parametrize(
    ("geography", "tables", "code"),
    [
        (Concentration(eta={"A": 0.5, "B": 0.5, "C": 0.5, "D": 0.9}), {}, "parameters_not_read"),
        (
            Community(fit_id="f", alpha=5, beta=0.5),
            fit_table(geography="community", alpha=9, beta=0.1),
            "fit_not_read",
        ),
    ],
)
def test_what_is_given_in_vain_brings_a_warning(geography, tables, code):
    spread = spread_of(geography, NEW_MAP | {"parties": list("ABCD")}, tables=tables)
    assert spread.warnings[0].code == code


@pytest.mark.parametrize(
    ("geography", "changes", "field"),
    [
        (Polarization(gamma=(0.5, 0.6)), {}, "geography.gamma"),
        (Polarization(gamma={"d0": 0.5}), {}, "geography.gamma"),
        (Polarization(gamma={"nowhere": 0.5}), {}, "geography.gamma"),
        (Concentration(eta={"D": 0.5}), {}, "geography.eta"),
        (Concentration(eta={"A": 0.5, "a": 0.6}), {}, "geography.eta"),
        (Community(fit_id="f"), {}, "geography.fit"),
        (Polarization(fit_id="f", batch=10), {}, "geography.batch"),
        (Community(), {"districts": [{"id": id, "seats": 1} for id in "xy"]}, "districts[0].electors"),
        (Community(), {"districts": [{"id": id, "seats": 1, "electors": 2e9} for id in "xy"]}, "districts"),
    ],
)
def test_bad_input_is_refused_before_any_work(geography, changes, field):
    with pytest.raises(InvalidInput) as refusal:
        geography.check(inputs(NEW_MAP | changes, tables=fit_table(geography="polarization", gamma=0.9)))
    assert refusal.value.field == field


@pytest.mark.parametrize("gamma", [0.5, [0.5, 0.6], {"d0": 0.5}])
def test_gamma_survives_its_snapshot_in_each_of_its_shapes(gamma):
    assert dump(validate(Polarization, {"gamma": gamma}))["gamma"] == gamma


def test_a_fault_is_told_in_terms_of_the_shape_that_was_given():
    with pytest.raises(InvalidInput, match=r"^eta\.A: Input should be less than or equal to 1\.$"):
        validate(Concentration, {"eta": {"A": 2}})
