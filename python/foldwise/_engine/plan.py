"""The plan: candidates as a tree of nodes, in which equal prefixes are one node."""

from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property

from sklearn.base import BaseEstimator, clone

from .._data.dataset import SampleParams
from .._shortcuts.base import Group
from .._sklearn_compat import has_valid_parameters
from .options import Candidate
from .seeds import SeedDraws
from .traits import Traits, copy_flat, is_flat


class NodeKind(Enum):
    TRANSFORM = auto()
    # The columns of one branch of a ColumnTransformer.
    SELECT = auto()
    # A ColumnTransformer or FeatureUnion whose branches are nodes.
    STACK = auto()
    # The transformation of y in a TransformedTargetRegressor.
    TARGET = auto()
    PREDICT = auto()


@dataclass(frozen=True, eq=False)
class Node:
    kind: NodeKind
    estimator: BaseEstimator
    # None if the input is X.
    parent: Node | None
    traits: Traits
    fit_params: SampleParams = field(default_factory=SampleParams)
    group: Group | None = None
    # For STACK, the last node of each branch, by name.
    branches: tuple[tuple[str, Node], ...] = ()
    # For SELECT, the name of the branch, and a key that is equal for equal selections.
    selection: tuple[str, object] = ("", None)

    @cached_property
    def _is_flat(self) -> bool:
        return is_flat(self.estimator)

    @cached_property
    def is_validated(self) -> bool:
        """Whether its fits may skip validating the parameters, which can take as long."""
        return self._is_flat and has_valid_parameters(self.estimator)

    def make_estimator(self) -> BaseEstimator:
        return copy_flat(self.estimator) if self._is_flat else clone(self.estimator)

    def get_ancestors(self) -> list[Node]:
        """Every node that this one needs, each after its own inputs, and then itself."""
        inputs = [self.parent] if self.parent else []
        inputs += [branch for _, branch in self.branches]
        nodes = (ancestor for node in inputs for ancestor in node.get_ancestors())
        return [*dict.fromkeys(nodes), self]


@dataclass(frozen=True, eq=False)
class CandidatePlan:
    candidate: Candidate
    # Of kind PREDICT. Without a parent it is the whole estimator.
    predictor: Node
    traits: Traits
    seed_draws: SeedDraws | None
    is_classifier: bool
    is_pairwise: bool
    # Each shortcut that declined at planning, and its reason.
    declines: list[tuple[str, str]]

    @cached_property
    def nodes(self) -> list[Node]:
        return self.predictor.get_ancestors()

    @cached_property
    def resources(self) -> list[Node | Group]:
        """What it may share with other candidates on a split."""
        groups = dict.fromkeys(node.group for node in self.nodes if node.group)
        return [*self.nodes[:-1], *groups]

    def get_active_groups(self) -> list[Group]:
        return [node.group for node in self.nodes if node.group and node.group.is_worthwhile()]
