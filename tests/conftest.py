import os
import socket
import sys
from dataclasses import dataclass
from io import StringIO
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import settings

# As if the environment were activated: nbgrader and Jupyter look for their own programs on the path.
os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])

if "PYTEST_XDIST_WORKER" not in os.environ:  # the workers that inherit this have a core each
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session", autouse=True)
def no_downloads(tmp_path_factory):
    """Have the labs' files come from ../shared, and any download go to a loopback port that we hold and keep closed."""
    with socket.socket() as closed, pytest.MonkeyPatch.context() as patch:
        closed.bind(("127.0.0.1", 0))
        patch.setenv("COLOCNB_DATA_URL", f"http://127.0.0.1:{closed.getsockname()[1]}")
        patch.setenv("no_proxy", "127.0.0.1,localhost")
        patch.setenv("COLOCNB_DATA", str(SHARED / "data" if SHARED.is_dir() else tmp_path_factory.mktemp("data")))
        yield


@pytest.fixture(scope="session")
def shared():
    """The folder of real files and other programs' answers, which is not part of the repository."""
    if not SHARED.is_dir():
        pytest.skip("the real data folder ../shared is absent")
    return SHARED


@pytest.fixture(scope="session")
def without_unix_packages():
    """An environment in which the packages that Windows lacks cannot be imported."""
    folders = [str(Path(__file__).with_name("without_unix_packages")), os.environ.get("PYTHONPATH")]
    return os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, folders))}


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def table(self):
        assert self.status == 0, self.err
        return pd.read_csv(StringIO(self.out), sep="\t")


@pytest.fixture
def cli(capfd):
    """Run the command in this process."""
    from colocnb.cli.main import main

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Run(stop.value.code or 0, *capfd.readouterr())

    return run
