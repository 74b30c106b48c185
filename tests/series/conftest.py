import pytest

from tests.series.helpers import Project


@pytest.fixture
def new_project(tmp_path_factory, cli):
    return lambda *init: Project(tmp_path_factory.mktemp("p"), cli, *init)


@pytest.fixture
def project(new_project):
    return new_project()
