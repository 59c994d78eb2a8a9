import jax
import numpy as np
import pytest
from scipy.stats import spearmanr

from seatcast.engine.opinion.survey import poststratify as adding
from seatcast.engine.opinion.survey.error import (
    add_turnout_error,
    add_vote_error,
    expected_turnout,
    sample_overlap,
)
from seatcast.engine.opinion.survey.multilevel.estimate import shrink_areas, temper_swing
from seatcast.engine.opinion.survey.multilevel.model import Multilevel
from seatcast.engine.opinion.survey.opinion import to_opinion
from seatcast.engine.opinion.survey.poststratify import poststratify
from seatcast.wording import for_operator
from tests.made_up_survey import AREAS, election, inputs, interview, population, read_surveys, shares

RNG = np.random.default_rng
CELLS = population()
DATA = read_surveys(inputs(CELLS))


def tally(cells=CELLS, data=DATA):
    """The truth, in one draw."""
    frame = data.frame
    labels = [np.array(coded.levels)[coded.codes] for coded in (frame.area, *frame.traits.values())]
    rows = cells.set_index(["area", *frame.traits]).loc[list(zip(*labels, strict=True))]
    turnout, left = (rows[[column]].to_numpy(np.float32) for column in ("votes", "left"))

    def predict(block):
        return turnout[block], np.stack([left[block], 1 - left[block]], axis=1)

    return poststratify(frame, data.placement.voting, predict, 2, 1)


def traits():
    return {name: levels for name, levels in tally().items() if name != "area"}


def noisy(areas, national=0.0, area=0.0):
    return add_vote_error(RNG(0), DATA, areas, np.full(2, national), np.full((len(AREAS), 2), area))


def national(areas):
    return 100 * areas.total(DATA.placement.voting).shares[0, 0]


@pytest.mark.parametrize("block_values", [10, 2**21])
def test_shares_are_weighted_by_population_and_turnout_whatever_the_block(monkeypatch, block_values):
    monkeypatch.setattr(adding, "BLOCK_VALUES", block_values)
    tallies = tally()
    assert 100 * tallies["area"].shares[:, 0, 0] == pytest.approx(shares(CELLS)[AREAS].to_numpy())
    assert tallies["area"].turnout == pytest.approx(0.6)
    by_education = shares(CELLS, by="education")[["degree", "school"]].to_numpy()
    assert 100 * tallies["education"].shares[:, 0, 0] == pytest.approx(by_education)


def test_a_national_error_moves_all_areas_together_and_keeps_their_means():
    exact = tally()["area"]
    areas = noisy(exact, national=0.3)
    assert areas.shares.mean(axis=-1) == pytest.approx(exact.shares[..., 0], abs=1e-4)
    assert spearmanr(areas.shares[:, 0], axis=1).statistic.min() > 0.999


def test_areas_of_one_zone_share_part_of_their_error():
    correlation = np.corrcoef(noisy(tally()["area"], area=0.2).shares[:, 0])
    assert correlation[0, 2] == pytest.approx(0.25, abs=0.05)
    assert correlation[0, 1] == pytest.approx(0, abs=0.05)


def test_turnout_is_moved_to_the_previous_one_or_else_lowered():
    claimed = np.full(len(AREAS), 0.9)
    assert expected_turnout(DATA, claimed) == pytest.approx(0.6, abs=1e-3)
    guess = expected_turnout(read_surveys(inputs(CELLS, election(CELLS, False))), claimed)
    assert ((guess > 0.65) & (guess < 0.8)).all()


def test_a_swing_is_believed_as_far_as_the_surveys_error_allows():
    def kept(swing, error):
        areas = noisy(tally(population(swing))["area"], national=error)
        tempered, part = temper_swing(RNG(0), DATA, DATA.settings, areas, 0)
        before = shares(CELLS, "left_before").mean()
        assert (national(tempered).mean() - before) / (national(areas).mean() - before) == pytest.approx(
            part, abs=0.05
        )
        return part

    assert kept(0.3, 0.02) > 0.97
    assert kept(0.3, 0.3) < 0.35
    assert kept(1.5, 0.1) > kept(0.3, 0.1) + 0.05


def test_overlap_is_that_of_the_worst_trait():
    data = read_surveys(inputs(CELLS, survey=interview(CELLS, graduates=0.9)))
    assert sample_overlap(data.frame, data.survey) == pytest.approx(0.4, abs=0.02)


def test_shrinking_draws_areas_together_but_leaves_a_regional_party_its_home():
    areas = tally()["area"]
    assert np.ptp(shrink_areas(areas, 0.25).shares[:, 0]) < 0.6 * np.ptp(areas.shares[:, 0])
    regional = np.full((len(AREAS), 3, 1), [[0.5], [0.5], [0]])
    regional[0] = [[0.3], [0.3], [0.4]]
    shrunk = shrink_areas(areas.with_rates(areas.turnout, regional), 0.05).shares[:, 2, 0]
    assert shrunk == pytest.approx([0.4] + [0] * 11, abs=0.04)


def test_every_breakdown_adds_up_to_the_nation_and_the_bank_is_resampled():
    shifted = add_turnout_error(RNG(1), DATA, noisy(tally(population(0.6))["area"], national=0.1))
    opinion = to_opinion(RNG(2), inputs(), Multilevel(), DATA, shifted, traits())
    assert opinion.names == ("Left", "Right", "others")
    assert opinion.areas == (None, *AREAS)
    assert set(opinion.report["breakdowns"]) == {"zone", "education", "age"}
    for groups in opinion.report["breakdowns"].values():
        voters = [group.population * group.turnout.mean for group in groups]
        left = np.average([group.parties[0].percent.mean for group in groups], weights=voters)
        assert left == pytest.approx(100 * opinion.mean[0, 0], abs=0.05)
    drawn = np.asarray(jax.jit(lambda key: opinion.sampler.draw(key, 5000))(jax.random.key(0)))
    assert drawn.mean(axis=-1) == pytest.approx(opinion.mean, abs=0.003)
    assert 100 * drawn[0, 0].std() == pytest.approx(national(shifted).std(), rel=0.1)


def test_a_party_that_nobody_names_keeps_about_its_previous_share():
    declared = election(CELLS, parties=["Left", "Right", "Centre", "New"])
    for district in declared["districts"]:
        district["votes"]["Centre"] = 2000
    data = read_surveys(inputs(CELLS, declared))
    opinion = to_opinion(RNG(2), inputs(), Multilevel(), data, noisy(tally()["area"]), traits())
    assert opinion.names == ("Left", "Right", "Centre", "New", "others")
    centre, new = (party.percent for party in opinion.report["areas"][0].parties[2:])
    assert centre.mean == pytest.approx(10, abs=1)
    assert centre.low < 5 < 15 < centre.high
    assert 0 < new.high < 1
    assert opinion.report["breakdowns"]["age"][0].parties[2].percent.mean == pytest.approx(10, abs=1)
    assert any("No respondent names Centre, New" in warning for warning in for_operator(opinion.warnings))
