"""Plain HTTP: which host a request is for, who may pass, previews and published apps."""
