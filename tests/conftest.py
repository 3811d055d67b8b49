import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def reference_folder():
    """Data sets with results from R. Their licences keep them out of this repository."""
    if "NEARKIN_REFERENCE" not in os.environ:
        pytest.skip("NEARKIN_REFERENCE does not name a folder of reference results")
    return Path(os.environ["NEARKIN_REFERENCE"])
