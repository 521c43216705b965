"""The flags that describe a file, for every command that reads one."""

from argparse import ArgumentParser, Namespace
from dataclasses import fields

from hftools.files.options import TableOptions


def add_table_flags(parser: ArgumentParser, file: str = "FILE") -> None:
    add = parser.add_argument_group(f"reading {file}").add_argument
    add("--text_column", metavar="COLUMN", help="the column that holds the posts, if it cannot be inferred")
    add("--id_column", metavar="COLUMN", help="the column that holds their ids, if its name is unfamiliar")
    add("--column_names", metavar="A,B", help="the columns of a file that has no header, in order")
    add("--encoding", help="such as cp1252 (default: UTF-8)")
    add("--where", metavar="COLUMN=VALUE", action="append", help="keep only these rows; may be repeated")


def table_options(arguments: Namespace) -> TableOptions:
    return TableOptions.from_flags(**{flag.name: getattr(arguments, flag.name) for flag in fields(TableOptions)})
