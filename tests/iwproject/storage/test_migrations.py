from tests.dashboard import command


def test_the_migrations_describe_the_tables_as_they_are(db):
    assert command("makemigrations", "--check", "--dry-run") == "No changes detected\n"
