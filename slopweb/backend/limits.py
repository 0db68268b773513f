"""What one app's database may use."""

BYTES = 500_000_000
UPLOAD_BYTES = 20_000_000
"""The limit on a stored file, on any other request, and on a CSV file."""
DUMP_BYTES = 100_000_000
ROWS = 1000
"""The most rows that one request gets."""

VISITOR_SECONDS = 8
OWNER_SECONDS = 120
"""How long one statement may take: a visitor's, and one of a migration or of the SQL box."""
GRACE_SECONDS = 4
"""SQL can lift its own time limit. This much later, its connection is ended from outside."""

SCRIPTS = 8
SCRIPTS_OF_APP = 2
"""How many scripts of the SQL box, the model and trials run at once in one process. More wait."""

CONNECTIONS = 60
REQUESTS = 500
SOCKETS = 500
"""The limits on an app's waiting requests and on its realtime connections, in each process."""
MESSAGE_BYTES = 256_000

ATTEMPTS_OF_EMAIL = 10
ATTEMPTS_OF_SOURCE = 60
ATTEMPT_MINUTES = 5

SNAPSHOTS = 12

CALL_SECONDS = 150
"""How long a function may take for its whole reply."""
SPIN_SECONDS = 5
"""How much CPU time it may use without a pause."""
FUNCTION_BYTES = 400_000_000
CALLS = 50
FETCHES = 100
"""The limits on one function's calls at once, and on its own requests at once."""
FUNCTIONS_OF_APP = 10
FUNCTIONS = 40
"""How many may run at once in one process: of one database, and in all."""
FUNCTIONS_KEPT_FREE = 10
"""The last places in all go only to projects that have no function at work."""
IDLE_SECONDS = 30
LOG_LINES = 2000

MAILS_A_DAY = 500
RECIPIENTS = 50


def for_sidecar() -> dict[str, int]:
    return {
        "bytes": BYTES,
        "uploadBytes": UPLOAD_BYTES,
        "rows": ROWS,
        "statementSeconds": VISITOR_SECONDS,
        "requests": REQUESTS,
        "sockets": SOCKETS,
        "attemptsOfEmail": ATTEMPTS_OF_EMAIL,
        "attemptsOfSource": ATTEMPTS_OF_SOURCE,
        "attemptMinutes": ATTEMPT_MINUTES,
    }
