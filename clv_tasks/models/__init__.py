"""Customer models: arrays in, frozen results out. No I/O, no clock, no customer rows kept."""

from clv_tasks.models.beta_geo import BetaGeoNBD
from clv_tasks.models.gamma_gamma import GammaGamma
from clv_tasks.models.pareto_nbd import ParetoNBD

__all__ = ["BetaGeoNBD", "GammaGamma", "ParetoNBD"]
