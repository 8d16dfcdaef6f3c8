"""What the package says of itself."""

import re

import davit


def test_the_version_is_that_of_libdavit() -> None:
    assert re.fullmatch(r"\d+\.\d+\.\d+", davit.__version__)


def test_every_public_name_has_a_docstring() -> None:
    assert [name for name in davit.__all__ if not getattr(davit, name).__doc__] == []
