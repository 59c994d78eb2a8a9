"""Brasília's Legislative Chamber in 2010, from Tables 1 and 2 of Brunello and Nakano, PLoS ONE 10(3), CC BY."""

import json
from pathlib import Path

EXAMPLE = Path(__file__).parents[1] / "examples" / "brasilia-2010.json"
REQUEST = json.loads(EXAMPLE.read_text(encoding="utf-8"))
ELECTION, [POLL] = REQUEST["election"], REQUEST["polls"]

# Votes, seats, the perfect sample, and the probabilities of 0, 1, 2... seats given the random sample.
_TABLE = {
    "DEM": (102840, 2, 56, [0.0, 0.164, 0.817, 0.019]),
    "PCB": (656, 0, 0, [1.0]),
    "PCO": (270, 0, 0, [1.0]),
    "PDT": (76814, 1, 42, [0.036, 0.69, 0.273]),
    "PMDB": (86577, 2, 47, [0.0, 0.085, 0.872, 0.044]),
    "PP/PMN": (87430, 2, 48, [0.012, 0.55, 0.437, 0.001]),
    "PPS/PHS": (109126, 2, 60, [0.0, 0.084, 0.872, 0.044]),
    "PR": (70175, 1, 38, [0.384, 0.595, 0.021]),
    "PRB/PTB": (96548, 2, 53, [0.0, 0.039, 0.872, 0.089]),
    "PSB/PCdoB": (83381, 1, 45, [0.003, 0.387, 0.607, 0.003]),
    "PSC/PRTB": (95243, 2, 52, [0.008, 0.497, 0.495, 0.001]),
    "PSDB": (84044, 1, 46, [0.012, 0.551, 0.436, 0.001]),
    "PSDC/PTdoB": (80141, 1, 44, [0.0, 0.2, 0.786, 0.014]),
    "PSL/PTN": (83571, 1, 45, [0.052, 0.725, 0.223]),
    "PSOL": (25439, 0, 14, [0.999]),
    "PSTU": (966, 0, 1, [1.0]),
    "PT": (216382, 5, 118, [0.0, 0.0, 0.0, 0.005, 0.395, 0.561, 0.039]),
    "PTC/PRP": (73124, 1, 40, [0.384, 0.594, 0.021]),
    "PV": (52934, 0, 29, [0.908, 0.092]),
}
VOTES, SEATS, PERFECT_SAMPLE, PROBABILITIES = (
    {party: row[column] for party, row in _TABLE.items()} for column in range(4)
)
