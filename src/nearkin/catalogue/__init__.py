"""What to compute: each measure's formula and facts, by family."""

from nearkin.catalogue import registry  # noqa: F401  (it also sets how a Measure pickles)
