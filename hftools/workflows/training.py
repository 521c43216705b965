"""Training from Python."""

import os
from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Any

from hftools.errors import UserError

if TYPE_CHECKING:
    from hftools.workflows.launch import Trained
    from hftools.workflows.recipe import Recipe

RECIPES = ["hasoc_task1", "hasoc_task2", "davidson", "jigsaw", "hate_spans", "moderation"]


def find_recipe(name: str) -> Recipe:
    if name not in RECIPES:
        raise UserError(f"Expected a recipe, one of {', '.join(RECIPES)}, but found {name!r}.")
    return import_module(f"hftools.recipes.{name}").RECIPE


def train(
    recipe: str | Recipe,
    train_data: Any = None,
    validation_data: Any = None,
    test_data: Any = None,
    *,
    callbacks: list[Any] | None = None,
    compute_metrics: Callable | None = None,
    **flags: Any,
) -> Trained:
    """Run a recipe with its flags. Each split is a DataFrame, a `Dataset` or a path; `train_data` may list several."""
    from hftools.files.memory import InMemory
    from hftools.workflows.flags import as_words, parse_flags
    from hftools.workflows.launch import run_recipe

    recipe = find_recipe(recipe) if isinstance(recipe, str) else recipe
    given = parse_flags(as_words(flags), None, recipe.defaults, recipe.more_flags)
    for split, data in {"train": train_data, "validation": validation_data, "test": test_data}.items():
        if data is None:
            continue
        if f"{split}_file" in given:
            raise UserError(f"Pass {split}_data or {split}_file, not both.")
        # A list of posts is no list of files.
        several = isinstance(data, list | tuple) and not any(isinstance(one, str) and "." not in one for one in data)
        files = [
            os.fspath(one) if isinstance(one, str | os.PathLike) else InMemory(f"{split}_data", one)
            for one in (data if split == "train" and several and data else [data])
        ]
        given[f"{split}_file"] = files if len(files) > 1 else files[0]
    return run_recipe(recipe, given, callbacks, compute_metrics)
