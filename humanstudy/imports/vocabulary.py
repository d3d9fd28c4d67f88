"""The column names and the values that survey tools write."""

import re
import unicodedata
from functools import lru_cache

# Columns, by their `key`. Those for people are in order of preference.
PEOPLE = ("responseid", "participant", "workerid", "participantprivateid", "participantid", "subject", "subjectid")
TIMES = {"startdate", "enddate", "timestamp", "accepttime", "submittime", "提交答卷时间", "时间戳记"}
BOOKKEEPING = {
    *PEOPLE,
    *TIMES,
    # Qualtrics
    *[
        "status",
        "ipaddress",
        "progress",
        "durationinseconds",
        "finished",
        "recordeddate",
        "recipientlastname",
        "recipientfirstname",
    ],
    *[
        "recipientemail",
        "externalreference",
        "locationlatitude",
        "locationlongitude",
        "distributionchannel",
        "userlanguage",
    ],
    # Mechanical Turk
    *[
        "hitid",
        "hittypeid",
        "title",
        "description",
        "keywords",
        "reward",
        "creationtime",
        "maxassignments",
        "requesterannotation",
    ],
    *[
        "assignmentdurationinseconds",
        "autoapprovaldelayinseconds",
        "expiration",
        "numberofsimilarhits",
        "lifetimeinseconds",
    ],
    *[
        "assignmentid",
        "assignmentstatus",
        "autoapprovaltime",
        "approvaltime",
        "rejectiontime",
        "requesterfeedback",
        "approve",
    ],
    *["reject", "worktimeinseconds", "lifetimeapprovalrate", "last30daysapprovalrate", "last7daysapprovalrate"],
    # 问卷星 and Google Forms
    *["序号", "所用时间", "来源", "来源详情", "来自ip", "总分", "emailaddress", "username", "score"],
}
# A header is recognised by these, so none is a word that somebody is likely to give as an answer.
HEADER_NAMES = {*PEOPLE, *TIMES, "ipaddress", "hitid", "trialtype", "eventindex"} - {"subject"}
# Qualtrics adds these for a timing question and for the order of display.
_TIMING = re.compile(r"(?i)(first.?click|last.?click|page.?submit|click.?count)$|_DO(_|$)")

# What Mechanical Turk, Qualtrics and 问卷星 write for a question that was shown and left empty.
UNANSWERED = {"{}", "-99", "-99.0", "-2", "(空)", "（空）"}
# These are matched exactly, because `na`, `nan`, `null` and `none` are words. So are `Na` and `None` at a line's start.
MISSING = {
    *("NA", "N/A", "n/a", "N/a", "#N/A", "<NA>", "N.A.", "n.a.", "NaN", "NULL", "#NULL!", "#NAME?", "#VALUE!"),
    *("-9", "-999", *UNANSWERED),
}
# What 问卷星 writes for a question that a person was not asked.
NOT_SHOWN = {"(跳过)", "（跳过）", "-3"}

FALSE = {
    *[
        "false",
        "f",
        "no",
        "n",
        "0",
        "0.0",
        "falsch",
        "nein",
        "faux",
        "non",
        "falso",
        "onwaar",
        "falskt",
        "falsk",
        "usann",
        "epätosi",
        "fałsz",
        "nepravda",
        "hamis",
    ],
    *["yanlış", "ложь", "неверно", "ψευδές", "假", "否", "错", "错误", "偽", "거짓"],
}
TRUE = {
    *[
        "true",
        "t",
        "yes",
        "y",
        "1",
        "1.0",
        "wahr",
        "ja",
        "vrai",
        "oui",
        "verdadero",
        "cierto",
        "sí",
        "verdadeiro",
        "vero",
        "waar",
        "sant",
        "sand",
        "sann",
        "tosi",
        "prawda",
    ],
    *["pravda", "igaz", "doğru", "истина", "верно", "αληθές", "真", "是", "对", "正确", "참"],
}
_NOT_A_RESPONSE = re.compile(
    r"(?i)preview|test|spam|synthetic|vorschau|aperçu|vista previa|prueba|anteprima|visualiza|voorbeeld"
    r"|预览|預覽|测试|測試|垃圾|プレビュー"
)
# Qualtrics' numeric statuses for previews, tests, spam and generated responses.
_NOT_A_RESPONSE_CODES = {"1", "2", "8", "9", "12", "17", "40", "256"}
IP_STATUS = re.compile(r"(?i)(?<![a-z])ip(?![a-z])")
_OTHER_REAL_STATUS = re.compile(r"(?i)import|offline|hors ligne|sin conexión|导入|离线")

_MASK = re.compile(r"(?i)\W*+(masked|anonym\w*|anon|redacted|removed|hidden|deleted|unknown|undefined|null|匿名)?\W*")
_PARTLY_MASKED = re.compile(r"(?i)\*{2}|(?<![a-z\d])x{3,}$")
ADDRESS = re.compile(r"(?i)\b\d{1,3}(\.\d{1,3}){3}\b|\b([0-9a-f]{1,4}:){3,}|\b[0-9a-f]{1,4}::")

# A date with a time of day. The group is its minute.
TIME = re.compile(r"(?=.*(?:\d[/.-]\d{1,2}[/.-]\d|\d{4})).{6,20}?[ T午]\d{1,2}:(\d\d)(?::.{0,30}| ?[AP]M.{0,12})?")


@lru_cache(maxsize=4096)
def key(name: str) -> str:
    """`Participant Private ID` and R's `Participant.Private.ID` are one column."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name[:200]).casefold())


def is_bookkeeping(name: str) -> bool:
    return key(name) in BOOKKEEPING or bool(_TIMING.search(name))


def is_preview_or_spam(status: str) -> bool:
    return status.removesuffix(".0") in _NOT_A_RESPONSE_CODES or bool(_NOT_A_RESPONSE.search(status))


def is_real_status(status: str) -> bool:
    return bool(IP_STATUS.search(status) or _OTHER_REAL_STATUS.search(status)) or status.isdecimal()


def is_masked(label: str) -> bool:
    """Whether this id tells nobody apart, or is a network address, which must not be stored."""
    return label in MISSING or bool(_MASK.fullmatch(label) or _PARTLY_MASKED.search(label) or ADDRESS.search(label))
