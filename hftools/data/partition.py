"""Which posts end up in which split: overlaps removed, missing splits drawn, and sources kept to their size."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from hftools.data.arguments import DataArguments
from hftools.data.descriptions import Description
from hftools.data.duplicates import digest
from hftools.data.history import History, hashes, keys_among
from hftools.data.schema import Task
from hftools.data.splits import Item, hold_out, subsample
from hftools.errors import UserError

# Fewer cannot fill both validation and test.
MIN_PRESUMED_UNSEEN = 3
_IF_ALL_NEW = "If it saw none of this data, pass --all_posts_new."


@dataclass
class Partition:
    """Each step changes `items`, and counts what it did in `notes`."""

    items: dict[str, list[Item]]
    task: Task
    labels: list[str]
    arguments: DataArguments
    history: History
    notes: list[str] = field(default_factory=list)

    def complete(self, lacking: dict[str, list[int]]) -> None:
        """Take the given held-out posts out of training, then draw the splits that some sources lack."""
        for split in ("test", "validation"):
            self._separate(split)
        validated = {item.key for item in self.items["validation"]}
        if shared := sum(item.key in validated for item in self.items["test"]):
            self.notes.append(f"Kept test posts that are also in the validation data: {shared:,}.")
        if known := keys_among(self.items["train"], self.history.learnt):
            self.notes.append(f"Posts that the earlier model has learnt from, which are not held out: {len(known):,}.")
        for split in ("test", "validation"):
            if lacking[split] and getattr(self.arguments, f"{split}_size"):
                held, copies = self.draw(split, lacking[split])
                left_out = f" Left out their copies: {copies:,}." if copies else ""
                self.notes.append(f"Held out for {split}: {held:,}.{left_out}")

    def draw(self, split: str, sources: list[int] | None = None) -> tuple[int, int]:
        """Move a share of the training posts to a split. Returns their count, and that of their copies."""
        pool, share, history = self.items["train"], getattr(self.arguments, f"{split}_size"), self.history
        barred, preferred = history.barred(split, pool), history.preferred(split, pool)
        rest, held = hold_out(pool, self.task, share, self.arguments.split_seed, sources, barred, preferred)
        self.items |= {"train": rest, split: self.items[split] + held}
        return len(held), len(pool) - len(rest) - len(held)

    def keep_to_size(self, sources: Sequence[Description]) -> None:
        for number, source in enumerate(sources):
            for split in self.items:
                cap, weight = (source.cap, source.weight) if split == "train" else (source.held_out_cap, 1)
                if cap or weight != 1:
                    self._resample(split, number, source.name, cap, weight)
        size, available = self.arguments.max_train_samples, len(self.items["train"])
        if size and size < available:
            self.items["train"] = subsample(self.items["train"], self.task, size, self.arguments.split_seed)
            self.notes.append(f"Training on a sample of {size:,} of {available:,} posts (--max_train_samples).")

    def presume_history(self, suspects: list[Item], names: list[str], lacking: dict[str, list[int]]) -> None:
        """For earlier runs with no list of their posts. `suspects` are the rows of the training files."""
        if self.arguments.all_posts_new:
            if not self.history.unlisted:
                raise UserError(
                    "--all_posts_new needs a --model that is a run with no list of its posts. Leave it out."
                )
            return
        if not self.history.unlisted:
            return
        usual = replace(self, items=dict(self.items), history=History(), notes=[])
        usual.complete(lacking)
        validation = usual.items["validation"]
        content = {"text": [one.text for one in validation], self.task.column: [one.target for one in validation]}
        keys = {digest(item.text): item.key for items in (*self.items.values(), suspects) for item in items}
        needed = [split for split in lacking if lacking[split]]
        for run in self.history.unlisted:
            tested = hashes(keys[post] for post in run.tested if post in keys)
            is_unchanged = fingerprint(self.labels, content) == run.validation_fingerprint
            validated = hashes(item.key for item in validation if is_unchanged)
            own_files = run.had_own_test_file and self.arguments.train_file
            if not (tested or validated or own_files or set(run.datasets) & set(names)):
                self.notes.append("None of an earlier run's test posts is here, so this data is taken as new to it.")
                continue
            if "validation" in needed and not validated:
                # Its test posts are the only ones known to be unseen, so a third of them must do for validation.
                validated = frozenset(sorted(tested - self.history.learnt)[::3])
                tested -= validated
            self.history = self.history.presuming(run, suspects, History(validated=validated, tested=tested))
            self.notes.append(
                "An earlier run kept no list of its training posts. Of the training files, only posts that it held "
                f"out are held out. Validation and test files are taken as unseen. {_IF_ALL_NEW}"
            )
            unseen = {item.key for item in usual.items["train"] + validation + usual.items["test"]}
            unseen -= {item.key for split in lacking for item in self.items[split]}
            if needed and len(unseen - keys_among(suspects, self.history.learnt)) < MIN_PRESUMED_UNSEEN:
                flags = " and ".join(f"--{split}_file" for split in needed)
                raise UserError(
                    "--model is a run that kept no list of its training posts, and it may have learnt from these. "
                    f"Pass {flags} with posts that it never saw. {_IF_ALL_NEW}"
                )

    def _separate(self, split: str) -> None:
        given = self.items[split]
        keys, groups = {item.key for item in given}, {item.group for item in given} - {""}
        self._remove("train", lambda item: item.key in keys, f"are also in the {split} data")
        self._remove("train", lambda item: item.group in groups, f"share their group (--split_by) with a {split} post")
        learnt = keys_among(given, self.history.learnt)
        self._remove(split, lambda item: item.key in learnt, "--model has learnt from")
        if split == "validation":
            tested = {item.group for item in self.items["test"]} - {""}
            self._remove(split, lambda item: item.group in tested, "share their group (--split_by) with a test post")

    def _remove(self, split: str, unwanted: Callable[[Item], bool], reason: str) -> None:
        kept = [item for item in self.items[split] if not unwanted(item)]
        if removed := len(self.items[split]) - len(kept):
            self.notes.append(f"Removed {'training' if split == 'train' else split} posts that {reason}: {removed:,}.")
        self.items[split] = kept

    def _resample(self, split: str, source: int, name: str, cap: int | None, weight: float) -> None:
        own, seed = [item for item in self.items[split] if item.source == source], self.arguments.split_seed
        if not own:
            return
        capped = subsample(own, self.task, cap, seed) if cap else own
        rounds, rest = divmod(max(1, round(weight * len(capped))), len(capped))
        sampled = capped * rounds + subsample(capped, self.task, rest, seed)
        if len(sampled) != len(own) or len(capped) != len(own):
            self.items[split] = [item for item in self.items[split] if item.source != source] + sampled
            self.notes.append(f"{name}: its cap and weight turn {len(own):,} {split} posts into {len(sampled):,}.")


def fingerprint(labels: list[str], content: dict[str, Any]) -> str:
    """A SHA-256 of a split's texts and targets, in order."""
    return hashlib.sha256(json.dumps([labels, content], sort_keys=True).encode()).hexdigest()
