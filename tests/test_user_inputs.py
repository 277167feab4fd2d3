"""Whatever a user's code reads is an input, or is refused."""

import shutil
import subprocess
import sys

import pytest
from helpers import save, study
from user_helpers import code_of, inspected, pulls, refused, runs, write

from mabreport import MabreportError, evaluate
from mabreport.core.fingerprint import fingerprint
from mabreport.simulation.runner import simulate
from mabreport.simulation.user import child
from mabreport.study.inspection import followed_files
from mabreport.study.load import load_study
from mabreport.study.writer import frozen_files

pytestmark = pytest.mark.xdist_group("users")
CHOOSE = "\nCOMPILE = False\ndef choose(episode, rng):\n    return ARM\n"


def put(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())


@pytest.fixture
def trials(monkeypatch):
    """Counts the trials that a cache did not spare, and keeps them in this process for speed."""
    calls = []
    monkeypatch.setattr(child, "in_child_process", lambda function, *given: calls.append(1) or function(*given))
    return calls


def test_compiled_code_follows_its_data_and_its_helpers(tmp_path):
    source = "import rule\nARM = int(np.loadtxt('arm.txt'))\ndef choose(episode, rng):\n    return rule.shifted(ARM)"
    for arm, shift in [(0, 0), (1, 0), (1, 1)]:
        put(tmp_path, {"arm.txt": f"{arm}\n", "rule.py": f"def shifted(arm):\n    return arm + {shift}"})
        [run] = runs(tmp_path, source)
        assert (run["compiled"], pulls(run).index(50)) == (True, arm + shift)


@pytest.mark.parametrize(
    ("source", "files"),
    [
        ("ARM = int(open('data/arm.txt').read())", {"data/arm.txt": "1"}),
        ("import pathlib\nARM = int(pathlib.Path(__file__).with_name('a.txt').read_text())", {"own/a.txt": "1"}),
        ("import glob\nARM = sum(int(open(f).read()) for f in glob.glob('*.txt'))", {"a.txt": "1", "b.txt": "0"}),
        ("from beside import ARM", {"own/beside.py": "\ufeffARM = 1\r\n"}),
        ("from .beside import ARM", {"own/beside.py": "ARM = 1"}),
        ("from lib.deep import ARM", {"lib/deep.py": "from . import one\nARM = one.ONE", "lib/one.py": "ONE = 1"}),
        ("from lib import ARM", {"lib/__init__.py": "from .deep import ARM", "lib/deep.py": "ARM = 1"}),
        ("import sys\nsys.path.insert(0, 'src')\nfrom deep import ARM", {"src/deep.py": "ARM = 1"}),
        ("import importlib\nARM = importlib.import_module('dynamic').ARM", {"dynamic.py": "ARM = 1"}),
        ("ARM = 1\ndef rare():\n    import late", {"late.py": "import later", "later.py": ""}),
        ("try:\n    ARM = int(open('optional.txt').read())\nexcept OSError:\n    ARM = random.randrange(1, 2)", {}),
    ],
)
def test_what_is_read_is_frozen_and_suffices_anywhere(tmp_path, source, files):
    put(folder := tmp_path / "here", files | {"private.csv": "", "unused.py": "", "own/random.py": "1 / 0"})
    loaded = inspected(write(folder, source + CHOOSE, policy="own/mine.py"))
    frozen = frozen_files(loaded)
    assert frozen.keys() == {"study.yaml", "own/mine.py", *files}
    shutil.rmtree(folder)
    assert (simulate(loaded.runs[0].experiment, loaded.runs[0].agent, range(2)).history_arms[:2] == 1).all()
    put(tmp_path / "there", {name: content.decode() for name, content in frozen.items()})
    assert fingerprint(inspected(tmp_path / "there/study.yaml").runs[0].agent) == fingerprint(loaded.runs[0].agent)


def test_a_policy_outside_the_study_brings_the_helpers_beside_it(tmp_path):
    put(tmp_path, {"common/beside.py": "ARM = int(open('arm.txt').read())", "study/arm.txt": "2"})
    code = code_of(tmp_path / "study", "from beside import ARM" + CHOOSE, policy="../common/mine.py")
    assert code.files.keys() == {"mine.py", "beside.py", "arm.txt"}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("open('../secret.txt')", r"line 4: it reads \.\./secret\.txt, which is not"),
        ("np.loadtxt(ROOT + '/secret.txt')", r"line 4: it reads .*secret\.txt, which is not"),
        ("open('link.txt')", r"line 4: it reads link\.txt, which is not"),
        ("open(ROOT + '/study/arm.txt')", r"line 4: [\s\S]*give a relative path"),
        ("try: open('../secret.txt')\nexcept: pass", r"line 4: it reads \.\./secret\.txt"),
        ("import sys; sys.path.append(ROOT); import outside", "line 4: it imports outside from"),
        ("import user_helpers", "it imports user_helpers from"),
        ("os.environ.get('ARM')", "line 4: it reads the environment variable ARM"),
        ("os.getenv('HOME')", "line 4: it reads the environment variable HOME"),
        ("'ARM' in os.environ", "line 4: it reads the environment variable ARM"),
        ("x = os.environ.setdefault('ARM', '1')", "line 4: it reads the environment variable ARM"),
        ("dict(os.environ)", "line 4: it reads the environment variables"),
        ("open('arm.txt').read(); open('arm.txt', 'w')", r"it writes arm\.txt, which it also reads"),
        ("open('n.txt', 'a').close(); open('n.txt')", r"it reads n\.txt, which it also writes"),
        ("open('study.yaml').close()", r"it reads study\.yaml"),
    ],
)
def test_all_else_that_is_read_is_refused(tmp_path, line, message):
    put(tmp_path, {"secret.txt": "1", "outside.py": "", "study/arm.txt": "1"})
    (tmp_path / "study/link.txt").symlink_to(tmp_path / "secret.txt")
    refused(tmp_path / "study", line.replace("ROOT", repr(str(tmp_path))) + "\nARM = 0" + CHOOSE, message)
    assert (tmp_path / "study/arm.txt").read_text() == "1"


def test_a_policy_may_give_a_variable_a_default(tmp_path):
    source = "os.environ.setdefault('MY_THREADS', '1')\nos.environ.setdefault('PATH', '')\nARM = 1"
    assert pulls(runs(tmp_path, source + CHOOSE)[0]) == [0, 50, 0]


def test_a_file_that_is_first_read_after_the_trial_stops_the_run(tmp_path):
    put(tmp_path, {"late.txt": "1"})
    source = "def choose(episode, rng):\n    return int(open('late.txt').read()) if episode.step == 6000 else 0"
    refused(tmp_path, source, r"line 5: at step 6,000 of episode 1, it reads late\.txt, which it did not", steps=6000)


def test_a_policy_may_not_read_an_environments_log(tmp_path):
    put(tmp_path, {"log.csv": "arm,reward\n" + "a,1\na,0\nb,0\nb,1\n" * 5})
    log = {"kind": "data", "file": "./log.csv", "arm": "arm", "reward": "reward"}
    refused(tmp_path, "ARM = len(open('log.csv').read()) % 2" + CHOOSE, "an environment's log", environment=log)


def test_two_policies_keep_their_helpers_of_one_name_apart(tmp_path):
    for arm in (1, 2):
        put(tmp_path, {f"{arm}/util.py": f"ARM = {arm}", f"{arm}/p.py": "from util import ARM" + CHOOSE})
    results = evaluate(save(tmp_path, study({"policy": "1/p.py"}, {"policy": "2/p.py"}, steps=50, episodes=8)))
    assert [pulls(run).index(50) for run in results.summary["agents"]] == [1, 2]


def test_findings_are_kept_until_an_input_changes(tmp_path, trials, monkeypatch):
    put(site := tmp_path / "site", {"gadget.py": "", "gadget-1.dist-info/METADATA": "Name: gadget\nVersion: 1"})
    monkeypatch.syspath_prepend(site)
    put(folder := tmp_path / "study", {"rule.py": "", "arms/a.txt": "1"})
    source = "import gadget, glob, rule\nARM = len([open(name).close() for name in glob.glob('arms/*')])\n"
    source += "try: open('optional.txt').close()\nexcept OSError: pass"
    path, cache, keys = write(folder, source + CHOOSE), tmp_path / "cache", set()
    edits = [{"rule.py": "#"}, {"arms/a.txt": "2"}, {"arms/b.txt": ""}, {"optional.txt": ""}]
    edits += [{"../site/gadget-1.dist-info/METADATA": "Name: gadget\nVersion: 2"}]
    for count, edit in enumerate([{}, *edits], 1):
        put(folder, edit)
        keys |= {fingerprint(inspected(path, cache).runs[0].agent) for _ in range(2)}
        assert len(trials) == len(keys) == count
    assert inspected(path, cache).runs[0].agent.code.packages["gadget"] == "2"
    del sys.modules["gadget"]


def test_watching_follows_the_files_of_a_policy_that_failed(tmp_path, trials):
    put(tmp_path, {"rule.py": "ARM = int(open('arm.txt').read())"})
    path = write(tmp_path, "from rule import ARM" + CHOOSE)
    with pytest.raises(MabreportError, match=r"rule\.py, line 1: FileNotFoundError"):
        inspected(path, tmp_path / "cache")
    assert followed_files(load_study(path), tmp_path / "cache") == [tmp_path / "arm.txt", tmp_path / "rule.py"]


def test_with_a_cache_the_code_runs_in_a_child_and_numba_stays_unloaded(tmp_path):
    path = write(tmp_path, "ARM = 0" + CHOOSE)
    script = f"""import sys, pathlib
from mabreport.study.inspection import inspect_policies
from mabreport.study.load import load_study
for _ in range(2):
    [run] = inspect_policies(load_study({str(path)!r}), pathlib.Path({str(tmp_path / "cache")!r})).runs
    print(run.agent.code.compiled, "numba" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False False\n" * 2


def test_a_policy_that_ends_its_process_is_reported(tmp_path):
    with pytest.raises(MabreportError, match="ended early, with status 0"):
        inspected(write(tmp_path, "os._exit(0)" + CHOOSE), tmp_path / "cache")
