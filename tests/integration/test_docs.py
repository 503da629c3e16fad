from tests.support.function_list import PAGE, current_page


def test_the_list_of_functions_is_current() -> None:
    assert PAGE.read_text() == current_page(), "run tools/list-functions"
