import numpy as np

import pyrheum as rh
from pyrheum.mixture.models.independent.em import climbing, em_rehearsal, patterns, starting, steps
from pyrheum.mixture.models.severity import item_curves, propagation, quadrature, severity_rehearsal


def test_rehearsals_call_every_kernel_with_the_types_that_fits_use():
    modules = climbing, patterns, starting, steps, item_curves, propagation, quadrature
    named = [each for module in modules for each in vars(module).values()]
    kernels = [each for each in named if getattr(getattr(each, "_cache", 0), "meanwhile", None)]
    em_rehearsal.rehearse()
    severity_rehearsal.rehearse()
    rehearsed = [len(each.signatures) for each in kernels]
    assert len(kernels) == 8
    assert all(rehearsed)
    items = rh.datasets.psa(150).iloc[:, :12]
    items = items.mask(np.eye(150, 12, dtype=bool)).assign(age=range(150))
    rh.lca(items, 2, continuous="age", model="severity", starts=1).predict_proba(items[:1])
    assert [len(each.signatures) for each in kernels] == rehearsed
