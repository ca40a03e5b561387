from eventlab_introductions import introductions

from eventlab.testing import check_generator


def test_it_keeps_the_contract():
    check_generator(introductions)
