"""scikit-learn's cross-validation, many times faster.

Names load on first use, so a script that needs only NumPy never waits for scikit-learn.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
