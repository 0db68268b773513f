"""Puts each of an app's mails in its outbox, and sends those of a published app."""

import asyncio
from contextlib import suppress

from pydantic import ValidationError

from slopweb.backend import limits
from slopweb.backend.calls import Answer
from slopweb.backend.mail.message import Mail
from slopweb.backend.mail.smtp import Accounts
from slopweb.backend.names import AppDatabase
from slopweb.backend.server import Server, rows, value
from slopweb.errors import SlopwebError
from slopweb.store.apps import allowances
from slopweb.store.engine.database import Database

_ADD = "SELECT slopweb.add_mail(%s, %s, %s, %s, 'sending')"
_TAKE_NEW = """UPDATE slopweb.outbox SET status = 'sending' WHERE status = 'new'
    RETURNING id, recipient, subject, body, html"""
_LONGEST_KEPT = 100_000


class Mailer:
    def __init__(self, db: Database, server: Server, accounts: Accounts) -> None:
        self._db = db
        self.accounts = accounts
        self._server = server
        self._sending: set[asyncio.Task[None]] = set()

    async def respond(self, database: AppDatabase, body: bytes) -> Answer:
        """Answers a function's POST, once the mail has been sent or kept."""
        try:
            mail = await asyncio.to_thread(Mail.model_validate_json, body)
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, one['loc']))}: {one['msg']}" for one in error.errors())
            return Answer.refusal(422, f"The mail was not sent. {'; '.join(faults)}.")
        texts = ", ".join(mail.recipients), mail.subject, mail.text or "", mail.html or ""
        async with self._server.connect(database) as connection:
            kept = (text[:_LONGEST_KEPT].replace("\0", "") for text in texts)
            number = await value(connection, _ADD, *kept)
        failure = await self._deliver(database, number, mail)
        return Answer.refusal(502, failure) if failure else Answer.json({"id": str(number)})

    def send_new_soon(self, database: AppDatabase) -> None:
        """Sends the mails of sign-in, which the sidecar has put in the outbox."""
        self._sending.add(task := asyncio.create_task(self._send_new(database)))
        task.add_done_callback(self._sending.discard)

    async def close(self) -> None:
        await asyncio.gather(*self._sending)

    async def _send_new(self, database: AppDatabase) -> None:
        with suppress(SlopwebError):
            async with self._server.connect(database) as connection:
                new = await rows(connection, _TAKE_NEW)
            for number, to, subject, text, html in new:
                try:
                    mail = Mail(to=to, subject=subject, text=text, html=html)
                except ValidationError:
                    await self._mark(database, number, "failed", "That is not an e-mail address.")
                else:
                    await self._deliver(database, number, mail, of_sign_in=True)

    async def _deliver(
        self, database: AppDatabase, number: int, mail: Mail, *, of_sign_in: bool = False
    ) -> str:
        """Returns why the mail could not be sent, if that was tried."""
        status, failure = "kept", ""
        try:
            is_real = database.side == "published" and not database.copy
            if is_real and (account := await self.accounts.current()):
                counted = database.project_id, len(mail.recipients)
                today = await self._db.write_to(
                    database.project_id, allowances.count_mails, *counted, of_sign_in=of_sign_in
                )
                if today > limits.MAILS_A_DAY:
                    raise SlopwebError(f"An app can send {limits.MAILS_A_DAY} mails a day.")
                await account.send(mail)
                status = "sent"
        except SlopwebError as error:
            status, failure = "failed", str(error)
        await self._mark(database, number, status, failure)
        return failure

    async def _mark(self, database: AppDatabase, number: int, status: str, failure: str) -> None:
        async with self._server.connect(database) as connection:
            update = "UPDATE slopweb.outbox SET status = %s, failure = %s WHERE id = %s"
            await connection.execute(update, [status, failure, number])
