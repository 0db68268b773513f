"""A real SMTP server, on loopback."""

from contextlib import contextmanager
from email import message_from_bytes, policy

from aiosmtpd.controller import Controller

from tests.support.services import free_port


class Inbox:
    def __init__(self):
        self.port = free_port()
        self.url = f"smtp://127.0.0.1:{self.port}"
        self.mails = []

    async def handle_DATA(self, _server, _session, envelope):  # noqa: N802
        mail = message_from_bytes(envelope.content, policy=policy.default)
        mail.recipients = envelope.rcpt_tos
        self.mails.append(mail)
        return "250 OK"

    def about(self, subject):
        return [mail for mail in self.mails if subject in mail["subject"]]


@contextmanager
def smtp_server(**options):
    inbox = Inbox()
    controller = Controller(inbox, "127.0.0.1", inbox.port, server_hostname="mail.test", **options)
    controller.start()
    try:
        yield inbox
    finally:
        controller.stop()
