"""The posterior given the scales, where the log likelihood is taken to be quadratic."""

from types import ModuleType
from typing import Any

from seatcast.engine.opinion.survey.multilevel.likelihood import Quadratic
from seatcast.engine.opinion.survey.multilevel.regression import Regression


class Conditional:
    """A normal over the effects divided by their prior standard deviations, in NumPy or in JAX.

    Areas are independent given the coefficients, so they are eliminated one by one, and cost grows only in
    step with their number.
    """

    def __init__(
        self, regression: Regression, quadratic: Quadratic, scales: Any, xp: ModuleType, linalg: ModuleType
    ) -> None:
        self._xp, self._linalg, self.scales = xp, linalg, scales
        self.sd, self.area_sd = regression.coefficient_sd(scales), regression.area_sd(scales)
        sd, area_sd = self.sd.ravel(), self.area_sd[..., None]
        self.local_covariance = xp.linalg.inv(
            area_sd * quadratic.local * area_sd.mT + xp.eye(area_sd.shape[1])
        )
        cross = area_sd * quadratic.cross * sd
        self.response = self.local_covariance @ cross
        through_areas = cross.reshape(-1, len(sd)).T @ self.response.reshape(-1, len(sd))
        self.root = linalg.cholesky(sd[:, None] * quadratic.shared * sd - through_areas + xp.eye(len(sd)))
        self.shared, self.local = self.solve(
            sd * quadratic.linear_shared, self.area_sd * quadratic.linear_local
        )

    def solve(self, shared: Any, local: Any) -> tuple[Any, Any]:
        """The covariance times a vector, given as its parts for the coefficients and for the areas."""
        shared = self._linalg.cho_solve((self.root, False), shared - self._xp.tensordot(local, self.response))
        return shared, (self.local_covariance @ local[..., None])[..., 0] - self.response @ shared

    def colour(self, shared: Any, local: Any) -> tuple[Any, Any]:
        """Turn standard normal values into draws, which are the last axis."""
        shared = self._linalg.solve_triangular(self.root, shared)
        local = self._xp.linalg.cholesky(self.local_covariance) @ local - self.response @ shared
        return (self.shared[:, None] + shared).reshape(*self.sd.shape, -1), self.local[..., None] + local

    def log_volume(self) -> Any:
        """The log determinant of `colour`."""
        xp = self._xp
        return xp.linalg.slogdet(self.local_covariance)[1].sum() / 2 - xp.log(xp.diagonal(self.root)).sum()
