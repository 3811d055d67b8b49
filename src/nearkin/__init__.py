"""How alike are these records? Distances, nearest rows and clusters for any table."""

import lazy_loader

# These two have to be there before the first call: one watches for forks, and one notes the limit on threads.
from nearkin.base import environment as _environment  # noqa: F401
from nearkin.base import forks as _forks  # noqa: F401

__version__ = "0.1.0"

# A call pays only for the libraries that it needs. The names are listed in __init__.pyi.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
