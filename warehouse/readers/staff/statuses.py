"""Words by which a roster says that a row is not time at work."""

import polars as pl

from warehouse.readers.columns import Field
from warehouse.readers.problems import some_of
from warehouse.readers.staff.people import StaffTable

YES = r"(?i)^(y|yes|true|1|x|ja|oui)$"
ABSENT_WORDS = (
    "off|rest( day)?|r/?d|d/?o|free|absent|absence|abs|no.?show|ncns|cancell?ed|deleted|void(ed)?|declined|rejected|"
    "not (worked|working|scheduled)|unavailable|sick(ness)?|s/?l|ill|leave|a/?l|hols?|holidays?|b/?h|vac|vacation|pto|"
    "vto|loa|toil|maternity|paternity|frei|urlaub|krank|abwesend|storniert|feiertag|repos|congés?|malade"
)
ABSENT = rf"(?i)\b({ABSENT_WORDS})\b|^[-\u2013\u2014/]+$"
AT_WORK_ANYWAY = r"(?i)\b(work|worked|overtime|ot|premium|signed|clocked|early|partial|half)\b"
ON_BREAK = r"(?i)^((un)?paid |rest )?(break|lunch|meal|pause)( break)?$"
USUAL = (
    r"(?i)^(ok|present|work(ed|ing)?|regular|normal|overtime|late|approved|confirmed|published|completed?|active|"
    r"scheduled|planned|shift|in|out)$"
)
STATUS = Field("status", "shiftstatus attendance attendancestatus state", required=False)
PAY_CODE = Field(
    "pay_code", "paycode absencetype absencereason absencecode leavetype entrytype shifttype type", required=False
)
ABSENT_FLAG = Field("absent", "absence cancelled canceled iscancelled isabsent noshow sick deleted", required=False)


def says_absent(cell: pl.Expr) -> pl.Expr:
    at_work = cell.str.contains(AT_WORK_ANYWAY) & ~cell.str.contains(r"(?i)\bnot\b")
    return (cell.str.contains(ABSENT) & ~at_work & ~cell.str.contains(ON_BREAK)).fill_null(False)


def with_statuses(rows: pl.DataFrame, table: StaffTable) -> pl.DataFrame:
    """Adds `is_absence` and `is_break`, and names the words that decided, and those that were not understood."""
    rows = rows.with_columns(is_absence=False, is_break=False)
    for name in (field.name for field in (STATUS, PAY_CODE, ABSENT_FLAG) if field.name in rows):
        cell, header = pl.col(name), table.header_of(name)
        absent, on_break = says_absent(cell), cell.str.contains(ON_BREAK).fill_null(False)
        if name == ABSENT_FLAG.name:
            absent |= cell.str.contains(YES).fill_null(False)
        elif len(unknown := rows.filter(~absent & ~on_break & ~cell.str.contains(USUAL))[name].unique()):
            table.remarks.append(f"Rows count as work where {header} says: {some_of(unknown.str.head(30).to_list())}.")
        if len(words := rows.filter(absent)[name].str.head(30)):
            table.remarks.append(f"Rows that are no shift, since {header} says {some_of(set(words))}: {len(words):,}.")
        rows = rows.with_columns(is_absence=pl.col("is_absence") | absent, is_break=pl.col("is_break") | on_break)
    return rows
