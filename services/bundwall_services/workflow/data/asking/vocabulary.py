"""What each word of a question stands for: a part of the grammar, or a table's column or value."""

import calendar
import re
from dataclasses import dataclass, replace
from typing import Any

from bundwall.table_loading.columns import Column, Role
from bundwall_services.workflow.data.asking.words import PERIOD, as_number, name_words, unit_words, words
from bundwall_services.workflow.data.query import has_verdicts
from bundwall_services.workflow.data.roles import BAD, GOOD, verdicts
from bundwall_services.workflow.data.schema import Table

Phrase = tuple[str, ...]


@dataclass(frozen=True)
class Item:
    """`code` is one letter, so that a question's shape can be matched as a string.

    Of the table: c category, n number, f flag, t time, D “defects”, v value, u unit, o noun for its rows.
    Of the grammar: see _GRAMMAR. Also 9 figure, i identifier, P period, * several meanings, ? unknown,
    x an everyday word that is also a value.
    Made from those: F condition, H condition on a measure, M measure.
    """

    code: str
    value: Any = None
    text: str = ""
    lead: str = ""  # "link" if a verb stands before it, "in" if a preposition does, or "all".


_EACH = {"day": "daily", "week": "weekly", "month": "monthly"}
# Code, then each value with its phrases.
_GRAMMAR: dict[str, dict[str, str]] = {
    # Only these may leave no mark on the query, so none may be able to change a figure.
    " ": {
        "": "the,an,what,whats,please,show,me,give,tell,get,find,found,display,us,i,we,our,want,would,my,"
        "like,know,see,can,could,you,there,do,doe,did,how,value,calculate,compute,occur,thank,hi,hello,need,"
        "occurred,happen,happened,recorded,observed,seen,run,ran,made,go,went,been,be,it,its,their,saw,just,"
        "chart,plot,graph,draw,report,so far,ever,look,looking,detected,analysis,any,table,dataset,let,"
        "everything,make,spent,spend,come in,came in,come,came,doing,perform,performed,performing,figure,"
        "logged,reported,caught,pull,pull up,check,bar chart,line chart,how high,how low,how good,to know,"
        "to see,whether,also,done,show up,showed,showed up,experience,experienced,stay,stayed,sit,sat,built,"
        "processed,being,appear,appeared,take,took,available,whole,entire,wise,was there,is there,came off,"
        "come off,go into,went into,hey,quick question,would you mind,am,wondering,curious,interested in,"
        "find out,help,achieve,achieved,end up,ended up,turn up,turned up,performer,exist,handle,handled,"
        "encountered,identified,flagged,registered,suffer,suffered,getting,provide,present,pass morning,"
        "possible to,appreciate,able to,remind,and thank,actually,work out,thing,in absolute term,use,used,"
        "consume,consumed,needed,giving,gave,"
        "all time,came up,come up",
        "link": "is,are,was,were,has,have,had,that,having,got,due to,caused by,contain,containing,showing,"
        "lose to,lost to,because of,classified as,labelled as,labeled as,marked as,belong to,attributed to,"
        "affected by",
        "in": "in,on,at,for,of,from,with,among,where,when,whose,during,across,within,if,out of,while,"
        "in term of,throughout,through,regarding",
        "all": "all,all of,across all,over all",
    },
    "<": {
        ">": "above,over,greater than,more than,higher than,larger than,longer than,exceed,bigger than,"
        "exceeded,exceeding,>,rise above,beyond,in excess of",
        "<": "below,under,less than,fewer than,lower than,smaller than,shorter than,<,fall below,fall under",
        ">=": "at least,no less than,greater than or equal to,>=,no fewer than,no lower than,at or above,"
        "reach,reached",
        "<=": "at most,no more than,up to,less than or equal to,<=,no higher than,no greater than,"
        "at or below",
        "in": "equal,equal to,exactly,=,= =",
    },
    ">": {
        ">=": "or more,or above,or higher,or greater,or over,or longer,and above,and up,and over,+",
        "<=": "or less,or below,or lower,or fewer,or under,and below,and under",
    },
    "b": {"": "between"},
    "~": {"": "to,~"},
    "&": {
        "": "and,&,as well as,along with",
        "vs": "versus,vs,against,compared to,compared with,compare to,compare with,than,better than,"
        "worse than,relative to",
        ",": "",
    },
    "|": {"": "or"},
    "!": {
        "": "not,no,without,except,excluding,exclude,other than,apart from,but not,all but,!=,except for,"
        "everything but,leaving out,leave out,ignoring,ignore,not counting,not including,aside from,outside",
        "non": "non",
    },
    "X": {"": "excluded,aside"},
    "2": {"": "both"},
    "Z": {"": "account for,make up,accounted for,made up"},
    "B": {
        "": "by,per,each,every,grouped by,group by,split by,broken down by,broken out by,distributed across,"
        "spread across,split across,split between,according to,distributed by"
    },
    "W": {"": "which,which 1,who"},
    "g": {grain: grain for grain in ("hour", "day", "week", "month", "quarter", "year")},
    "G": {"hour": "hourly", "quarter": "quarterly", "year": "yearly,annual"}
    | {span: f"{word},{span} by {span}" for span, word in _EACH.items()},
    "w": {"67": "weekend,saturday and sunday", "12345": "weekday"}
    | {str(place): name.lower() for place, name in enumerate(calendar.day_name, 1)},
    "a": {"mean": "average,on average", "sum": "total", "max": "maximum", "min": "minimum"}
    | {"median": "median", "stdev": "stdev,standard deviation,stdev dev,standard dev"},
    "#": {
        "": "how many,how much,number,count,amount,no of,#,quantity,frequency,tally",
        "rows": "how many time,how often,number of time,how many run,number of run",
    },
    "d": {"": "distinct,different,unique,separate"},
    "%": {"": "percentage,%", "rate": "rate", "share": "share"},
    "m": {
        "yield": "yield,first pass yield,yield rate,pass rate,yield %,yield percentage,pass ratio",
        "reject_rate": "fail rate,defect rate,fail ratio,rate of fail",
        "throughput": "throughput",
    },
    "S": {
        "max": "highest,largest,biggest,greatest,longest,higher,larger,longer",
        "min": "lowest,smallest,shortest,lower,smaller,shorter",
        "most": "most,more,output the most",
        "least": "least,fewest,fewer,less,output the least,output the fewest",
        "common": "most common,most frequent,most often,commonest,main,most frequently,leading,dominant,"
        "more common,more often",
        "rare": "least common,least frequent,rarest,least often",
        "best": "best,better",
        "worst": "worst,poorest,worse",
        "slow": "slowest",
        "fast": "fastest,quickest",
    },
    "T": {
        "max": "top,descending,descending order,high to low,highest to lowest,highest first",
        "min": "bottom,ascending,ascending order,low to high,lowest to highest,lowest first",
        "best": "best to worst,best first",
        "worst": "worst to best,worst first",
    },
    "N": {"": "nth"},
    "o": {
        "rows": "row,record,entry,observation,sample,case,instance,event,data point,occurrence,incident",
        "": "data,item,one,those",
    },
    "K": {
        "list": "list",
        "compare": "compare,comparison,compared",
        "apart": "separately,respectively,side by side,breakdown,break down,split,individually,vary",
        "difference": "difference,differ,gap",
        "together": "overall,in total,altogether,combined,together,in all,plant wide",
        "cumulative": "cumulative",
        "only": "only,alone",
        "rank": "rank,ranking,ranked,sort,sorted,ordered,in order of",
        "trend": "trend,over time,trended,trending,improving,getting better,getting worse",
        "history": "history",
        "when": "when was,when were,when did,when is,when doe,when are",
        "pareto": "pareto,distribution,mix",
        "control": "control limit,control chart,spc,in control,out of control",
        "summary": "summary,production summary,summarise,summarize,overview",
        "status": "how long,how many hour,how much hour,how much time,utilisation,duration",
        "correlation": "correlation,correlation coefficient,relationship",
        "why": "why,what caused,explain",
        "fall": "fall,low,so low,go down,went down,gone down",
        "rise": "rise,high,so high,go up,went up,gone up",
    },
}
_FIXED = {
    tuple(phrase.split()) or (",",): Item(code, value)
    for code, entries in _GRAMMAR.items()
    for value, phrases in entries.items()
    for phrase in phrases.split(",")
}
_LABELS = {
    "line",
    "lot",
    "machine",
    "shift",
    "id",
    "station",
    "code",
    "type",
    "class",
    "year",
    "month",
    "week",
}
_STATES = {"downtime": {"down", "breakdown", "defect", "fail", "stopped"}, "uptime": {"running", "run", "up"}}
_SPELLINGS = {
    "downtime": "downtime,go down,went down,broke down,stoppage,outage",
    "uptime": "uptime,runtime,run,ran",
}
_LONGEST = 12


class Vocabulary:
    def __init__(self, table: Table) -> None:
        self.table = table
        self._known: dict[Phrase, list[Item]] = {}
        columns = [*table.columns, *table.families]
        # Earlier ones win.
        self._learn([(name, _of_column(column)) for column in columns for name in _names(column)])
        self._learn(self._concepts())
        self._learn(list(_FIXED.items()))
        values = [each for column in columns for each in _values(column)]
        self._hidden = {phrase: item for phrase, item in values if _FIXED.get(phrase, item).code == " "}
        self._learn(values)
        if all(column.values is not None for column in columns if column.type == "text"):
            self._learn([each for column in columns for each in _initials(column)])  # No code is spelt so.
        self._learn([(unit, Item("u", unit)) for column in columns if (unit := unit_words(column.unit))])
        self._learn([((word,), Item("o", "table")) for word in name_words(table.name)])
        self._learn([(name, _of_column(column)) for column in columns for name in _longer_names(column)])
        self._learn([(part, _of_column(column)) for column in table.columns for part in _parts(column)])
        if (defect := table.playing("defect")) and not has_verdicts(table):  # “scratch rejects”
            self._learn([((*phrase, "fail"), item) for phrase, item in _values(defect)])
        named = {word for column in columns for word in name_words(column.name)}
        nouns = {"machine", "product", "plate"} & named
        nouns |= {"unit", "part", "board"} if has_verdicts(table) or table.playing("defect") else set()
        self._learn([((noun,), Item("o", "")) for noun in nouns])
        self._learn(
            [((re.sub(r"(?<=\D)\d{4}$", "", table.name),), Item("o", "short name"))]
            * table.name[-4:].isdecimal()
        )
        self._learn([(("date",), Item("g", "day")), (("reading",), Item("o", "rows"))])
        self._learn([((word,), Item("D", defect)) for word in ("issue", "problem") if defect])
        self._learn([(prefix, _of_column(column)) for column in columns if (prefix := _prefix(column))])
        self._abbreviated = {
            column.name.lower(): column
            for column in table.columns
            if (column.role, column.type) == ("defect", "flag") and re.fullmatch("[A-Z]{3,}", column.name)
        }

    def read(self, question: list[str]) -> list[Item]:
        items: list[Item] = []
        place, lead, question = 0, "", self._shortened(self._with_shared_heads(question))
        while place < len(question):
            phrases = (tuple(question[place : place + size]) for size in range(_LONGEST, 0, -1))
            phrase = next((each for each in phrases if each in self._known), (question[place],))
            ahead = "".join(question[place + len(phrase) :][:1])
            if self._item(phrase).code == ">" and phrase[0] == "and" and as_number(ahead) is not None:
                phrase = phrase[:1]  # “above 30 and below 40”, and not “30 and below”
            item = self._item(phrase)
            place += len(phrase)
            if item.code == " " and phrase in self._hidden:  # A state called Run, or On.
                after = self._item(tuple(question[place : place + 1]) or (PERIOD,))
                governs = item.value and after.code not in "PB&" and (after.code != " " or not after.value)
                item = item if governs else replace(self._hidden[phrase], code="x")
            if item.code == " ":
                lead = item.value or lead
            else:
                items.append(replace(item, text=" ".join(phrase), lead=lead))
                lead = lead if item.code in "o!" else ""
        return items

    def value_of(self, column: Column, text: str) -> Item | None:
        found = self._known.get((*name_words(column.name), *text.split()), [])
        return found[0] if len(found) == 1 and found[0].code == "v" else None

    def _with_shared_heads(self, question: list[str]) -> list[str]:
        """“Air and process temperature” names two columns."""
        whole = list[str]()
        for place, word in enumerate(question):
            joined, head = question[place + 1 : place + 2], question[place + 3 : place + 4]
            shares = joined in (["and"], ["vs"]) and (word,) not in self._known
            whole += [word, *head] if shares and (word, *head) in self._known else [word]
        return whole

    def _shortened(self, question: list[str]) -> list[str]:
        """“Tool wear failure” is the flag TWF."""
        text = " ".join(question)

        def short(found: re.Match[str]) -> str:
            everyday = any((word,) in _FIXED for word in found[0].split())
            return found[0] if everyday else "".join(word[0] for word in found[1].split())

        for name in self._abbreviated:
            spelt = "".join(f"{letter}[a-z]+ " for letter in name[:-1])
            text = re.sub(rf"\b({spelt}(?={name[-1]})fail)\b(?! rate)(?: {name}\b)?", short, text)
        return text.split()

    def _item(self, phrase: Phrase) -> Item:
        if found := self._known.get(phrase):
            return found[0] if len(found) == 1 else Item("*", found)
        if (number := as_number(phrase[0])) is not None:
            return Item("9", number)
        return Item("P" if phrase[0] == PERIOD else "i" if re.search(r"\d", phrase[0]) else "?")

    def _learn(self, entries: list[tuple[Phrase, Item]]) -> None:
        new: dict[Phrase, list[Item]] = {}
        for phrase, item in entries:
            if phrase and phrase not in self._known and item not in new.setdefault(phrase, []):
                new[phrase].append(item)
        self._known |= new

    def _concepts(self) -> list[tuple[Phrase, Item]]:
        """The trade's words, for the columns that play those roles."""
        table, entries = self.table, list[tuple[Phrase, Item]]()
        roles: dict[Role, str] = {
            "inspected": "inspect,output",
            "passed": "pass",
            "failed": "fail" if table.playing("defect") else "fail,defect",
            "equipment": "machine",
            "state": "state,machine state",
            "defect": "defect type,type of defect,fail type,type of fail,fail mode,fail item,defect item,"
            "fail reason,defect reason,defect mode,defect code,fail cause,defect cause,cause of fail,"
            "cause of defect,reason for fail,reason for defect,reason of fail,defect class",
        }
        for role, phrases in roles.items():
            if column := table.playing(role):
                item = Item("c", column) if role == "defect" else _of_column(column)
                entries += [(tuple(phrase.split()), item) for phrase in phrases.split(",")]
        if defect := table.playing("defect"):
            nouns = ("defect", "defect problem", "quality problem", "quality issue")
            entries += [(tuple(noun.split()), Item("D", defect)) for noun in nouns]
        if (inspected := table.playing("inspected")) and any(
            name_words(each.name) == ("lot",) and table.is_key(each) for each in table.columns
        ):
            entries.append((("lot", "size"), _of_column(inspected)))
        if result := table.playing("result"):
            entries += [(kind, Item("v", (result, verdicts(result, kind)))) for kind in (GOOD, BAD)]
            entries += [((word,), Item("o", "")) for word in ("inspect", "output")]
        if (state := table.playing("state")) and table.playing("end"):
            for word, names in _STATES.items():
                if states := [value for value in state.values or [] if " ".join(words(value)) in names]:
                    spellings = [tuple(each.split()) for each in _SPELLINGS[word].split(",")]
                    entries += [(phrase, Item("v", (state, states))) for phrase in spellings]
            entries += [((word,), Item("K", "status")) for word in ["time"] if not table.column(word)]
        return entries


def _of_column(column: Column) -> Item:
    name = name_words(column.name)
    if column.role == "defect" and name == ("defect",):
        return Item("D", column)
    is_label = column.type == "text" or column.role == "equipment" or _LABELS & set(name[-1:])
    return Item("t" if column.is_moment else "c" if is_label else column.type[0], column)


def _names(column: Column) -> list[Phrase]:
    name = name_words(column.name)
    turned = [(name[2], name[0]), (name[0], name[2])] if name[1:2] == ("of",) and len(name) == 3 else []
    return [name, words(column.name), *turned, *map(words, re.split("[,，、]", column.meaning))]


def _longer_names(column: Column) -> list[Phrase]:
    """“Lot number” and “production line”."""
    name = name_words(column.name)
    more = [(*name, word) for word in ("type", "id", "name", "code")] + [("production", *name)]
    if column.type == "number":  # “Energy usage”, and “voltage” for voltage_v.
        return [(*name, "consumption"), (*name, "usage"), name[:-1] if len("".join(name[-1:])) < 3 else ()]
    return [*more, ("type", "of", *name)] * (column.type == "text")


def _parts(column: Column) -> list[Phrase]:
    """“speed” for Rotational speed, but not “rotational”."""
    name = name_words(column.name)
    if "of" in name:
        return [name[name.index("of") + 1 :]] * (column.type == "number")
    if name[-1:] == name_words(column.unit)[-1:] or name[-1:] in [("name",), ("code",), ("number",), ("no",)]:
        name = name[:-1]
    return [name[start:] for start in range(len(name)) if column.type != "flag"]


def _prefix(column: Column) -> Phrase:
    """“Each AOI”, for AOI-1 and AOI-2."""
    found = [re.fullmatch(r"([a-z]{3,})[- ]?\d+", value.lower()) for value in column.values or []]
    prefixes = {each[1] if each else "" for each in found}
    return words(prefixes.pop()) if len(prefixes) == 1 else ()


def _initials(column: Column) -> list[tuple[Phrase, Item]]:
    """“L2” for Line 2."""
    numbered = [(words(value), value) for value in column.values or []]
    return [
        ((phrase[0][0] + phrase[1],), Item("v", (column, [value])))
        for phrase, value in numbered
        if phrase[:-1] == name_words(column.name) and len(phrase) == 2 and phrase[1].isdecimal()
    ]


def _values(column: Column) -> list[tuple[Phrase, Item]]:
    """With the column's name beside it, a value may be a figure or an everyday word."""
    name, entries = name_words(column.name), []
    spelled: dict[Phrase, list[str]] = {}
    for value in column.values or []:
        spelled.setdefault(words(value), []).append(value)
    for member, label in column.members.items():
        entries += [(name_words(label), Item("f", Column(name=member, type="flag", role=column.role)))]
    for phrase, values in spelled.items():
        alike = len({re.sub(r"\W|_|e?s$", "", value.lower()) for value in values}) == 1
        # Scrap and Reject are one word to the glossary, but a table that has both tells them apart.
        item = Item("v" if alike or column.role == "result" else "x", (column, values))
        if len(phrase) > 1 or (phrase and as_number(phrase[0]) is None):
            entries.append((phrase, item))
        entries += [
            (joined, item)
            for head in {name, name[-1:]}
            for joined in (head + phrase, phrase + head)
            if phrase and (joined[0] == head[0] or as_number(phrase[0]) is None)
        ]
        if found := re.fullmatch(r"([a-z]+) ?(\d+)", " ".join(phrase)):
            number = str(int(found[2]))
            entries += [
                (each, item) for each in [(*name, number), (found[1], number), (found[1] + found[2],)]
            ]
    return entries
