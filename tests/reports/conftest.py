import pytest

from tests.reports.browser import CHROMIUM, Browser


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if CHROMIUM is None:
        pytest.skip("no chromium on PATH")
    started = Browser(tmp_path_factory.mktemp("chromium"))
    yield started
    started.close()
