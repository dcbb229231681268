"""Seeded damage to formulas, loss files and Python functions: each is read or refused, and what is read reads back.

SYMLOSS_FUZZ=50 makes the run fifty times as long.
"""

import ast
import os
import random
import re
from pathlib import Path

from papers import CASES

from symloss.read import catalogue
from symloss.read.loss_file import definition_from, read_source, table_of
from symloss.syntax.errors import InputError

LENGTH = int(os.environ.get("SYMLOSS_FUZZ", "1"))


def words(text):
    return text.split(" ")


FORMULA = words("p v y i j n e _ ^ + - * / ( ) [ ] { } | , = < 1 2 0 . ' & if else for in sum max log ² ᵢ √ p_y _+ 1e9")
FORMULA += words(r"\| \\ \sum \frac \sqrt \left \right \hat \mathbb{1} \begin{cases} \end{cases} \in \ne \langle oo")
TOML = words("""= " ' [ ] { } , . # \n true 0 -1 1e400 nan inf 1979-05-27 [] {} [[1]] {a=1} "" "?" "n" \\ \0 é""")
KEYS = words("name classes loss weight margin link inverse_link domain scores parameters claims functions assume set")
PYTHON = words("p v y 0 1 -1 None [ ] ( ) : , . * ** - == if else for in not lambda range len sum np.log ... '' = +=")


def damaged(chooser, text, pieces):
    parts = re.findall(r'\\[A-Za-z]+|"[^"\n]*"|\w+|\s+|.', text)
    for _ in range(chooser.choice((1, 1, 2, 3))):
        at = chooser.randrange(len(parts) + 1)
        new = chooser.choice(([], [chooser.choice(pieces)], [chooser.choice(pieces)], [chooser.choice(parts or ["1"])]))
        parts[at : at + chooser.choice((0, 1, 1, 3))] = new
    return "".join(parts)


def is_read(read, shown):
    try:
        definition = read()
    except InputError as error:
        assert str(error).strip(), shown
        return False
    except Exception as error:
        raise AssertionError(shown) from error
    assert table_of(definition_from(table_of(definition))).keys() == table_of(definition).keys(), shown
    return True


def test_damaged_formulas():
    chooser, count = random.Random(5), 0
    seeds = [(key, text, names) for key, cases in CASES.items() for text, names, _ in cases]
    for _ in range(500 * LENGTH):
        key, text, names = chooser.choice(seeds)
        table = {key: damaged(chooser, text, FORMULA), "parameters": dict.fromkeys(names.split(), "positive")}
        count += is_read(lambda table=table: definition_from(table), table)
    assert count > 20


def test_damaged_files(tmp_path):
    chooser, count, path = random.Random(6), 0, tmp_path / "loss.toml"
    for _ in range(300 * LENGTH):
        text = catalogue.text(chooser.choice(catalogue.names()))
        if chooser.random() < 0.5:
            text = damaged(chooser, text, TOML + KEYS)
        else:
            key = ".".join(
                [chooser.choice(KEYS), chooser.choice(("proper", "link", "a", "y"))][: chooser.randint(1, 2)]
            )
            text = f"{key} = {chooser.choice(TOML)}\n{text}"
        path.write_bytes(text.encode(chooser.choice(("utf-8", "utf-8-sig", "utf-16"))))
        count += is_read(lambda: read_source(str(path)), text)
    assert count > 10


def test_damaged_functions(tmp_path):
    chooser, count, path = random.Random(7), 0, tmp_path / "loss.py"
    module = ast.parse(Path(__file__).with_name("python_losses.py").read_text(encoding="utf-8")).body
    head = "".join(ast.unparse(x) + "\n" for x in module if not isinstance(x, ast.FunctionDef))
    functions = [(x.name, ast.unparse(x)) for x in module if isinstance(x, ast.FunctionDef)]
    for _ in range(400 * LENGTH):
        name, source = chooser.choice(functions)
        path.write_text(text := head + damaged(chooser, source, PYTHON), encoding="utf-8")
        count += is_read(lambda name=name: read_source(f"{path}:{name}"), text)
    assert count > 5
