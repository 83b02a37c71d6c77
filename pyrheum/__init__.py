"""Rheumatology statistics with R's answers, far faster."""

import sys

import lazy_loader

from pyrheum.core.garbage import no_garbage_collection

# The public names are listed in __init__.pyi, and each loads on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__getattr__ = no_garbage_collection()(__getattr__)


if "rpycall" in sys.modules:  # R is calling, through reticulate.
    from pyrheum.exchange.reticulate import serve_r

    serve_r(sys.modules[__name__])
