"""What participants must experience when the database fails, whichever way it does."""

from contextlib import ExitStack, closing

from tests import crowd
from tests.servers import eventually


def ride_out(lab, entry, connect, outage):
    """One person is about to finish, one is in the middle and one arrives while the `outage` block lasts."""
    people = last, middle, _newcomer = [crowd.Person(connect(), seed) for seed in range(3)]
    middle.join(entry).answer()
    last.join(entry)
    ((steps,),) = lab.rows(f"SELECT steps FROM humanstudy_participant WHERE token = '{last.token}'")
    while last.step < steps:
        last.answer()
    told = crowd.told(people)

    with ExitStack() as failing:
        failing.enter_context(outage())
        with crowd.Crowd(people, entry) as everybody:
            eventually(lambda: everybody.answered() and all(person.troubles[503] for person in people))
            assert crowd.told(people) == told
            with closing(connect()) as reload:
                reload.request("GET", last.path)
                assert 'data-testid="code"' not in reload.getresponse().read().decode()
            failing.close()

    answers, codes = crowd.told(people)
    assert (len(answers), len(codes)) == (3 * steps, 3)
    assert crowd.stored(lab, people) == (answers, codes)
    assert {trouble for person in people for trouble in person.troubles} == {503}
