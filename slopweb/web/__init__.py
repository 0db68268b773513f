"""Plain HTTP: which host a request is for, who may pass, and the previews."""
