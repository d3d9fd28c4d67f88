import secrets
import signal
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import call_command
from django.core.management.base import BaseCommand
from django.urls import reverse

from iwproject import background, links, locks, server
from workbench import demo


class Command(BaseCommand):
    help = "Start the site on 127.0.0.1, with its local worker."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=links.DEFAULT_PORT)

    def handle(self, *args: Any, port: int, **options: Any) -> None:
        call_command("migrate", verbosity=0)
        site = server.listen(port)
        links.remember_port(site.effective_port)
        # The requests in hand are answered, then `run` returns.
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, signal.default_int_handler)
        children = ["run_jobs"] if settings.CELERY_BROKER_URL else ["run_jobs", "run_shards"]
        with locks.lock(f"serve-{site.effective_port}"), background.supervised(*children):
            self.greet()
            site.run()

    def greet(self) -> None:
        self.stdout.write(f"\niwlab keeps its data in {settings.DATA_DIR}. Stop it with Ctrl+C.\n\n")
        self.stdout.write(f"Dashboard: {links.absolute(reverse('admin:index'))}")
        if not User.objects.filter(is_superuser=True).exists():
            password = secrets.token_urlsafe(12)
            User.objects.create_superuser("admin", password=password)
            self.stdout.write(f"  Username: admin\n  Password: {password}")
            self.stdout.write("  It is shown only this once; `iwlab changepassword admin` sets a new one.")
        self.stdout.write("\n".join(demo.participant_links()))
        self.stdout.flush()
