from pyrheum.core.account import Answer


def test_a_printed_answer_marks_its_cautions_and_details():
    answer = Answer("There are 2 subgroups.", ["One is small."], ["Class 1.", "Class 2."])
    assert str(answer) == "There are 2 subgroups.\n! One is small.\n- Class 1.\n- Class 2."
