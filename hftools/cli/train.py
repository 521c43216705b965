"""Run a recipe, as `accelerate launch recipes/RECIPE.py` does."""

import argparse
from importlib import import_module

RECIPES = ["hasoc_task1", "davidson", "jigsaw", "hate_spans", "moderation"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("recipe", metavar="RECIPE", choices=RECIPES, help=", ".join(RECIPES))
    parser.add_argument("flags", nargs=argparse.REMAINDER, help="the recipe's flags; `RECIPE --help` lists them")


def run(arguments: argparse.Namespace) -> None:
    from hftools.workflows.launch import launch

    launch(import_module(f"hftools.recipes.{arguments.recipe}").RECIPE, arguments.flags)
