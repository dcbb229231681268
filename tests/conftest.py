import os

os.environ["SYMLOSS_DEBUG"] = "1"  # Users get "undecided" for a fault in the search; a test must get the exception.


def pytest_addoption(parser):
    parser.addoption("--examples", type=int, default=0, help="losses for each soundness test, in a long run")
