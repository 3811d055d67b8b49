"""The built-in measures, a file for each family.

A measure is data: a `Measure` holds its formula, written with NumPy's operators, and facts such as its
bounds and traits. `registry.py` finds each by its variable's name, which must be the measure's own.
"""

from nearkin.catalogue import registry  # noqa: F401  (it also sets how a Measure pickles)
