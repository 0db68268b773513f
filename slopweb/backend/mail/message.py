"""A mail as an app asks for it, in the form that Resend takes, and as it goes out."""

import re
from email.header import Header
from email.message import Message
from email.mime.application import MIMEApplication
from email.mime.multipart import MIMEMultipart
from email.mime.text import MIMEText
from email.utils import formataddr, formatdate, make_msgid
from typing import Annotated, Any

from pydantic import AfterValidator, Base64Bytes, BaseModel, BeforeValidator, Field, model_validator

from slopweb.backend import limits
from slopweb.preview.bundle import media_type

_MAILBOX = re.compile(
    r"(?:(?P<name>[^<>]{0,200})<)?(?P<address>[\w.!#$&'*+/=^`{|}~-]{1,64}@[\w.-]{1,250})(?(name)>)"
)


def mailbox(text: str) -> tuple[str, str]:
    """Splits "Name <address>", or a bare address, into the two."""
    found = _MAILBOX.fullmatch(text.strip())
    if found is None or not found["address"].isascii():
        raise ValueError(f"{text[:80]!r} is not an e-mail address")
    return _one_line(found["name"] or "").strip('"'), found["address"]


def _one_line(text: str) -> str:
    return " ".join(re.sub(r"[\x00-\x1f\x7f]", " ", text).split())


def _listed(given: Any) -> Any:
    """A list is measured before its items are checked, each of which could make an error."""
    if isinstance(given, list) and len(given) > limits.RECIPIENTS:
        raise ValueError(f"a list can have {limits.RECIPIENTS} items")
    return [given] if isinstance(given, str) else given or []


Address = Annotated[str, AfterValidator(lambda text: mailbox(text)[1])]
Addresses = Annotated[list[Address], BeforeValidator(_listed)]


class Attachment(BaseModel, hide_input_in_errors=True):
    filename: Annotated[str, AfterValidator(_one_line), Field(max_length=200)]
    content: Base64Bytes


class Mail(BaseModel, hide_input_in_errors=True):
    to: Addresses
    cc: Addresses = []
    bcc: Addresses = []
    reply_to: Addresses = []
    subject: Annotated[str, AfterValidator(_one_line), Field(max_length=1000)]
    text: str | None = None
    html: str | None = None
    sender: str = Field("", alias="from", max_length=500)
    """Only its name is used. The address is always the server's."""
    attachments: Annotated[list[Attachment], BeforeValidator(_listed)] = []

    @model_validator(mode="after")
    def _complete(self) -> "Mail":
        if not (self.to and len(self.recipients + self.reply_to) <= limits.RECIPIENTS):
            raise ValueError(f"a mail needs 1 to {limits.RECIPIENTS} recipients")
        if not (self.text or self.html):
            raise ValueError("a mail needs `text` or `html`")
        return self

    @property
    def recipients(self) -> list[str]:
        return [*self.to, *self.cc, *self.bcc]

    def message(self, servers_sender: str) -> Message:
        """It uses the older MIME classes. The newer would decode a line break in a subject."""
        texts = {"plain": self.text, "html": self.html}
        parts: list[Message] = [
            MIMEText(text, kind, "utf-8") for kind, text in texts.items() if text
        ]
        message = parts[0] if len(parts) == 1 else MIMEMultipart("alternative", _subparts=parts)
        if self.attachments:
            message = MIMEMultipart(_subparts=[message, *map(_attached, self.attachments)])
        name, address = mailbox(servers_sender)
        name = _one_line(self.sender.rpartition("<")[0]).strip('"') or name
        is_plain = self.subject.isascii() and "=?" not in self.subject
        headers = {
            "From": formataddr((name.replace("=?", "= ?"), address)),
            "To": ",\n ".join(self.to),
            "Cc": ",\n ".join(self.cc),
            "Reply-To": ",\n ".join(self.reply_to),
            "Subject": Header(self.subject, "ascii" if is_plain else "utf-8").encode(),
            "Date": formatdate(),
            "Message-ID": make_msgid(domain=address.rpartition("@")[2]),
        }
        for field, value in headers.items():
            if value:
                message[field] = value
        return message


def _attached(attachment: Attachment) -> Message:
    part = MIMEApplication(attachment.content)
    part.set_type(media_type(attachment.filename))
    part.add_header(
        "Content-Disposition", "attachment", filename=("utf-8", "", attachment.filename)
    )
    return part
