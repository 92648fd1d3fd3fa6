"""What the decks borrow from their lessons. tests/test_site.py opens them in a browser."""

import pytest
from site_slides import deck_markdown, source_of

from colocnb.course.lessons import lessons

(BAYES_FACTOR,) = lessons(["coloc/*_bayes_factor.ipynb"])


@pytest.mark.parametrize("lesson", lessons(), ids=lambda lesson: lesson.path)
def test_a_lesson_has_a_deck_and_all_that_the_deck_borrows(lesson):
    assert "\n{{" not in deck_markdown(lesson, source_of(lesson).read_text(encoding="utf-8"))


def test_every_deck_has_a_lesson():
    assert set(source_of(BAYES_FACTOR).parents[1].glob("*/*.md")) <= set(map(source_of, lessons()))


def test_a_slide_shows_what_its_author_chose():
    deck = deck_markdown(BAYES_FACTOR, "## One\n\n{{question bayes_factor_claims}}\n\n{{output times as well}}")
    assert "Which statements are true?" in deck and "**True:** (b), (d)" in deck and "424 times" in deck
    assert "\\tag" not in deck and "Lindley" not in deck


@pytest.mark.parametrize(
    ("slides", "complaint"),
    [
        ("{{equation 99}}", "matches 0"),
        ("{{picture z}}", "matches 0"),
        ("{{figure Bayes factor}}", "matches 2"),
        ("{{equation 3}}\n\n{{equation 1}}", "out of the order"),
    ],
)
def test_a_deck_that_has_drifted_from_its_lesson_is_refused(slides, complaint):
    with pytest.raises(ValueError, match=complaint):
        deck_markdown(BAYES_FACTOR, slides)
