import pytest


@pytest.fixture
def page(browser):
    page = browser.new_page(offline=True)
    page.set_default_timeout(120_000)
    yield page
    page.close()
