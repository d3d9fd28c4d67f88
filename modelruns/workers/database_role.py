"""The database role of a GPU host, which is often shared with strangers: stimuli and runs, and nothing else."""

import re
import secrets
from urllib.parse import quote

from django.apps import apps
from django.db import ProgrammingError, connection, transaction
from psycopg import errors, sql

from iwproject.errors import Refusal

MARK = "iwlab worker"
NAME = re.compile(r"(?!pg_|public$|none$)[a-z][a-z0-9_]{0,62}")


def _rights() -> dict[str, str]:
    rights = {"django_migrations": "SELECT"}
    for app, granted in (("stimuli", "SELECT"), ("modelruns", "SELECT, INSERT, UPDATE")):
        rights |= {model._meta.db_table: granted for model in apps.get_app_config(app).get_models()}
    return rights | {"modelruns_worker": "SELECT, INSERT, UPDATE, DELETE"}


def create_worker_role(name: str) -> str:
    """Returns the role's URL, with a new password."""
    if connection.vendor != "postgresql":
        raise Refusal("A GPU host needs the site to be on PostgreSQL; set DATABASE_URL.")
    if not NAME.fullmatch(name):
        raise Refusal("Name the role with lower-case letters, digits and underscores, such as gpu1.")
    password = secrets.token_urlsafe(24)
    try:
        _create(name, password)
    except ProgrammingError as error:
        if isinstance(error.__cause__, errors.InsufficientPrivilege):
            raise Refusal(
                "This database user may not make roles; use PostgreSQL's administrator in DATABASE_URL."
            ) from error
        raise
    server = connection.connection.info
    host = server.host if re.fullmatch(r"[\w.-]+", server.host) else "localhost"
    return f"postgres://{name}:{password}@{host}:{server.port}/{quote(server.dbname)}"


@transaction.atomic
def _create(name: str, password: str) -> None:
    role = sql.Identifier(name)
    with connection.cursor() as cursor:
        cursor.execute("SELECT shobj_description(oid, 'pg_authid') FROM pg_roles WHERE rolname = %s", [name])
        known = cursor.fetchone()
        if known is None:
            cursor.execute(sql.SQL("CREATE ROLE {0} LOGIN; COMMENT ON ROLE {0} IS {1}").format(role, MARK))
        elif known != (MARK,):
            raise Refusal("The role {name} exists for another purpose; choose another name.", name=name)
        # Hashed here, so that the server cannot log it.
        hashed = connection.connection.pgconn.encrypt_password(password.encode(), name.encode()).decode()
        cursor.execute(sql.SQL("ALTER ROLE {} PASSWORD {}").format(role, hashed))
        database = sql.Identifier(connection.connection.info.dbname)
        cursor.execute(sql.SQL("GRANT CONNECT ON DATABASE {} TO {}").format(database, role))
        for table, rights in _rights().items():
            cursor.execute(sql.SQL("GRANT {} ON {} TO {}").format(sql.SQL(rights), sql.Identifier(table), role))
