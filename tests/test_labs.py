"""A lab's exercises work with answers written in ordinary ways, whatever names the student has reused."""

import ast
import inspect
import json
import re

import matplotlib.pyplot as plt
import pytest

from colocnb.course.exercises import find_exercise
from colocnb.course.lessons import SOLUTION, WORK, lessons, notebook_folder
from colocnb.course.marking import Choice

# Other ways to write each answer than the lab's own: with loops, with other libraries, and by changing the arguments.
WITH_LOOPS = """
def trait_log_bfs(beta, se, sd_y):
    result = []
    for i in range(len(beta)):
        r = 1 / (1 + (se[i] / (0.15 * sd_y)) ** 2)
        result.append(0.5 * np.log(1 - r) + 0.5 * r * (beta[i] / se[i]) ** 2)
    return np.array(result)

def h4_by_hand(study1, study2):
    first, second = trait_log_bfs(*study1), trait_log_bfs(*study2)
    grid = first[:, None] + second
    np.fill_diagonal(grid, -np.inf)
    sums = [0, logsumexp(first), logsumexp(second), logsumexp(grid), logsumexp(first + second)]
    result = [total + np.log(prior) for total, prior in zip(sums, [1, 1e-4, 1e-4, 1e-8, 1e-5])]
    return float(np.exp(result[4] - logsumexp(result)))

def best_pair(h4):
    return max(([i, j] for i in range(len(h4)) for j in range(len(h4[0]))), key=lambda at: h4[at[0]][at[1]])

def count_one_to_one(h4):
    rows, columns = set(), set()
    for i, j in sorted(np.ndindex(h4.shape), key=lambda at: -h4[at]):
        if h4[i, j] >= 0.8 and i not in rows and j not in columns:
            rows.add(i)
            columns.add(j)
    return len(rows)

def worst_z_gap(beta, se, p):
    return max(abs(abs(b / s) + norm.ppf(q / 2)) for b, s, q in zip(beta, se, p))

def mended_z(beta, se, p):
    if worst_z_gap(beta, se, p) < 0.01:
        return list(beta / se)
    return list(beta / se**0.5 if worst_z_gap(beta, se**0.5, p) < 0.01 else np.log(beta) / se)

def probability_in_peak(positions, probabilities, start, end):
    return sum(p for at, p in zip(positions, probabilities) if start <= at <= end)

def chance_of_overlap(share, signals):
    return sum((1 - share) ** k * share for k in range(signals))
"""
IN_PLACE = """
from scipy import special, stats

def trait_log_bfs(beta, se, sd_y):
    null = stats.norm.logpdf(beta, scale=se)
    se **= 2
    se += (0.15 * sd_y) ** 2
    return stats.norm.logpdf(beta, scale=np.sqrt(se)) - null

def h4_by_hand(study1, study2):
    both = trait_log_bfs(*study1)
    second = trait_log_bfs(*study2)
    a1, a2 = logsumexp(both), logsumexp(second)
    both += second
    c = logsumexp(both)
    logs = np.array([0, a1, a2, logsumexp([a1 + a2, c], b=[1, -1]), c])
    return special.softmax(logs + np.log([1, 1e-4, 1e-4, 1e-8, 1e-5]))[4]

best_pair = lambda h4: np.unravel_index(np.argmax(h4), h4.shape)

def count_one_to_one(h4):
    count = 0
    while h4.max() >= 0.8:
        row, column = best_pair(h4)
        h4[row] = 0
        h4[:, column] = 0
        count += 1
    return count

worst_z_gap = lambda beta, se, p: np.abs(np.abs(beta / se) - np.sqrt(stats.chi2.isf(p, 1))).max()

def mended_z(beta, se, p):
    if min(beta) > 0 and worst_z_gap(np.log(beta), se, p) < 0.01:
        np.log(beta, out=beta)
    elif worst_z_gap(beta, se, p) > 0.01:
        se **= 0.5
    beta /= se
    return beta

def probability_in_peak(positions, probabilities, start, end):
    probabilities[(positions < start) | (positions > end)] = 0
    return np.sum(probabilities)

chance_of_overlap = lambda share, signals: stats.binom.sf(0, signals, share)
"""


def code_cells(lesson):
    """Return the code before the heading of the exercises, and that after it."""
    parts = [[]]
    for cell in json.loads((notebook_folder() / lesson.path).read_bytes())["cells"]:
        source = "".join(cell["source"])
        if cell["cell_type"] == "code":
            parts[-1].append(source)
        elif re.search(r"^## Exercises", source, re.MULTILINE):
            parts.append([])
    return parts


def answer(name, style, names):
    """Put an answer among the student's names. A reading is typed as a plain number, or as spaced capitals."""
    exercise = find_exercise(name)
    if isinstance(exercise, Choice):
        names[name] = lambda: list(exercise.right) if style is WITH_LOOPS else ", ".join(exercise.right.upper())
    elif exercise.cases == [()]:
        names[name] = lambda: (float if style is WITH_LOOPS else int)(exercise.oracle())
    else:
        exec(style, names)


@pytest.mark.parametrize("style", [None, WITH_LOOPS, IN_PLACE], ids=["as the lab does", "with loops", "in place"])
@pytest.mark.parametrize("lab", lessons(["labs/*.ipynb"]), ids=lambda lab: lab.path)
def test_right_answers_pass_though_every_variable_was_reused(lab, style, request, capsys):
    if lab.needs_data:
        request.getfixturevalue("shared")
    body, exercises = code_cells(lab)
    imports = [node for cell in body for node in ast.parse(cell).body if isinstance(node, ast.Import | ast.ImportFrom)]
    names = {}
    exec("\n".join(map(ast.unparse, imports)), names)
    for cell in exercises:
        found = SOLUTION.search(cell)
        if found and style:
            answer(found["name"], style, names)
        elif not WORK.search(cell):
            exec(cell, names)
        variables = [name for name, value in names.items() if not (callable(value) or inspect.ismodule(value))]
        names.update({name: "reused" for name in variables if not name.startswith("__")})
    plt.close("all")
    assert capsys.readouterr().out.count(" is right") == len(lab.exercises)


@pytest.mark.parametrize("lesson", lessons(), ids=lambda lesson: lesson.path)
def test_an_assert_in_a_lab_or_among_exercises_says_what_is_wrong(lesson):
    body, exercises = code_cells(lesson)
    given = [cell for cell in exercises if "### BEGIN SOLUTION" not in cell]
    cells = body + given if lesson.path.startswith("labs/") else given
    asserts = [node for cell in cells for node in ast.walk(ast.parse(cell)) if isinstance(node, ast.Assert)]
    assert [ast.unparse(node) for node in asserts if node.msg is None] == []
