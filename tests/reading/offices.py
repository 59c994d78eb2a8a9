"""Small made-up files in the layouts that election offices publish."""

import csv
import io

import numpy as np

PARTIES = ("Harbour", "Summit", "Meadow")
DISTRICTS = ("Alder", "Birch", "Cedar", "Damson", "Elm", "Fir")
VOTES = np.random.default_rng(1).integers((14_000, 13_000, 3000), (22_000, 21_000, 7000), (6, 3)).tolist()
RIGHT = {
    district: dict(zip(PARTIES, votes, strict=True)) for district, votes in zip(DISTRICTS, VOTES, strict=True)
}


def written(rows, separator=","):
    csv.writer(text := io.StringIO(), delimiter=separator).writerows(rows)
    return text.getvalue()


def ballot_accounts():
    """The path of every ballot paper, and then the committees under their registered names."""
    header = [
        "Numer okręgu",
        "Siedziba",
        "Liczba komisji",
        "Uprawnieni",
        "Otrzymane karty",
        "Niewykorzystane",
    ]
    header += ["Wydane", "Nieważne", "Ważne łącznie"]
    rows = [
        header + [f"KOMITET WYBORCZY {party.upper()} - ZPOW-601-{n}/19" for n, party in enumerate(PARTIES)]
    ]
    for number, (district, votes) in enumerate(zip(DISTRICTS, VOTES, strict=True)):
        valid, invalid, unused = sum(votes), 400 + 31 * number**2, 23_000 + 977 * number
        issued = valid + invalid
        accounts = [issued + unused + 5000 + number, issued + unused, unused, issued, invalid, valid]
        rows.append([number + 1, district, 120 + 7 * number**2, *accounts, *votes])
    return written(rows, ";")


def three_header_rows():
    """Two votes, each of this election and the last, with the sums of the states and of the nation."""
    names = ("Wahlberechtigte", "Gültige Stimmen", *PARTIES)
    rows = [
        ["Wahl 2026"],
        ["Nr", "Gebiet", "gehört zu", *(cell for name in names for cell in (name, "", "", ""))],
        ["", "", "", *("Erststimmen", "", "Zweitstimmen", "") * len(names)],
        ["", "", "", *("Endgültig", "Vorperiode") * 2 * len(names)],
    ]

    def row(number, name, parent, votes):
        figures = (2 * sum(votes) + 1717, sum(votes), *votes)
        return [
            number,
            name,
            parent,
            *(cell for count in figures for cell in (count, 3 * count, 2 * count, "")),
        ]

    for state, members in enumerate(((0, 1, 2), (3, 4, 5)), 1):
        rows += [row(f"{at + 1:03}", DISTRICTS[at], f"0{state}", VOTES[at]) for at in members]
        rows += [row(f"0{state}", f"Land {state}", 99, np.sum([VOTES[at] for at in members], 0).tolist()), []]
    return written([*rows, row(99, "Bundesgebiet", "", np.sum(VOTES, 0).tolist())], ";")


def precincts_and_offices():
    """Every contest of a day by precinct, with a fusion line and the precincts' bookkeeping."""
    rows = [["county", "precinct", "office", "district", "party", "candidate", "votes"]]
    for district, votes in RIGHT.items():
        for precinct, part in enumerate((lambda count: count // 3, lambda count: count - count // 3)):
            place = [f"{district} County", f"Ward {precinct}"]
            rows.append([*place, "Registered Voters", "", "", "", 90_000])
            for party, count in votes.items():
                rows.append([*place, "Governor", "", party, f"{party} Governor", part(count) + 500])
                line = 200 * (party == "Summit")
                rows.append(
                    [*place, "U.S. House", district, party, f"{party} of {district}", part(count) - line]
                )
                rows += [[*place, "U.S. House", district, "Tenants", f"{party} of {district}", line]] * bool(
                    line
                )
    return written(rows)


def vote_types():
    """A title, candidates with ids, and each way of voting beside the total."""
    rows = [["2026 First Preferences [Phase:FinalResults]"]]
    rows += [
        [
            "StateAb",
            "DivisionID",
            "DivisionNm",
            "CandidateID",
            "Surname",
            "PartyAb",
            "PartyNm",
            "Ordinary",
            "Postal",
            "TotalVotes",
            "Swing",
        ]
    ]
    for number, (district, votes) in enumerate(RIGHT.items()):
        for place, (party, count) in enumerate(votes.items()):
            person = [330_000 + 3 * number + place, f"NAME{number}{place}", party[:2].upper(), party]
            rows.append(["NSW", 101 + 3 * number, district, *person, count - 900, 900, count, place - 1.25])
        rows.append(["NSW", 101 + 3 * number, district, 999, "Informal", "", "Informal", 700, 10, 710, 0.1])
    return written(rows)


def every_year():
    rows = [["year", "state", "office", "district", "candidate", "party", "candidatevotes", "totalvotes"]]
    for year, factor in ((2018, 3), (2022, 1), (2026, 2)):
        for district, votes in RIGHT.items():
            total = factor * sum(votes.values())
            for party, count in votes.items():
                person = f"{party} {year} {district}"
                rows.append([year, "NORTH", "HOUSE", district, person, party.upper(), factor * count, total])
    return written(rows)


def levels_and_votes():
    """A long table of every level, both votes, and the system's own groups."""
    rows = [
        [
            "Gebietsart",
            "Gebietsnummer",
            "Gebietsname",
            "Gruppenname",
            "Stimme",
            "Anzahl",
            "Prozent",
            "VorpAnzahl",
        ]
    ]
    places = [("Bund", 99, "Bundesgebiet", np.sum(VOTES, 0).tolist())]
    places += [("Wahlkreis", at + 1, district, VOTES[at]) for at, district in enumerate(DISTRICTS)]
    for *place, votes in places:
        valid = sum(votes)
        for vote, extra in ((1, 0), (2, 11)):
            groups = {"Wahlberechtigte": 2 * valid, "Ungültige": valid // 90, "Gültige": valid + 3 * extra}
            groups |= {party: count + extra for party, count in zip(PARTIES, votes, strict=True)}
            rows += [
                [*place, name, vote, count, f"{100 * count / valid:.3f}".replace(".", ","), count + 999]
                for name, count in groups.items()
            ]
    return written(rows, ";")


def votes_and_shares():
    rows = [["Constituency", *(cell for party in PARTIES for cell in (party, ""))], ["", *("Votes", "%") * 3]]
    for district, votes in zip(DISTRICTS, VOTES, strict=True):
        rows.append(
            [
                f"{district}[a]",
                *(cell for count in votes for cell in (f"{count:,}", round(100 * count / sum(votes), 1))),
            ]
        )
    return written(rows)


def blocks():
    """A block of columns for each candidate in turn, in the order of the ballot paper."""
    names = ("Panneau", "Nuance candidat", "Nom candidat", "Voix", "% Voix/exprimés")
    rows = [
        ["Circonscription", "Inscrits", "Exprimés", *(f"{name} {n}" for n in range(1, 5) for name in names)]
    ]
    for district, votes in RIGHT.items():
        rows.append([district, 2 * (valid := sum(votes.values())) + 17, valid])
        for n, (party, count) in enumerate(votes.items(), 1):
            rows[-1] += [n, party, f"{party[::-1]} {district}", count, f"{100 * count / valid:.2f}%"]
        rows[-1] += [""] * len(names)
    return written(rows, ";")


def districts_written_once():
    rows = [["Constituency", "Party", "Candidate", "Votes", "±"]]
    for district, votes in RIGHT.items():
        for n, (party, count) in enumerate(votes.items()):
            rows.append([district * (not n), party, f"{party[::-1]} {district}", f"{count:,}", "New"])
        rows.append(["", "Turnout", "", sum(votes.values()), "-1.0"])
    return written(rows)


def two_languages():
    """Under a province, with no header and no cell that is known."""
    rows = [
        ["Province", "District Name/Nom", "Candidate/Candidat", "Affiliation/Appartenance", "Votes/Voix", "%"]
    ]
    for number, (district, votes) in enumerate(RIGHT.items()):
        for party, count in votes.items():
            person, share = f"{party[::-1]} {district}", round(100 * count / sum(votes.values()), 1)
            rows.append(
                [f"Province {number // 3}x", district, person, f"{party}/Parti {party[0]}", count, share]
            )
    return written(rows)


def districts_across():
    valid = np.sum(VOTES, 1)
    rows = [["", "Hele landet", *DISTRICTS], ["Gyldige", valid.sum(), *valid]]
    return written(
        rows + [[party, own.sum(), *own] for party, own in zip(PARTIES, np.transpose(VOTES), strict=True)]
    )


def shares_beside_votes():
    rows = [["Kraj", *(f"{party} {figure}" for party in PARTIES for figure in ("hlasy", "%"))]]
    for district, votes in zip(DISTRICTS, VOTES, strict=True):
        rows.append(
            [district, *(cell for count in votes for cell in (count, round(100 * count / sum(votes), 1)))]
        )
    return written(rows)


def a_row_for_each_figure():
    rows = [["Regio", "LijstNaam", "VeldType", "Waarde"]]
    for district, votes in RIGHT.items():
        for party, count in votes.items():
            rows += [[district, party, "Zetels", count // 9000], [district, party, "Stemmen", count]]
    return written(rows, ";")


def stations_and_ways_of_voting():
    """Each station's valid votes stand on every party's row, and the party's own are by way of voting."""
    rows = [["District", "Station", "Way", "Valid_Votes", "Candidate", "Description", "Own_Votes"]]
    for district, votes in RIGHT.items():
        for way, part in (("Postal", lambda count: count // 4), ("Booth", lambda count: count - count // 4)):
            valid = sum(map(part, votes.values()))
            rows += [
                [district, f"{district} hall", way, valid, f"{party[::-1]} {district}", party, part(count)]
                for party, count in votes.items()
            ]
    return written(rows)


def candidates_with_descriptions():
    rows = [["Constituency", "Candidate", "Description", "Number of votes"]]
    for district, votes in RIGHT.items():
        rows += [
            [district, f"{party[::-1]} {district}", f"The {party} Party", count]
            for party, count in votes.items()
        ]
    return written(rows)


NEED_AN_ELECTION = (
    stations_and_ways_of_voting,
    every_year,
    districts_across,
    shares_beside_votes,
    a_row_for_each_figure,
)
LAYOUTS = (
    stations_and_ways_of_voting,
    candidates_with_descriptions,
    blocks,
    districts_written_once,
    two_languages,
    districts_across,
    shares_beside_votes,
    a_row_for_each_figure,
    ballot_accounts,
    three_header_rows,
    precincts_and_offices,
    vote_types,
    every_year,
    levels_and_votes,
    votes_and_shares,
)
