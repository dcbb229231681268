def pytest_addoption(parser):
    parser.addoption("--examples", type=int, default=0, help="losses for each soundness test, in a long run")
