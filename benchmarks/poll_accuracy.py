"""National shares and bloc totals, each country scored by settings that were chosen and fitted without it.

    python -m benchmarks.poll_accuracy

The countries in `SET_ASIDE` shaped no setting, and no choice but the rule that picks `bloc_trade`. The blocs
are model-labelled.
"""

import json
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from benchmarks.past_seats import DATA, read_rows
from benchmarks.polls_to_seats import read_polls
from seatcast.engine.arrays.devices import one_blas_thread
from seatcast.engine.geography.swing.model import Swing
from seatcast.engine.opinion.trend.model import Trend
from seatcast.engine.opinion.trend.refit import thin
from seatcast.engine.opinion.trend.settings import TrendSettings
from seatcast.engine.outcomes.scores import miss_of_draws
from seatcast.engine.research.backtest import BacktestOptions, backtest, replay, with_records
from seatcast.features.backtests.folders import ANY_RULE, read_history
from seatcast.features.backtests.plot import save_calibration
from seatcast.features.backtests.request import BacktestRequest, PastRequest, take_snapshot
from seatcast.features.backtests.summary import sum_up
from seatcast.platform.validation import validate

HORIZONS = (1, 30, 90)
SET_ASIDE = ("australia", "austria", "estonia", "iceland", "slovakia")
TRADES = (0, 0.3, 0.4, 0.5, 0.6, 0.7)
LEAST_COVERAGE = 0.91
BLOCS = {
    "australia": ["ALP,GRN"],
    "austria": ["SPÖ,GRÜNE,JETZT", "ÖVP,FPÖ"],
    "canada": ["LPC,NDP,GPC", "CPC,PPC"],
    "czechia": ["SPOLU,Piráti+STAN", "ANO,SOCDEM,KSČM"],
    "denmark": ["A,B,F,Ø,Å", "V,O,I,C,K,D,P,Æ"],
    "estonia": ["R,E200,SDE", "EK,EKRE,I"],
    "finland": ["SDP,Vihr,Vas", "Kok,Kesk,KD"],
    "germany": ["SPD,Grüne,Linke", "CDU/CSU,FDP"],
    "greece": ["SYRIZA,PASOK-KINAL,MeRA25,PE", "ND,EL,Níki"],
    "iceland": ["V,S,P,J", "D,B,M"],
    "ireland": ["FG,FF", "SF,PBP–S,SPBP,SD,Lab"],
    "italy": ["FdI,Lega,FI", "PD,AVS,+Eu"],
    "netherlands": ["PvdA,GL,SP,PvdD,D66,Volt", "PVV,FVD,JA21", "VVD,CDA"],
    "new-zealand": ["Labour,Green,Progressive,Mana", "National,ACT,United Future,Conservative"],
    "norway": ["Ap,SV,Sp,R,MDG", "H,FrP,KrF,V"],
    "poland": ["KO,Lewica,KP"],
    "portugal": ["PS,BE,CDU,L", "PSD,CDS–PP,IL,CH"],
    "slovakia": ["OĽaNO,D+PS,SaS,ZĽ,KDH", "SMER–SSD,SNS,ĽSNS"],
    "spain": ["PSOE,UP", "PP,Cs,VOX"],
    "sweden": ["S,V,MP,FI", "M,C,L,KD"],
    "uk": ["Con,UKIP,RUK", "Lab,LD,Green"],
}


def read_elections():
    requests = list(read_history(DATA / "polls"))
    for folder in sorted(path.parent for path in (DATA / "further" / "ranked").glob("*/polls.csv")):
        if not (DATA / "polls" / folder.name).exists():
            stated, result = (
                json.loads((folder / "election.json").read_text()),
                read_rows(folder / "result.csv"),
            )
            parties = [
                {"id": row["party"], "previous_percent": row["previous_share"] or None} for row in result
            ]
            election = {"name": folder.name, "parties": parties} | {
                key: stated.get(key) for key in ("date", "previous_date")
            }
            past = {
                "election": ANY_RULE | election,
                "polls": read_polls(folder),
                "country": folder.name.split("-")[0],
            }
            requests.append(
                validate(PastRequest, past | {"percent": {row["party"]: row["share"] for row in result}})
            )
    return take_snapshot(BacktestRequest(elections=tuple(requests)), None).history


def with_blocs(past):
    bloc = {name: members for members in BLOCS.get(past.country, ()) for name in members.split(",")}
    parties = tuple(replace(party, bloc=bloc.get(party.id)) for party in past.election.parties)
    return replace(past, election=replace(past.election, parties=parties))


def score_parties(past, settings):
    options = BacktestOptions(model=Trend(settings=settings), geography=Swing())
    rows = (row for days in filter(past.polled_by, HORIZONS) for row in replay(past, days, options))
    return [(past.id, row.horizon, row.model, row.baseline) for row in rows]


def score_blocs(past, settings):
    rows = []
    for days in filter(past.polled_by, HORIZONS):
        opinion = Trend(settings=settings).fit(past.inputs(days))
        drawn = dict(
            zip(opinion.names, 100 * opinion.sampler.draw_whole(np.random.default_rng(0), 4000), strict=True)
        )
        for bloc in BLOCS.get(past.country, ()):
            if len(members := [name for name in bloc.split(",") if name in drawn]) > 1:
                total, result = (sum(table[name] for name in members) for table in (drawn, past.percent))
                rows.append((past.id, days, miss_of_draws(bloc, total, result), None))
    return rows


def volatility(past):
    """How far the polls moved: the SDs of the parties' monthly means, added up."""
    months = {}
    for poll in past.polls:
        for name, share in poll.shares.items():
            months.setdefault(name, {}).setdefault(
                (past.election.date - poll.end_date).days // 30, []
            ).append(share)
    return sum(
        np.std([np.mean(shares) for shares in months[name].values()]) for name in months if name != "others"
    )


def show(label, rows):
    by_horizon = [[row[2:] for row in rows if row[1] == days] for days in HORIZONS]
    cells = [f"{np.mean([ours.covered for ours, _ in some]):.1%}" for some in by_horizon]
    cells.append(f"{np.mean([row[2].covered for row in rows]):.1%}")
    for error in (lambda miss: miss.crps, lambda miss: abs(miss.mean - miss.actual)):
        ours, *theirs = np.mean(
            [np.mean([[error(one) for one in pair if one] for pair in some], 0) for some in by_horizon], 0
        )
        cells.append(f"{ours:.2f}" + "".join(f" ({ours / one - 1:+.1%})" for one in theirs))
    print(f"| {label} | {len({row[0] for row in rows})} | {len(rows)} | {' | '.join(cells)} |", flush=True)


def show_all(label, rows, history):
    aside = {past.id for past in history if past.country in SET_ASIDE}
    by_polls, by_volatility = (
        [past.id for past in sorted(history, key=key)] for key in (lambda past: len(past.polls), volatility)
    )
    third = len(history) // 3
    parts = {"all": by_polls, "set aside": aside, "fewest polls": by_polls[:third]}
    parts |= {"most volatile": by_volatility[-third:], "calmest": by_volatility[:third]}
    parts["Scandinavia"] = [past.id for past in history if past.country in ("denmark", "norway", "sweden")]
    for name, ids in parts.items():
        if ids:
            show(f"{label}: {name}", [row for row in rows if row[0] in ids])


def main(history):
    studied = [past for past in history if past.country not in SET_ASIDE]
    result = backtest(studied, BacktestOptions(model=Trend(), geography=Swing(), refit="general"))
    save_calibration(sum_up(result), Path("docs/trend-calibration.svg"))
    for way in result.ways:
        print(f"{way.pooling}, {len(way.pulls)} pulls: {way.mae:.3f}")
    print(
        {
            name: value
            for name, value in asdict(result.settings).items()
            if value != getattr(TrendSettings(), name)
        }
    )
    history = with_records(history, Trend())
    settings = {past.country: result.fitted_without.get(past.country, result.settings) for past in history}

    def scores(score, change=lambda past: past, **options):
        return [
            row for past in history for row in score(change(past), replace(settings[past.country], **options))
        ]

    print("| | Elections | Results | 90% coverage: 1 day | 30 | 90 | All | CRPS | MAE |")
    show_all("Parties", scores(score_parties), history)
    show("Parties, with no record", scores(score_parties, lambda past: replace(past, record=())))
    show("Parties, thinned", scores(score_parties, lambda past: thin(past, seed=1)))
    country = {past.id: past.country for past in history}
    blocs = {trade: scores(score_blocs, with_blocs, bloc_trade=trade) for trade in TRADES}

    def best(without):
        fair = {at for at in country if country[at] not in (without, *SET_ASIDE)}
        # CRPS hardly tells the trades apart, so this is the largest that keeps the intervals honest.
        held = {
            trade: np.mean([row[2].covered for row in blocs[trade] if row[0] in fair]) for trade in TRADES
        }
        return max((trade for trade in TRADES if held[trade] >= LEAST_COVERAGE), default=0)

    print({"bloc_trade": best(None)})
    chosen = {one: best(one) for one in settings}
    show_all(
        "Blocs",
        [row for trade in TRADES for row in blocs[trade] if chosen[country[row[0]]] == trade],
        history,
    )
    show_all("Undeclared blocs", blocs[0], history)


if __name__ == "__main__":
    with one_blas_thread():
        main(read_elections())
