import warnings

import pytest

from nearkin import Notice, read_table


@pytest.fixture
def save(tmp_path):
    """Write text or bytes to a file, and give its path."""

    def save(content, name="table.csv", encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return save


@pytest.fixture
def read(save):
    """Read text as a file, into a dict of lists. `notice` is the one that must be issued; others fail."""

    def read(content, *, notice=None, name="table.csv", **options):
        path = content if hasattr(content, "suffix") else save(content, name)
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            if notice is None:
                return read_table(path, **options).to_dict(as_series=False)
            with pytest.warns(Notice, match=notice):
                return read_table(path, **options).to_dict(as_series=False)

    return read
