"""Build the package from the metadata in settings.ini."""

import shutil
from configparser import ConfigParser
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

settings = ConfigParser(interpolation=None)
settings.read(Path(__file__).with_name("settings.ini"), encoding="utf-8")
package = settings["package"]


def listed(key: str) -> list[str]:
    """Return a setting that holds one item per line."""
    return package[key].strip().splitlines()


class BuildWithLessons(build_py):
    """Put the notebooks that `colocnb course` hands out inside the built package."""

    def run(self) -> None:
        """Build the modules, then copy the notebooks beside them."""
        super().run()
        target = Path(self.build_lib, "colocnb", "book")
        shutil.rmtree(target, ignore_errors=True)  # a lesson renamed since the last build must not ship twice
        shutil.copytree("nbs/book", target, ignore=shutil.ignore_patterns(".*"))


setup(
    cmdclass={"build_py": BuildWithLessons},
    description=package["description"],
    license_expression=package["license"],
    author=package["author"],
    project_urls={"Source": package["repository"]} if package["repository"] else {},
    install_requires=listed("requirements"),
    extras_require={extra: listed(f"{extra}_requirements") for extra in ("notebook", "cluster", "dev")},
    entry_points={"console_scripts": listed("console_scripts"), "nbdev": ["colocnb = colocnb._modidx:d"]},
)
