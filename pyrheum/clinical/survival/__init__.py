"""Time to an event, such as a flare or stopping a drug, by class or arm.

``analyse`` is the call, ``hazards`` has the Cox model's terms and refusals, and ``curve_tables``
stacks and reads curves. ``survival_result`` holds one kind of event, and ``competing_risks``
several; both are ``event_curves``. The estimators, tests and drawing are in ``pyrheum.stats``.
"""

from pyrheum.clinical.survival.analyse import survival
from pyrheum.clinical.survival.competing_risks import CompetingRisks
from pyrheum.clinical.survival.survival_result import Survival

__all__ = ["CompetingRisks", "Survival", "survival"]
