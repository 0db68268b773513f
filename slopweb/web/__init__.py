"""Plain HTTP: routing by host, access checks, previews and published apps."""
