import secrets
from argparse import ArgumentParser
from typing import Any

import waitress
from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import call_command
from django.core.management.base import BaseCommand
from django.core.wsgi import get_wsgi_application
from django.urls import reverse

from iwproject import background, demo, links
from iwproject.errors import Refusal

MAX_REQUEST_BYTES = 250 * 2**20


class Command(BaseCommand):
    help = "Start the site on 127.0.0.1, with its local worker."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=links.DEFAULT_PORT)

    def handle(self, *args: Any, port: int, **options: Any) -> None:
        call_command("migrate", verbosity=0)
        proxy = {"trusted_proxy": "127.0.0.1", "trusted_proxy_headers": "x-forwarded-proto x-forwarded-for"}
        try:
            server = waitress.create_server(
                get_wsgi_application(),
                host="127.0.0.1",
                port=port,
                threads=8,
                connection_limit=2000,
                asyncore_use_poll=True,
                max_request_body_size=MAX_REQUEST_BYTES,
                **(proxy if settings.PUBLIC_URL else {}),
            )
        except (OSError, OverflowError) as error:
            raise Refusal(f"Port {port} cannot be used ({error}); choose another with --port.") from error
        links.remember_port(port)
        background.supervise("run_jobs")
        if not settings.CELERY_BROKER_URL:
            background.supervise("run_shards")
        self.greet()
        server.run()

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
