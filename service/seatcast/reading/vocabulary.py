"""The names that publishers give to columns. Case, accents, spaces and punctuation make no difference.

A list of words is never complete, so none decides a seat: they spare questions, and shape proposals.
"""

import re

from seatcast.reading.headers import Fields, spelling, words_of


def _names(text: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in text.split(","))


def mentions(header: str, names: tuple[str, ...]) -> bool:
    """Whether a name is among the header's words, or a long one is inside a compound."""
    words = words_of(header)
    return any(name in words if len(name) > 5 else name in re.findall(r"\w+", words) for name in names)


def population_of(text: str) -> str | None:
    return next((kind for kind, pattern in POPULATIONS.items() if re.fullmatch(pattern, text, re.I)), None)


def speaks_of_progress(name: str) -> bool:
    return bool(PROGRESS.search(spelling(name)) or LEFT_TO_COUNT.search(spelling(name)))


PARTY = _names(
    "party id, party name, list, answer, candidate party, candidate, candidate name, choice, partei, partido,"
    "parti, partij, partito, lista, liste"
)
CANDIDATE = _names("candidate id, candidate name, candidate number, number")
DISTRICT = _names(
    "district id, constituency, constituency name, id, riding, electorate name, seat, district name, area,"
    "wahlkreis, circonscription, circunscripción, distrito, valgdistrikt, valkrets, province, provincia, state"
)
VOTES = _names(
    "vote, vote count, count, previous votes, stimmen, votos, voix, voti, stemmen, stemmer, röster"
)
BLANK = _names(
    "blank votes, blank vote, blanks, blank or null, blank/null, en blanco, votos en blanco, blancos, brancos,"
    "brancos e nulos, blancs, blanke, blanka, blanco"
)

POLL_FIELDS: Fields = {
    "pollster": _names(
        "polling firm, polling organisation, polling organization, polling company, polling firm/commissioner,"
        "firm, institute, institut, instituto, istituto, encuestadora, sondeur, peilingsorganisatie, polling,"
        "company, house, måling, fuente, source, poll"
    ),
    "start_date": _names(
        "fieldwork start, field start, date start, start, date from,"
        "from, begin, first day, inicio campo, inicio, beginn, début"
    ),
    "end_date": _names(
        "fieldwork end, field end, date end, end, date to,"
        "to, last day, fin campo, fin, ende, fieldwork date, fieldwork dates,"
        "fieldwork, fieldwork period, dates conducted, date conducted, last date of polling, field dates,"
        "befragungszeitraum, zeitraum, poll date, date, dates, period, datum, dato, fecha, data, day"
    ),
    "published": _names(
        "publication date, publication, publish date, published date, date published, published at, release date,"
        "released, publicación, veröffentlichung, veröffentlicht, embargo, embargo date,"
        "embargoed until, embargo until, sperrfrist"
    ),
    "sample_size": _names(
        "sample size (n), sample, n, respondents, n response, interviews, size, befragte, tamaño, muestra, amostra,"
        "échantillon, campione, steekproef"
    ),
    "area": _names("region, state, district, constituency, scope, province, county, bundesland"),
    "kind": (),
    "population": (),
    "partisan": (),
    "blank": BLANK,
    "undecided": _names("don't know, dk, unsure, not sure, indecisos, unentschlossen, ns/nc"),
    "year": _names("jahr, año"),
    "month": _names("monat, mes"),
    "poll_id": _names("survey id, id"),
    "question_id": (),
    "party": PARTY,
    "percent": _names("pct, percentage, share, vote share, support, value, prozent, porcentaje"),
    "count": _names("counts, votes"),
}

DISTRICT_FIELDS: Fields = {
    "district": DISTRICT,
    "seats": _names(
        "magnitude, size, number of seats, total seats, sitze, escaños, sièges, seggi, mandater, vagas"
    ),
    "fixed_seats": _names("district seats"),
    "seats_won": (),
    "part_of": (),
    "redrawn": (),
    "name": _names("district name, constituency name"),
    "region": _names("region name, state, province"),
    "electors": _names(
        "electorate, registered voters, eligible voters, registered, wahlberechtigte, inscrits, censo"
    ),
    "blank": BLANK,
    "constituency": (),
    "party": PARTY,
    "candidate": CANDIDATE,
    "votes": VOTES,
    "earlier_votes": (),
    "constituency_seats": (),
}

RESULT_FIELDS: Fields = {
    "district": DISTRICT,
    "party": PARTY,
    "candidate": CANDIDATE,
    "votes": VOTES,
    "counted_percent": _names(
        "% counted, counted, pct counted, counted pct, percent reporting, pct reporting, reporting, escrutado,"
        "% in, pct in, % complete, % of votes counted"
    ),
    "units_counted": (),
    "units_total": (),
    "finished": (),
    "outstanding": (),
    "constituency": (),
    "reported_at": _names("reported, updated at, updated, timestamp, time"),
    "called": _names("call"),
}

VOTE_WORDS = (*VOTES, *_names("votes, candidatevotes, votecount, anzahl, share"))
PARTY_WORDS = (
    *(name for name in PARTY if "candidate" not in name),
    "party",
    "affiliation",
    "gruppenname",
    "nuance",
)
CANDIDATE_WORDS = _names(
    "candidate, surname, last, first name, given, nom, prénom, nachname, vorname, kandidat"
)
CONTEST = _names(
    "year, cycle, office, race, contest, stage, round, tour, stimme, parliament, level, gebietsart"
)
"""Words in the header of a column that sorts the rows into contests."""
POLL_CONTEST = _names("cycle, office, race, contest, stage, parliament")
OFFICE = _names("office, race, contest, parliament")
PREVIOUS = _names("previous, prev, vorperiode")
PROVENANCE = _names("client, sponsor, commissioner, publisher, method, mode, source, url, link")
"""Words in the header of a column that says where the figures come from, and not what they are of."""
NO_POLLSTER = _names("note, notes, client, sponsor, commissioner, method, mode, population, type, scope")
REGION = _names("province, provincia, state")
WON = _names("seats, elected, winner, won")
AREA = _names("area id, area code, state, district, constituency, region, province")

AFTER_PREFERENCES = re.compile(r"\b(two.(party|candidate)|[2t][pc]p)\b")
NOT_A_PARTY = re.compile(
    r"\b(lead|leads|margin|moe|error|turnout|participation|precision|majority|swing|change|diff|net|total|sum"
    r"|valid|invalid|null|spoilt|spoiled|rejected|abstention|abstentions|seats|id|ids|index|row|code|number"
    r"|year|cycle|week|rank|rating|grade|weight|population|electors|latitude|longitude|km2"
    r"|electorate|registered|eligible|ballots?|unused|cast|precincts?|reporting|counted|quota)\b"
)
"""Words in the headers of numbers that stand beside the parties' own."""
TOTAL = re.compile(r"\b(totals?|sum|valid|cast)\b")
PROGRESS = re.compile(
    r"report|counted|precinct|polls|boxes|status|declared|final|complete|expected|^progress$"
)
"""In the `spelling` of a header."""
LEFT_TO_COUNT = re.compile(r"outstanding|remaining|^pending|pending$|(un|not|notyet)(counted|report)")
NON_VOTERS = re.compile(r"^ab?sten[cstz]|^(non|nicht|didnot)(vot|wahl)")
"""So are these."""
ATTRIBUTES = {spelling(name) for field, others in DISTRICT_FIELDS.items() for name in (field, *others)}
FINISHED = r"^(y|yes|true|1|final|declared|complete|completed|official|certified|100(\.0+)? ?%?)$"
INDEPENDENT = re.compile(
    r"^(ind\.?|ind[eé]p\w*\.?|non-?partisan|no party.*|unaffiliated|write-? ?ins?|parteilos|einzelbewerber)$",
    re.I,
)

INVALID_BALLOTS = (
    r"^((invalid|null|void|spoilt|spoiled|rejected|informal|nulos|nuls|ungültige?)( votes| ballots)?"
    r"|(over|under) ?votes?)$"
)
SUMMARY_ROW = (
    r"^(turnout|majority|plurality|lead|margin|swing|electorate|electors|(registered|eligible) (voters|electors)"
    r"|total|valid (votes|ballots)|(votes|ballots) cast|abstentions?)$"
)
"""What tables of results write in place of a party, below the candidates."""
NATIONWIDE = r"^(national|nationwide|nation|all|whole country)$"
AVERAGE = r"^((\S+ ){0,2}average|mean|poll of polls|durchschnitt|promedio|moyenne)$"
POPULATIONS = {"lv": r"lv|likely( voters)?", "rv": r"v|rv|registered( voters)?", "a": r"a|(all )?adults"}
"""Whom a poll is of, the nearest to the voters first."""
ELECTION_WORD = re.compile(r"[eé]le[ckzi]+[ctiç]|result|wahl\b|valg|verkiezing|wybor|volby|vaalit", re.I)
ELECTION_RESULT = (
    r"^(\d{4} )?(((general|federal|national|parliamentary|legislative|presidential|state|last|previous) )*"
    r"elections?( results?)?|results?|(bundestags|landtags|europa|nationalrats)wahl|wahlergebnis"
    r"|(stortings|folketings)valg(et)?|riksdagsval(et)?|elecciones( generales)?)( \d{4})?$"
)
"""What tables of polls write in place of a pollster, on the row of an election's result."""
