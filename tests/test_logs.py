"""Reading a log: files as people save them give the same arms, and no row is dropped or misread in silence."""

import csv
import io
import json
import os
import resource
import subprocess
import sys
from collections import Counter
from statistics import fmean

import pytest
from helpers import save, study
from hypothesis import given, settings
from hypothesis import strategies as st

from mabreport.core.errors import StudyError
from mabreport.core.experiment import Tally
from mabreport.study import limits
from mabreport.study.load import load_study
from mabreport.study.logs import stored
from mabreport.study.logs.notices import left_out, published_tallies
from mabreport.study.writer import frozen_files

PULLS = {"arm": "variant", "reward": "revenue"}
COUNTS = {"arm": "variant", "reward": "clicks", "trials": "views"}
WIDE = {"columns": ["Ad 1", "Ad 2"]}
LOG = "user,variant,revenue\nu1,old,0\nu2,new,12.5\nu3,old,1099.95\nu4,new,0\nu5,old,0\n"
DAYS = "day,variant,views,clicks\n1,A,100,3\n1,B,120,0\n2,A,50,2\n2,B,80,0\n"
ADS = "Ad 1,Ad 2,Ad 3\n1,0,0\n0,0,1\n1,1,0\n0,0,0\n"


def load(folder, text, keys=PULLS, cache=None, **more):
    if text is not None:
        (folder / "log.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    environment = {"kind": "data", "file": "log.csv", **keys, **more}
    return load_study(save(folder, study({"policy": "thompson"}, environment=environment)), cache=cache)


def arms(loaded, index=0):
    named = loaded.environments[index]
    tallies = zip(named.names, named.experiment.environment.tallies, strict=True)
    return [(name, dict(zip(tally.rewards, tally.counts, strict=True))) for name, tally in tallies]


def test_each_of_the_three_shapes_gives_its_tallies(tmp_path):
    loaded = load(tmp_path, LOG)
    assert arms(loaded) == [("old", {0: 2, 1099.95: 1}), ("new", {0: 1, 12.5: 1})]
    assert loaded.settings["environment"]["means"] == pytest.approx([366.65, 6.25])
    assert loaded.settings["environment"]["names"] == ["old", "new"]
    assert arms(load(tmp_path, DAYS, COUNTS)) == [("A", {0: 145, 1: 5}), ("B", {0: 200})]
    assert arms(load(tmp_path, ADS, WIDE)) == [("Ad 1", {0: 2, 1: 2}), ("Ad 2", {0: 3, 1: 1})]


def test_names_pick_arms_in_their_own_order_and_pooled_arms_are_equal(tmp_path):
    loaded = load(tmp_path, LOG + "u6,other,not read\n", names=["new", "old"], pooled=[False, True])
    assert arms(loaded) == [("new", {0: 1, 12.5: 1}), ("old", {0: 2, 1099.95: 1})]
    assert arms(loaded, 1) == [(name, {0: 3, 12.5: 1, 1099.95: 1}) for name in ("new", "old")]
    assert loaded.environments[1].settings["pooled"] is True
    assert loaded.environments[1].experiment.environment.means == pytest.approx([222.49] * 2)
    assert b"other" not in b"".join(loaded.files.values())


@pytest.mark.parametrize(
    "text",
    [
        LOG.replace(",", ";"),
        LOG.replace(",", ";").replace(".", ","),
        LOG.replace(",", ";").replace("1099.95", "1.099,95 €").replace("12.5", "12,50 €"),
        LOG.replace(",", "\t"),
        LOG.replace(",", "|"),
        LOG.replace(",", ", "),
        LOG.replace("1099.95", '"1,099.95"'),
        LOG.replace("1099.95", "1\u00a0099.95"),
        LOG.replace("1099.95", "1.09995E+03"),
        "\ufeff" + LOG,
        LOG.replace("\n", "\r\n"),
        LOG.replace("\n", "\r"),
        LOG.replace("\n", "\n\n,,\n  \n"),
        LOG.replace("\n", ",\n"),
        LOG.rstrip(),
        "Revenue by variant, in March\n\n" + LOG,
        "sep=;\n" + LOG.replace(",", ";"),
        LOG.replace("user,variant,revenue", ", VARIANT , Revenue "),
        LOG.replace("u2", '"Smith, ""Jo""\nsecond line"'),
        LOG.replace("u3,", "user,variant,revenue\nu3,"),
        LOG.replace("u3,old", "u3, old\u00a0"),
        LOG.replace("u1", "Müller").encode("cp1252"),
    ],
    ids=range(22),
)
def test_a_log_as_people_save_it_gives_the_same_arms(tmp_path, text):
    clean = load(tmp_path, LOG)
    assert load(tmp_path, text) == clean


@pytest.mark.parametrize(("one", "zero"), [("TRUE", "FALSE"), ("true", "false"), ("Yes", "no"), ("1.0", "-0.0")])
def test_rewards_may_be_words(tmp_path, one, zero):
    header, rows = ADS.split("\n", 1)
    spelt = "".join({"1": one, "0": zero}.get(character, character) for character in rows)
    assert load(tmp_path, f"{header}\n{spelt}", WIDE) == load(tmp_path, ADS, WIDE)


@pytest.mark.parametrize(
    ("separator", "cells", "values"),
    [
        (",", ["1.234", "2"], [1.234, 2]),
        (";", ["1,234", "0,5"], [0.5, 1.234]),
        (";", ["1.234", "2.000,5"], [1234, 2000.5]),
        (",", ['"1,234"', '"2,000.5"'], [1234, 2000.5]),
        (",", ["4%", "−2.5%"], [-0.025, 0.04]),
    ],
)
def test_the_other_cells_settle_what_a_mark_means(tmp_path, separator, cells, values):
    text = f"variant{separator}revenue\n" + "".join(f"A{separator}{cell}\n" for cell in cells)
    assert list(arms(load(tmp_path, text))[0][1]) == values


@pytest.mark.parametrize(
    ("text", "keys", "message"),
    [
        (LOG.replace("12.5", "n/a"), PULLS, "line 3: n/a in the column revenue is not a number"),
        ("A title\n\n" + LOG.replace("12.5", "NaN"), PULLS, "line 5: NaN in the column revenue is not a number"),
        (LOG.replace("u1", '"u\n1"').replace("12.5", "1e99"), PULLS, "line 4: 1e99 .* past the limit"),
        (LOG.replace("12.5", '"1,250"'), PULLS, "line 3: 1,250 in the column revenue could be 1.25 or 1250"),
        ("variant;revenue\nA;3\nA;1.250\nB;0,5\n", PULLS, "line 3: 1.250 .* could be 1.25 or 1250"),
        (LOG.replace("12.5", "$12").replace("1099.95", "€9"), PULLS, "line 4: .* mixes"),
        (LOG.replace("1099.95", "1,099.95"), PULLS, "line 4: this row has 4 cells, but the header has 3"),
        (LOG + "Exported on Monday\n", PULLS, "line 7: this row has 1 cell"),
        (LOG.replace("u2", '"u2'), PULLS, "line 3: this row is not valid CSV"),
        (LOG.replace("u2,new", "u2,"), PULLS, "line 3: this row has a reward, but its variant is blank"),
        (LOG.replace("u3,old", "u3,Old"), PULLS, "line 4: the arm Old looks like another spelling of old"),
        (LOG.replace("u3,old", "u3,old."), PULLS, "line 4: the arm old. looks like another spelling of old"),
        (LOG.replace("new", "néu").encode("cp1252"), PULLS, "line 3: .* is not UTF-8"),
        (LOG + "u6,third,\n", PULLS, "line 7: the arm third has no data"),
        (LOG, PULLS | {"names": ["old", "nwe"]}, r"line \d+: environment.names\[1\] is nwe, an arm that has no data"),
        (LOG.replace("revenue", "revenu"), PULLS, "line 1: no column is called revenue.\n  Did you mean revenu"),
        (LOG.replace("user", "revenue"), PULLS, "line 1: two columns are called revenue"),
        ("user,variant,revenue\n", PULLS, "no row below the header"),
        ("", PULLS, "has no rows"),
        ("<!DOCTYPE html>\n<html>", PULLS, "a web page"),
        (b"PK\x03\x04\x14\x00\x06\x00", PULLS, "not a CSV file in UTF-8"),
        (DAYS.replace("2,A", "1,All,220,3\n2,All,130,2\n2,A"), COUNTS, "line 4: All adds up all the other rows"),
        ("variant,day,views,clicks\nA,1,9,1\nA,2,8,0\nA,Total,17,1\n", COUNTS, "line 4: this is a row of totals"),
        (LOG + ",Total,1112.45\n", PULLS, "line 7: Total is a row of totals"),
        (DAYS.replace("50,2", "50,51"), COUNTS, r"line 4: there are more successes \(51\) than trials \(50\)"),
        (DAYS.replace("50,2", "50,0.04"), COUNTS, "line 4: 0.04 in the column clicks is not a count"),
        (DAYS.replace("50,2", ",2"), COUNTS, "line 4: this row has successes, but its views is blank"),
        (DAYS + "3,C,0,0\n", COUNTS, "line 6: the arm C has no data"),
        (DAYS + "Total,A,150,5\n", COUNTS, "line 6: this is a row of totals"),
        (DAYS + ",A Total,150,5\n", COUNTS, "line 6: A Total is a row of totals"),
        (DAYS + ",Yhteensä,350,5\n", COUNTS, "line 6: Yhteensä adds up all the other rows"),
        (DAYS + ",,350,5\n", COUNTS, "line 6: .* row of totals"),
        (ADS + "2,1,1\n", WIDE, "line 6: this row adds up all the other rows"),
        (ADS.replace("\n", "\n2,1,1\n", 1), WIDE, "line 2: this row adds up all the other rows"),
        ("Ad 1,Ad 2\n1,\n0,\n", WIDE, "the arm Ad 2 has no data"),
        (LOG, {"arm": "variant"}, "environment.reward is missing"),
        (LOG, PULLS | {"file": "absent.csv"}, "absent.csv, which cannot be read"),
    ],
    ids=range(37),
)
def test_what_could_be_misread_is_refused_with_its_line_and_cause(tmp_path, text, keys, message):
    with pytest.raises(StudyError, match=message):
        load(tmp_path, text, keys)


def test_blank_rewards_are_left_out_and_counted(tmp_path):
    clean, loaded = load(tmp_path, DAYS, COUNTS), load(tmp_path, DAYS + "3,A,,\n3,B,70, \n,,,\n", COUNTS)
    assert arms(loaded) == arms(clean)
    assert left_out(loaded) == ["log.csv: left out 2 rows whose reward is blank."]
    assert left_out(clean) == []


def test_past_the_limit_on_arms_the_message_points_to_names(tmp_path):
    text = "variant,revenue\n" + "".join(f"{arm},1\n" for arm in range(limits.ARMS + 1))
    with pytest.raises(StudyError, match=r"2,001 arms, past the limit of 2,000.\n  Pick some with `names"):
        load(tmp_path, text)
    assert load(tmp_path, text, names=[2000, 7]).environments[0].names == ("2000", "7")


def test_distinct_rewards_are_limited(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "DISTINCT_REWARDS", 4)
    assert load(tmp_path, LOG)
    with pytest.raises(StudyError, match="more than 4 distinct rewards"):
        load(tmp_path, LOG + "u6,new,7\n")


def test_rows_of_counts_are_not_limited(tmp_path, monkeypatch):
    text = DAYS + "".join(f"3,{'BA'[views % 2]},{views},{views // 3}\n" for views in range(1500))
    clean = load(tmp_path, text, COUNTS)
    monkeypatch.setattr(limits, "DISTINCT_REWARDS", 6)
    assert load(tmp_path, text, COUNTS) == clean
    with pytest.raises(StudyError, match="line 4: there are more successes"):
        load(tmp_path, text.replace("2,A,50,2", "2,A,50,51"), COUNTS)


NAMES = st.sampled_from(["007", "7", "7.0", "true", "null", "=1+1", "a, b", 'say "hi"', "日本", "<b>", "1e3", "a: b"])
ROWS = st.lists(st.tuples(NAMES, st.floats(-1e9, 1e9) | st.integers(0, 3)), min_size=1, max_size=12)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(ROWS, st.sampled_from(",\t|"), st.booleans())
def test_a_frozen_study_holds_the_tally_in_place_of_the_log(tmp_path_factory, rows, separator, pool):
    text, folder, frozen = io.StringIO(), tmp_path_factory.mktemp("log"), tmp_path_factory.mktemp("frozen")
    csv.writer(text, delimiter=separator).writerows([["email", *PULLS.values()], *(["secret", *row] for row in rows)])
    names = list(dict.fromkeys(name for name, _ in rows))
    paid = [[reward for arm, reward in rows if pool or arm == name] for name in names]
    loaded = load(folder, text.getvalue(), names=names, pooled=pool)
    assert arms(loaded) == list(zip(names, map(Counter, paid), strict=True))
    assert loaded.environments[0].settings["means"] == pytest.approx(list(map(fmean, paid)), abs=1e-6)

    files = frozen_files(loaded)
    assert files.keys() == {"study.yaml", "log.tally.json"}
    assert b"secret" not in b"".join(files.values())
    for name, content in files.items():
        (frozen / name).write_bytes(content)
    assert load_study(frozen / "study.yaml") == loaded
    assert "publishes log.tally.json" in published_tallies(loaded)[0]


def test_the_order_of_rows_and_other_columns_change_nothing(tmp_path):
    reordered = "revenue,variant\n0,old\n0,new\n0,old\n1099.95,old\n12.5,new\n"
    assert load(tmp_path, reordered) == load(tmp_path, LOG)


@pytest.mark.parametrize("tally", [Tally((1.0, 0.0), (1, 1)), Tally((0.0,), (0,)), Tally((0.0, 1.0), (1,)), None])
def test_a_damaged_tally_file_is_refused(tmp_path, tally):
    content = json.loads(load(tmp_path, LOG).tallies["log.tally.json"])
    content["arms"][0]["tally"] = tally and vars(tally)
    (tmp_path / "log.tally.json").write_text(json.dumps(content))
    with pytest.raises(StudyError, match="this tally file is damaged"):
        load(tmp_path, None, file="log.tally.json")


def test_a_log_is_read_once_for_each_edit(tmp_path, monkeypatch):
    reads, tally_file, cache = [], stored.tally_file, tmp_path / "cache"
    monkeypatch.setattr(stored, "tally_file", lambda *asked: reads.append(asked) or tally_file(*asked))
    first = load(tmp_path, LOG, cache=cache)
    assert load(tmp_path, LOG, cache=cache) == first
    assert len(reads) == 1

    monkeypatch.setattr(stored, "SETTLED_NANOSECONDS", -(10**9))
    load(tmp_path, None, cache=cache)
    with monkeypatch.context() as unhashed:
        unhashed.delattr(stored.disk, "sha256")
        assert load(tmp_path, None, cache=cache) == first

    before = (tmp_path / "log.csv").stat()
    (tmp_path / "log.csv").write_text(LOG.replace("12.5", "13.5"))
    os.utime(tmp_path / "log.csv", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert arms(load(tmp_path, None, cache=cache))[1] == ("new", {0: 1, 13.5: 1})
    for entry in cache.iterdir():
        entry.write_bytes(entry.read_bytes().replace(b"13.5", b"14.5"))
    assert arms(load(tmp_path, None, cache=cache))[1] == ("new", {0: 1, 13.5: 1})
    assert len(reads) == 3


def test_ten_million_rows_load_within_a_gigabyte(tmp_path):
    load(tmp_path, LOG)
    block = "".join(f"u{row},{'AB'[row % 2]},{row % 1000 / 4}\n" for row in range(100_000))
    with (tmp_path / "log.csv").open("w") as file:
        file.writelines(["user,variant,revenue\n", *[block] * 100])
    program = "from mabreport.study.load import *; print(load_study('study.yaml').tallies['log.tally.json'].decode())"
    printed = subprocess.check_output(
        [sys.executable, "-c", program],
        cwd=tmp_path,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (10**9, 10**9)),
    )
    (tmp_path / "log.csv").unlink()
    assert [arm["tally"]["counts"] for arm in json.loads(printed)["arms"]] == [[10_000] * 500] * 2


@given(st.sampled_from([(LOG, PULLS), (DAYS, COUNTS), (ADS, WIDE)]), st.data())
def test_no_damage_to_a_log_gives_a_traceback(tmp_path_factory, sample, data):
    text, keys = sample
    start = data.draw(st.integers(0, len(text)))
    damage = data.draw(st.text(',;\t"\n\r .-e%$9²\0\ufeff\x1b', max_size=5))
    try:
        assert arms(
            load(
                tmp_path_factory.mktemp("damaged"),
                text[:start] + damage + text[start + data.draw(st.integers(0, 9)) :],
                keys,
            )
        )
    except StudyError as refusal:
        assert "log.csv" in str(refusal)


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_excels_unicode_text_gives_the_same_arms(tmp_path, encoding):
    log = LOG.replace("new", "Größe")
    saved = ("\ufeff" + log.replace(",", "\t").replace("\n", "\r\n")).encode(encoding)
    assert arms(load(tmp_path, saved)) == arms(load(tmp_path, log))
