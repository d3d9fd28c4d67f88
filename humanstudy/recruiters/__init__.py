"""Prolific and SONA: what their links say, and where people go back to."""

import re
from collections.abc import Mapping

from humanstudy.enrolment import Arrival, Barrier, TurnedAway
from humanstudy.models import Study

Recruiter = Study.Recruiter

LINK_SUFFIX: dict[str, str] = {
    Recruiter.PROLIFIC: "?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}",
    Recruiter.SONA: "?survey_code=%SURVEY_CODE%",
}
PROLIFIC_EXIT = "https://app.prolific.com/submissions/complete?cc="
_ID = re.compile(r"[a-z0-9]{1,64}")


def arrival(study: Study, query: Mapping[str, str]) -> Arrival:
    """Who the entry link says has come. A placeholder that was never filled in is no id."""

    def read(name: str) -> str:
        if not _ID.fullmatch(value := query.get(name, "").strip().lower()):
            raise TurnedAway(Barrier.BAD_LINK)
        return value

    if study.recruiter == Recruiter.LINK:
        return Arrival()
    if study.recruiter == Recruiter.SONA:
        return Arrival(read("survey_code").lstrip("0") or "0")
    if study.recruiter == Recruiter.PROLIFIC and study.prolific_study.lower() in ("", read("STUDY_ID")):
        return Arrival(read("PROLIFIC_PID"), read("SESSION_ID"))
    raise TurnedAway(Barrier.BAD_LINK)


def exit_url(study: Study, code: str) -> str:
    """Where Prolific takes a person back with one of the study's codes; "" if there is no such place."""
    return PROLIFIC_EXIT + code if code and study.recruiter == Recruiter.PROLIFIC else ""
