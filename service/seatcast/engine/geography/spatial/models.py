"""The `polarization`, `community` and `concentration` geographies (Mitra 2020, arXiv 2006.11865).

Each takes the parties' vote totals v_k and the districts' sizes n_s, and draws a table V of whole votes with

    Σ_s V_sk = v_k,   Σ_k V_sk = n_s

No previous map enters. The parameters set how strongly a party's voters cluster; each model's equation is in its
own file.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

import numpy as np

from seatcast.engine.arrays.shapes import Float
from seatcast.engine.declared.election import MAX_DISTRICTS, Election
from seatcast.engine.declared.options import Limits, Name, Proportion
from seatcast.engine.errors import InvalidInput, listed, unknown
from seatcast.engine.geography.spatial import statistics
from seatcast.engine.geography.spatial.parameters import (
    SAMPLE_SIZE,
    Alpha,
    Batch,
    ByShape,
    Priors,
    PriorTransform,
    parameter_names,
    stem,
)
from seatcast.engine.geography.spatial.placement import (
    SpatialSampler,
    district_sizes,
    place_parties,
    placed_rows,
)
from seatcast.engine.geography.spatial.process import BLOCK, SpatialType
from seatcast.engine.geography.spatial.statistics import Statistics
from seatcast.engine.geography.swing.night.count import CountSoFar
from seatcast.engine.geography.tiers import with_tiers
from seatcast.engine.notices import N_, Notice, notice
from seatcast.engine.outside.heeding import heed_in_districts
from seatcast.engine.resolved.ballot import Ballot
from seatcast.engine.resolved.baseline import read_baseline
from seatcast.engine.resolved.race import resolve
from seatcast.engine.resolved.results import read_results
from seatcast.engine.resolved.stages import Geography, Inputs, Opinion, Spread

if TYPE_CHECKING:
    import pandas as pd

# Draws × districts × placed parties that take a second or two.
USUAL_WORK = 5 * 10**6
USUAL_DRAWS = (1000, 10_000)
DESCRIBED_DRAWS = 1000
# Parameters carry over to districts up to this many times as large or as small as those they were fitted on.
LIKE_SIZE = 2
ByDistrict = Annotated[tuple[Proportion, ...], Limits(max_length=MAX_DISTRICTS)]


@dataclass(frozen=True, kw_only=True)
class Spatial(Geography):
    """A parameter comes from the request, else from the fit, else from its prior."""

    explanation = N_("A model of how each party's voters cluster spreads the vote over the districts.")
    reports: ClassVar = {"statistics": Statistics, "count": CountSoFar}
    slow = True
    tables = ("results",)

    type: SpatialType
    fit_id: Name | None = field(default=None, metadata={"alias": "fit"})
    """A fit of this model. Each draw takes parameters from its sample, and so carries its uncertainty."""

    @abstractmethod
    def given(self, election: Election) -> Mapping[str, Any]:
        """The parameters in the request, by the names of `parameter_names`."""

    def batch_size(self, fitted: pd.DataFrame | None) -> int:
        return 1

    def check(self, inputs: Inputs) -> None:
        district_sizes(resolve(inputs.election))
        read_baseline(inputs.election)
        read_results(inputs.election, inputs.tables.get("results"))
        self.given(inputs.election)
        self.batch_size(self._fitted(inputs))

    def fit(self, inputs: Inputs, opinion: Opinion) -> Spread:
        election, fitted = inputs.election, self._fitted(inputs)
        placed = [opinion.names[row] for row in placed_rows(election, opinion)]
        parameters, warnings = self._parameters(inputs, fitted, parameter_names(self.type, placed))
        spread = place_parties(election, opinion, self.type, self.batch_size(fitted), parameters)
        sampler = spread.sampler
        assert isinstance(sampler, SpatialSampler)
        if fitted is not None:
            then, now = fitted["district_size"].iloc[0], sampler.size.mean()
            if not 1 / LIKE_SIZE <= now / then <= LIKE_SIZE:
                warnings.append(notice("fit_of_another_size", fitted=then, now=now))
        spread = replace(spread, warnings=(*warnings, *spread.warnings))
        if results := read_results(election, inputs.tables.get("results")):
            # SciPy's sparse matrices take a while to load, and only election night needs them.
            from seatcast.engine.geography.spatial.night import read_the_count

            spread = read_the_count(election, opinion, spread, results)
        spread = heed_in_districts(inputs, opinion, spread, results)
        usual = USUAL_WORK // (len(election.districts) * len(placed)) // 1000 * 1000
        return replace(
            with_tiers(election, spread, night=bool(results)),
            usual_draws=int(np.clip(usual, *USUAL_DRAWS)),
            describe=partial(_describe, election, spread.ballot, placed),
        )

    def _fitted(self, inputs: Inputs) -> pd.DataFrame | None:
        if self.fit_id is None:
            return None
        if (fitted := inputs.tables.get("fit")) is None:
            raise InvalidInput("geography.fit", "Fits are kept by a server. Give the parameters themselves.")
        if (kind := fitted["geography"].iloc[0]) != self.type:
            raise InvalidInput(
                "geography.fit", f"This is a fit of `{kind}`. Make that the type, or fit `{self.type}`."
            )
        return fitted

    def _parameters(
        self, inputs: Inputs, fitted: pd.DataFrame | None, names: tuple[str, ...]
    ) -> tuple[Float[np.ndarray, "set parameter"], list[Notice]]:
        """With warnings of the parameters that nothing is known of, and of those given in vain."""
        election, given = inputs.election, self.given(inputs.election)
        if isinstance(by_district := given.get("gamma"), tuple):
            return np.array([by_district], float), []

        known = {**({} if fitted is None else fitted), **given}
        unit = np.random.default_rng(inputs.seed).random((SAMPLE_SIZE, len(names)))
        table = PriorTransform(names, Priors()).values(unit)
        # The request wins even where it speaks of a group and the fit of its members.
        used = [_sources(election, name, given) or _sources(election, name, known) for name in names]
        for position, own in enumerate(used):
            if own:
                table[:, position] = sum(known[name] for name in own) / len(own)
        warnings, read = [], set().union(*used)
        if missing := [name for name, own in zip(names, used, strict=True) if not own]:
            warnings.append(notice("parameters_unknown", parameters=missing))
        if unread := [name for name in given if name not in read]:
            warnings.append(notice("parameters_not_read", parameters=unread))
        if fitted is not None and read <= given.keys():
            warnings.append(notice("fit_not_read"))
        return table, warnings


@dataclass(frozen=True, kw_only=True)
class Polarization(Spatial):
    """Electors follow those who voted before them in their district."""

    type: Literal["polarization"] = "polarization"
    gamma: Annotated[Proportion | dict[Name, Proportion] | ByDistrict, ByShape()] | None = None
    """Near 0 every district mirrors the nation; near 1 parties have strongholds. One number, or one for each
    district, by id or in order."""
    batch: Batch | None = None
    """Electors who decide at once: 1 unless the fit had another. More make a model with less spread."""

    def __post_init__(self) -> None:
        if self.gamma is not None and self.fit_id is not None:
            raise InvalidInput("gamma", "The fit gives gamma. Remove either `gamma` or `fit`.")

    def given(self, election: Election) -> Mapping[str, Any]:
        gamma, ids = self.gamma, [district.id for district in election.districts]
        if isinstance(labels := gamma, dict):
            gamma = {election.district_id(name) or name: value for name, value in labels.items()}
            if len(gamma) < len(labels):
                raise InvalidInput("geography.gamma", "A district appears under two names. Give it once.")
            if strangers := gamma.keys() - ids:
                raise unknown("geography.gamma", "district", min(strangers), ids)
            if missing := [id for id in ids if id not in gamma]:
                raise InvalidInput("geography.gamma", f"Give a value for {listed(missing)} too.")
            gamma = tuple(gamma[id] for id in ids)
        if isinstance(gamma, tuple) and len(gamma) != len(ids):
            raise InvalidInput(
                "geography.gamma", f"Give {len(ids)} values, one for each district, not {len(gamma)}."
            )
        return {} if gamma is None else {"gamma": gamma}

    def batch_size(self, fitted: pd.DataFrame | None) -> int:
        batch = (self.batch or 1) if fitted is None else int(fitted["batch"].iloc[0])
        if self.batch not in (None, batch):
            raise InvalidInput(
                "geography.batch", f"The fit holds for a batch of {batch} only. Leave `batch` out."
            )
        return batch


@dataclass(frozen=True, kw_only=True)
class Community(Spatial):
    """A district's electors form communities, and each votes as a block."""

    type: Literal["community"] = "community"
    alpha: Alpha | None = None
    """Low for a few large communities, high for many small ones and so for districts that are alike."""
    beta: Proportion | None = None
    """How far communities follow the choices of earlier ones, in any district."""

    def given(self, election: Election) -> Mapping[str, Any]:
        return {name: value for name in ("alpha", "beta") if (value := getattr(self, name)) is not None}


@dataclass(frozen=True, kw_only=True)
class Concentration(Spatial):
    """Electors settle where their party's other voters live."""

    type: Literal["concentration"] = "concentration"
    eta: Annotated[Proportion | dict[Name, Proportion], ByShape()] | None = None
    """By party or group, or one for all. Near 1 packs a party into few districts."""

    def __post_init__(self) -> None:
        if isinstance(self.eta, int | float) and self.fit_id is not None:
            raise InvalidInput(
                "eta", "Beside a `fit`, give eta by party, for those that are to differ from it."
            )

    def given(self, election: Election) -> Mapping[str, Any]:
        if not isinstance(self.eta, dict):
            return {} if self.eta is None else {"eta": self.eta}
        given = {}
        for name, eta in self.eta.items():
            if (party := election.roster.find(name)) is None:
                raise unknown("geography.eta", "party", name, [*election.party_ids, *election.groups])
            if f"eta.{party}" in given:
                raise InvalidInput("geography.eta", f"{party!r} appears under two names. Give it once.")
            given[f"eta.{party}"] = eta
        return given


def _sources(election: Election, name: str, known: Mapping[str, Any]) -> list[str]:
    """The known parameters whose mean stands for `name`. A group's eta serves its members, and theirs serve it."""
    party = name.partition(".")[2]
    members = [f"eta.{member}" for member in election.groups.get(party, ())]
    groups = [f"eta.{group}" for group, parties in election.groups.items() if party in parties]
    choices = (
        [each for each in choice if each in known] for choice in ([name], members, groups, [stem(name)])
    )
    return next(filter(None, choices), [])


def _describe(election: Election, ballot: Ballot, placed: list[str], votes: np.ndarray) -> dict[str, Any]:
    """The mean statistics of the first draws, from their votes by candidacy."""
    columns, table = election.roster.columns(placed), ballot.districts
    column = np.array([columns.get(name, -1) for name in ballot.names])[table.party]
    votes, slots = votes[:, :DESCRIBED_DRAWS], np.flatnonzero(column >= 0)
    tables = np.zeros((len(election.districts), len(placed), votes.shape[1]), np.float32)
    np.add.at(tables, (table.contest[slots], column[slots]), votes[slots])
    blocks = np.array_split(np.moveaxis(tables, -1, 0), -(-votes.shape[1] // BLOCK))
    mean = np.concatenate([*map(statistics.summarise, blocks)]).mean(0)
    return {"statistics": statistics.describe(mean, placed)}
