"""Forests saved before scikit-learn 1.10, which gave trees categorical splits and cannot open them."""

from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier
from sklearn.tree._tree import NODE_DTYPE, TREE_LEAF, Tree
from sklearn.tree._utils import SPLIT_LEAF, SPLIT_NUMERIC
from skops.io._audit import NODE_TYPE_MAPPING
from skops.io._protocol import PROTOCOL
from skops.io._sklearn import TreeNode

NO_CATEGORIES = dict.fromkeys(
    ["categorical_features", "is_categorical_", "_categorical_encoder", "_categorical_counts", "_preprocessor"]
)


class AnyTreeNode(TreeNode):
    def _construct(self) -> Tree:
        arguments, state = self.args.construct(), self.attrs.construct()
        if "split_kind" in state["nodes"].dtype.names:
            return super()._construct()
        old, nodes = state["nodes"], np.zeros(state["node_count"], NODE_DTYPE)
        nodes[list(old.dtype.names)] = old
        nodes["split_kind"] = np.where(old["left_child"] == TREE_LEAF, SPLIT_LEAF, SPLIT_NUMERIC)
        tree = Tree(*arguments, np.full(arguments[0], -1))
        tree.__setstate__(state | {"nodes": nodes})
        return tree


NODE_TYPE_MAPPING["TreeNode", PROTOCOL] = AnyTreeNode


def add_missing_settings(estimator: Any) -> None:
    if isinstance(estimator, RandomForestClassifier | DecisionTreeClassifier):
        vars(estimator).update(NO_CATEGORIES | vars(estimator))
    for inner in getattr(estimator, "estimators_", []):
        add_missing_settings(inner)
