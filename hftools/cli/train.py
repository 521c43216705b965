"""Run a recipe, as `accelerate launch recipes/RECIPE.py` does."""

import argparse

from hftools.garbage import collector_paused
from hftools.workflows.training import RECIPES, find_recipe


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("recipe", metavar="RECIPE", choices=RECIPES, help=", ".join(RECIPES))
    parser.add_argument("flags", nargs=argparse.REMAINDER, help="the recipe's flags; `RECIPE --help` lists them")


def run(arguments: argparse.Namespace) -> None:
    with collector_paused():
        from hftools.workflows.launch import launch

    launch(find_recipe(arguments.recipe), arguments.flags)
