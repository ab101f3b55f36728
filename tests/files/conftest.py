import pytest


@pytest.fixture
def save(tmp_path):
    """Write text or bytes to a new file, and return its path."""

    def write(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write
