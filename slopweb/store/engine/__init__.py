"""The database itself: connecting, transactions, migrations, backups and the vault."""
