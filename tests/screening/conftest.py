import pytest

from guardrails.screening import pool


@pytest.fixture(scope="module", autouse=True)
def no_processes_left():
    yield
    pool.shut_down()
