"""The database and the data folder: backups, migrations, locks and large writes."""
