"""Ground truth for tool-using agents.

The public API is the names that `__init__.pyi` lists; everything in the sub-packages may change. Each name is imported
on first use, so `import goalpath` costs nothing.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
