"""Writing tables, and running chunks."""

import csv
import errno
import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from io import StringIO

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from colocnb import InputError
from colocnb.io.atomic import together
from colocnb.io.output import claim_outputs, readable, tsv_lines, write_table
from colocnb.workflows.run import Runner, finished_chunks

TABLE = pd.DataFrame({"name": ["a", 'say "b"', "é"], "n": [1, 2, 3], "p": [1 / 3, None, 1e-300]})


def check_outputs(*tables, inputs):
    with claim_outputs(tables, inputs=inputs):
        pass


def exact(text):
    return float(text.replace("NA", "nan"))


@pytest.mark.parametrize("name", ["out.tsv", "out.tsv.gz", "out.parquet"])
def test_parts_read_back_exactly(tmp_path, name):
    write_table(iter([pd.DataFrame(), TABLE[:1], TABLE[:0], TABLE[1:]]), tmp_path / name)
    read = pd.read_parquet if "parquet" in name else lambda path: pd.read_table(path, converters={"p": exact})
    assert read(tmp_path / name).equals(TABLE)
    write_table(TABLE[:0], tmp_path / name)
    assert (list(read(tmp_path / name)), os.listdir(tmp_path)) == (list(TABLE), [name])


@given(st.lists(st.tuples(st.text(), st.floats(allow_nan=False)), min_size=1))
def test_any_text_keeps_its_row_and_any_number_its_digits(rows):
    text = b"".join(tsv_lines(pd.DataFrame(rows))).decode()
    assert text.count("\n") == text.count("\t") == len(rows)
    again = pd.read_table(StringIO("a\tb\n" + text), converters={"b": exact})
    assert again.b.tolist() == [number for _, number in rows]


@given(st.lists(st.text('ab ,;"é'), min_size=1))
def test_commas_and_quotes_survive_in_a_csv(cells):
    text = b"".join(tsv_lines(pd.DataFrame({"text": cells, "number": 1.5}), ",")).decode()
    assert list(csv.reader(StringIO(text))) == [[cell, "1.5"] for cell in cells]


def test_a_terminal_gets_columns_and_no_control_characters():
    assert (
        readable(pd.DataFrame({"id": ["\x1b[2J", "b"], "p": [1 / 3, None]})) == "id            p\n\\x1b[2J  0.3333\nb\n"
    )


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left on device")])
@pytest.mark.parametrize("name", ["out.tsv", "out.parquet"])
def test_an_interrupted_write_keeps_the_old_file(tmp_path, failure, name):
    def parts():
        yield pd.DataFrame({"n": range(100_000)})
        raise failure

    (tmp_path / name).write_text("old")
    with pytest.raises(InputError if isinstance(failure, OSError) else KeyboardInterrupt):
        write_table(parts(), tmp_path / name)
    assert ((tmp_path / name).read_text(), os.listdir(tmp_path)) == ("old", [name])


def test_devices_are_written_and_not_replaced(capfd):
    write_table(TABLE[:1], "/dev/null")
    write_table(TABLE[:1], "/dev/stdout")
    assert capfd.readouterr().out == "name\tn\tp\na\t1\t0.3333333333333333\n"
    assert not os.path.isfile("/dev/null")


def test_hopeless_outputs_are_refused_early(tmp_path):
    (tmp_path / "in").touch()
    (tmp_path / "link").symlink_to(tmp_path / "in")
    cases = {"also an input": ["link"], "is a folder": ["."], "does not exist": ["no/out"], "two outputs": ["a", "a"]}
    for message, names in cases.items():
        with pytest.raises(InputError, match=message):
            check_outputs(*(tmp_path / name for name in names), inputs=[tmp_path / "in", None])


def slower_if_earlier(number):
    time.sleep(0.01 * (-number % 4))
    return pd.DataFrame({"number": [number]})


def test_results_keep_their_order_and_chunks_are_taken_as_needed():
    taken = []
    chunks = (taken.append(number) or number for number in range(12))
    for number, result in enumerate(Runner(workers=2, threads=True).map(slower_if_earlier, chunks)):
        assert result.number[0] == number and len(taken) <= number + 5


def test_processes_need_no_main_guard_and_one_chunk_starts_none(tmp_path):
    (tmp_path / "script.py").write_text(
        "import os, pandas\nfrom colocnb.workflows.run import Runner\n"
        "for chunks in 1, 3:\n"
        "    pids = Runner(workers=2).map(lambda chunk: pandas.DataFrame([os.getpid()]), range(chunks))\n"
        "    print(*(pid[0][0] == os.getpid() for pid in pids))\n"
    )
    assert subprocess.check_output([sys.executable, tmp_path / "script.py"], text=True) == "True\nFalse False False\n"


def test_a_damaged_chunk_is_not_trusted(tmp_path):
    with pytest.raises(InputError, match="damaged"), finished_chunks(tmp_path / "out", [], {}) as store:
        (store.folder / "0.arrow").write_bytes(b"ARROW1")
        list(Runner().map(slower_if_earlier, [0], store=store))
    assert os.listdir(tmp_path) == []


@pytest.mark.parametrize("name", ["out.tsv", "out.tsv.gz", "out.parquet"])
def test_settings_go_with_the_table(tmp_path, name):
    table, settings = TABLE.copy(), {"p12": 1e-5, "files": ["é.tsv"], "seed": np.int64(3)}
    table.attrs["settings"] = settings
    write_table(iter([table[:0], table]), tmp_path / name)
    if "parquet" in name:
        assert (pd.read_parquet(tmp_path / name).attrs, os.listdir(tmp_path)) == ({"settings": settings}, [name])
    else:
        assert json.loads((tmp_path / f"{name}.json").read_text()) == settings
        assert list(pd.read_table(tmp_path / name)) == list(TABLE)
    assert table.attrs["settings"] is settings


def test_settings_are_kept_with_their_table_when_a_write_fails(tmp_path):
    def parts():
        yield TABLE
        raise KeyboardInterrupt

    write_table(TABLE, tmp_path / "out", settings={"run": 1})
    with pytest.raises(KeyboardInterrupt):
        write_table(parts(), tmp_path / "out", settings={"run": 2})
    assert json.loads((tmp_path / "out.json").read_text()) == {"run": 1} and len(os.listdir(tmp_path)) == 2


@pytest.mark.parametrize(
    ("given", "others", "output"),
    [
        ("panel", "panel.bed panel.bim panel.fam", "panel.bed"),
        ("panel.pgen", "panel.pgen panel.pvar.zst panel.psam", "panel.pvar.zst"),
        ("a.vcf.gz", "a.vcf.gz a.vcf.gz.tbi", "a.vcf.gz.tbi"),
        ("m.unphased.vcor1.zst", "m.unphased.vcor1.zst m.unphased.vcor1.vars", "m.unphased.vcor1.vars"),
        ("m.npz", "m.npz m.gz", "m.gz"),
        ("a.tsv", "a.tsv a.tsv-meta.yaml", "a.tsv-meta.yaml"),
    ],
)
def test_no_file_behind_an_input_is_overwritten(tmp_path, given, others, output):
    for name in others.split():
        (tmp_path / name).touch()
    check_outputs(tmp_path / "panel.tsv", inputs=[tmp_path / given])
    with pytest.raises(InputError, match="also an input"), together([tmp_path / output], [tmp_path / given]):
        pass


def test_a_second_run_with_the_same_output_is_refused_and_takes_nothing(tmp_path):
    with finished_chunks(tmp_path / "out", [], {"run": 1}) as store:
        store.save(0, TABLE)

        def second():
            with finished_chunks(tmp_path / "out", [], {"run": 2}):
                pass

        with ThreadPoolExecutor(1) as pool, pytest.raises(InputError, match="another run is writing"):
            pool.submit(second).result()
        assert store.load(0).equals(TABLE)
    second()
    assert os.listdir(tmp_path) == []


def test_text_never_becomes_a_formula():
    cells = ["=1+1", "+SUM(A1)", "-2+3", "@A1", ' =A("x")', "-", "-1.5e-3", "+-?", "a=b"]
    lines = b"".join(tsv_lines(pd.DataFrame({"text": cells, "number": -1}))).decode().splitlines()
    expected = ["'=1+1", "'+SUM(A1)", "'-2+3", "'@A1", '"\' =A(""x"")"', *cells[5:]]
    assert lines == [f"{cell}\t-1" for cell in expected]
