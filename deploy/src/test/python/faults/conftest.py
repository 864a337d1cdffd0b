import lab
import pytest
from cluster import Cluster

# Many JVMs share few cores here, and none lives long enough to repay the optimising compiler.
JAVA_OPTIONS = "-XX:TieredStopAtLevel=1 -Dorg.slf4j.simpleLogger.showDateTime=true"


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="200 faults or more")
    parser.addoption("--seed", type=int, default=1, help="chooses the faults and the requests")


def pytest_report_header(config):
    return f"seed: {config.getoption('seed')}"


@pytest.fixture(scope="session", autouse=True)
def own_namespaces():
    lab.enter()


@pytest.fixture
def seed(request):
    return request.config.getoption("seed")


@pytest.fixture
def new_cluster(tmp_path, request):
    """Makes clusters with no nodes yet, which are killed when the test ends."""
    clusters, failures = [], request.session.testsfailed

    def make(*flags, **options):
        folder = tmp_path / f"cluster-{len(clusters)}"
        folder.mkdir()
        clusters.append(Cluster(folder, *flags, TARN_JAVA_OPTS=JAVA_OPTIONS, **options))
        return clusters[-1]

    yield make
    for cluster in clusters:
        cluster.close()
    if request.session.testsfailed > failures:
        for log in sorted(tmp_path.glob("*/*/log")):
            print(f"The end of {log}:\n{log.read_text(errors='replace')[-2000:]}")
