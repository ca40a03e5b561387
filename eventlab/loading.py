"""Opening whatever a command saved as JSON."""

import json
from importlib import import_module
from pathlib import Path
from typing import Any

from eventlab.errors import EventlabError
from eventlab.runtime.files import PathLike
from eventlab.saved import KINDS, kind_of


def load(path: PathLike) -> Any:
    """Open a result that this release or an earlier one saved, as the call that made it gave it.

    Nothing in the file is run, and no model that it names need be installed.

    >>> import eventlab, tempfile
    >>> log = {"source": [1, 2, 3], "target": [2, 3, 1]}
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     eventlab.compare(log, log, only="clustering").save(f"{folder}/same.json")
    ...     load(f"{folder}/same.json").cost
    0.0
    """
    try:
        data = json.loads(Path(path).read_bytes())
        kind = kind_of(data) or KINDS["observables"]
        home = import_module(f"eventlab.{kind.module}")
        if data["format"] > home.FORMAT:
            raise EventlabError(f"{path} was saved by a later eventlab. Upgrade to open it.")
        return getattr(home, kind.name).from_dict(data)
    except EventlabError:
        raise
    except OSError as error:
        raise EventlabError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise EventlabError(f"{path} is not a result saved by eventlab, or is damaged.") from error
