"""What a fit of several members returns: results that can be asked whether the members differ."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

from curvewright.fitting.member_results import FitResults

if TYPE_CHECKING:
    from curvewright.analysis.comparison.differences import Difference
    from curvewright.analysis.uncertainty.study import Fitted


@dataclass(frozen=True, eq=False, repr=False)
class Fits(FitResults):
    """Each result is a ``Fit``, and so has its request."""

    def differs(
        self, parameter: str | None = None, *, level: float = 0.95, control: str | None = None
    ) -> "Difference":
        """Tests one value of the parameter for all the members against a value for each.

        The other shared parameters stay shared. With no parameter, one curve for all is tested
        against a curve for each. The answer has ``statistic``, ``dof``, ``p_value``, a
        ``message``, and ``pairs``: all of them, or each member against a ``control``.
        """
        from curvewright.analysis.comparison.differences import differs

        return differs(self.fitted, parameter, level, control).naming([*self.unfitted])

    @property
    def fitted(self) -> "dict[str, Fitted]":
        return {name: (cast(Any, each).request, each) for name, each in self.items()}
