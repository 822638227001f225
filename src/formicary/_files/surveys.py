"""The columns that a survey tool adds of its own accord: when, where and by whom a form was filled in."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from formicary._files.cells import as_text
from formicary._files.table import Table


class _Tool(NamedTuple):
    """Patterns for names in lower case, with letters and digits alone.

    A table is the tool's if it has a name for each of the `signs`. They and the `others` are its own.
    """

    signs: tuple[str, ...]
    others: str


_TOOLS = {
    "Qualtrics": _Tool(
        ("startdate|enddate|responseid", "recordeddate|durationinseconds|responseset"),
        "status|responsetype|ipaddress|progress|finished|recipient(lastname|firstname|email)|name|"
        "emailaddress|external(data)?reference|location(latitude|longitude|accuracy)|distributionchannel|"
        "userlanguage|lastmodifieddate|q(recaptcha|relevantid|duplicate|ballotbox|totalduration|url|chl).*|"
        r"q(straightlining|unanswered|ambiguoustext|terminateflag|datapolicy).*|(q|fl)\d+do(\d*|fl\d+)|"
        ".*(firstclick|lastclick|pagesubmit|clickcount)|.*displayorder.*|"
        r"(q\d+|.*metainfo)(browser|version|operatingsystem|resolution)",
    ),
    "SurveyMonkey": _Tool(
        ("respondentid", "collector(id|nm)"),
        r"startdate|enddate|date(created|modified)|ipaddress|emailaddress|firstname|lastname|custom(data)?\d*",
    ),
    "Microsoft Forms": _Tool(
        (
            "starttime|startzeit|heurededébut|horadeinicio|horadeinício|oradiinizio|begintijd|開始時刻|开始时间",
            "completiontime|fertigstellungszeit|heuredefin|horadefinalización|horadeconclusão|"
            "oradicompletamento|tijdvanvoltooien|完了時刻|完成时间",
            "email|adressedemessagerie|correoelectrónico|postaelettronica|メール|电子邮件",
        ),
        "id|name|nom|nombre|nome|naam|名前|名称|language|lastmodifiedtime|zeitpunktderletztenänderung|"
        "heuredeladernièremodification|horadelaúltimamodificación|quizfeedback|gradepostedtime",
    ),
    "LimeSurvey": _Tool(
        ("submitdate|datesubmitted", "lastpage", "startlanguage"),
        "id|responseid|seed|token|startdate|datestarted|datestamp|datelastaction|ipaddr(ess)?|refurl|"
        r"referrerurl|interviewtime|totaltime|grouptime.*|questiontime.*",
    ),
    "Alchemer": _Tool(
        ("timestarted", "datesubmitted", "sessionid"),
        "responseid|status|contactid|language|referer|useragent|ipaddress|longitude|latitude|country|city|"
        "stateregion|postal",
    ),
    "Typeform": _Tool(("startdateutc", "submitdateutc"), "networkid|responsetype|stagedateutc|tags|ending"),
    "KoboToolbox": _Tool(
        ("uuid", "submissiontime"),
        "start|end|today|deviceid|id|validationstatus|status|submittedby|notes|tags|index|version",
    ),
}
# Google Forms adds only these. So does many a log, which has no questions for names.
_TIMESTAMP = re.compile(
    "timestamp|zeitstempel|horodateur|horodatage|marcatemporal|marcadetiempo|carimbodedatahora|tijdstempel|"
    "informazionicronologiche|sygnaturaczasowa|отметкавремени|タイムスタンプ|타임스탬프|时间戳记|時間戳記"
)
_MOMENT = re.compile(r"\d+[-/. ]+\w+[-/. ]+\d+\D{1,6}\d\d?[:.]\d\d(?<!00:00)")
_ACCOUNT = re.compile("emailaddress|username|emailadresse|adresseemail|direccióndecorreoelectrónico")
_QUESTION = re.compile(r"[?\uff1f\u061f]")
_GOOGLE_STAMP = re.compile(r"\d{4}/\d\d/\d\d \d\d?:\d\d:\d\d ?([AP]M|[ap]\.? ?m\.?) [A-Z]{3,4}([-+][\d:]+)?")


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.lower())


def _is_long(name: str) -> bool:
    """Whether a name is a sentence, or a row of a grid: "Rate our shop [price]", but not "Mass [kg]"."""
    return len(name.split()) > 4 or re.search(r"\w \S+ \[[^\]]{5,}\]$", name) is not None


def survey_tool(names: Sequence[str]) -> str | None:
    """Name the tool whose export has these columns.

    >>> survey_tool(["Respondent ID", "Collector ID", "Age"]), survey_tool(["StartDate", "EndDate", "Rent"])
    ('SurveyMonkey', None)
    """
    plain = "\n".join(map(_plain, names))
    matches = (
        name for name, tool in _TOOLS.items() if all(re.search(f"(?m)^({s})$", plain) for s in tool.signs)
    )
    return next(matches, None)


def bookkeeping(table: Table) -> dict[str, str]:
    """Return the tool's name by each of its own columns, which are known by their names or their labels."""
    names, labels = list(table.schema), table.labels
    if tool := survey_tool([*names, *labels.values()]):
        is_own = re.compile("|".join([*_TOOLS[tool].signs, _TOOLS[tool].others])).fullmatch
        # An old export has V1 to V10 for names. Elsewhere a label is a question, even if it reads "Name".
        spelt = {name: labels.get(name, "") if re.fullmatch(r"V\d+", name) else name for name in names}
        return {name: tool for name in names if is_own(_plain(spelt[name]))}
    is_asking = any(map(_QUESTION.search, names)) or 3 * sum(map(_is_long, names)) >= len(names) - 1
    stamps = [name for name in names if _TIMESTAMP.fullmatch(_plain(name))]
    is_collected = stamps == names[:1] and names[1:2] == ["Email Address"]
    if stamps and (is_asking or is_collected or _GOOGLE_STAMP.fullmatch(_first_cell(table, names[0]))):
        accounts = [name for name in names if _ACCOUNT.fullmatch(_plain(name))]
        return dict.fromkeys(stamps + accounts, "Google Forms")
    return dict.fromkeys(_before_the_questions(table), "the survey's tool")


def _before_the_questions(table: Table) -> list[str]:
    """Whatever the tool and its language, and whichever columns were deleted: when a form was filled in."""
    wordings = [table.labels.get(name, name) for name in table.schema]
    asked = [place for place, each in enumerate(wordings) if _QUESTION.search(each) and len(each) > 15]
    return [
        name
        for name in list(table.schema)[: asked[0] if len(asked) > 1 else 0]
        if _plain(name) == "durationinseconds" or _MOMENT.match(_first_cell(table, name))
    ]


def _first_cell(table: Table, name: str) -> str:
    return as_text(table.column(name).head(1)).fill_null("").item() if len(table.rows) else ""
