"""The Celery application that tells GPU hosts when there is work."""

import os
import sys

from celery import Celery
from django.conf import settings

QUEUE = "iwlab"
TAKE_TURN = "iwlab.take_turn"

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "iwproject.settings")
_path = sys.path.copy()
app = Celery("iwlab", broker=settings.CELERY_BROKER_URL)
# Celery puts the current folder first, where a researcher's own `analysis.py` would hide our package.
sys.path[:] = _path
app.conf.update(
    task_default_queue=QUEUE,
    task_ignore_result=True,
    # A busy worker leaves the next message to an idle one.
    worker_disable_prefetch=True,
    # No limit on unacknowledged messages. One that could not be acknowledged while Redis was down would use it up.
    worker_prefetch_multiplier=0,
    # Sending is not retried, because the next round of upkeep sends another message anyway.
    task_publish_retry=False,
    broker_transport_options={"socket_timeout": 5, "socket_connect_timeout": 5, "socket_keepalive": True},
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    worker_cancel_long_running_tasks_on_connection_loss=False,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_redirect_stdouts=False,
)
