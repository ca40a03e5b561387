import gzip
import json

import pytest


@pytest.fixture
def folder(tmp_path):
    """Writes files, given as bytes, text or a list of JSON records, and returns their folder."""

    def fill(files, encoding="utf-8"):
        for name, content in files.items():
            if isinstance(content, list):
                content = "\n".join(map(json.dumps, content))
            data = content if isinstance(content, bytes) else content.encode(encoding)
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return tmp_path

    return fill
