from humanstudy.models import Study
from iwproject.models import Job
from stimuli.models import Article, Item
from tests.humanstudy.people import finisher
from workbench import demo


def test_the_demo_is_added_once_and_every_passage_gives_an_item(db, client):
    demo.add()
    demo.add()
    assert {study.name: study.state for study in Study.objects.all()} == {
        "Demo: Chinese": "open",
        "Demo: English": "open",
        "Demo: English, simulated": "draft",
    }
    assert (Item.objects.count(), Article.objects.filter(credit__startswith="Model-written").count()) == (150, 90)
    assert Job.objects.get().arguments["model"] == "openai-community/gpt2"
    assert len(demo.participant_links()) == 2

    chinese = Study.named("Demo: Chinese")
    assert "语言模型撰写" in client.get(chinese.entry_path).text
    assert finisher(chinese).answered == 10


def test_a_simulation_that_failed_is_tried_again_at_the_next_start(db):
    demo.add()
    Job.objects.update(state=Job.State.FAILED)
    demo.add()
    assert Job.objects.filter(state=Job.State.WAITING).count() == 1
