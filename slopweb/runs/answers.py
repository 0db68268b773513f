"""Takes the user's answer to a waiting turn, and words it for the model and for the chat."""

from collections.abc import Sequence
from dataclasses import dataclass

from slopweb.backend.app_secrets import AppSecrets
from slopweb.errors import SlopwebError
from slopweb.models.registry import Models
from slopweb.runs.prompts import Prompts
from slopweb.store.chat import waits
from slopweb.store.chat.waits import Answer, OpenWait
from slopweb.store.engine.database import Database
from slopweb.store.people import access
from slopweb.store.people.access import Reader, Role
from slopweb.trajectory.wording import count

LONGEST_ANSWER = 10_000

_CHOOSE = "Choose what suits the request best, and say in your reply what you chose."
_REFUSED = "Error: The user did not allow this call. Go on without it, and do not try it again."


@dataclass(frozen=True)
class Answers:
    db: Database
    models: Models
    prompts: Prompts

    async def open_wait(self, reader: Reader, project_id: str, seq: int | None = None) -> OpenWait:
        """Returns what the project's turn waits for. With a `seq`, it must be that wait."""
        await self.db.read(access.require, reader, project_id, Role.EDITOR)
        wait = await self.db.read(waits.of, project_id)
        if wait is None or seq not in (None, wait.seq):
            raise SlopwebError("No turn of this project is waiting." if seq is None else waits.OVER)
        return wait

    async def reply(
        self, account_id: str, project_id: str, wait: OpenWait, answers: Sequence[str]
    ) -> None:
        """Answers the questions, in their order. An empty or missing answer skips its question."""
        questions = [one.question for one in wait.event.questions]
        if not questions:
            raise SlopwebError(f"The turn has asked no question. It waits for: {wait.event.reason}")
        if len(answers) > len(questions):
            raise SlopwebError(f"The turn has asked only {count(len(questions), 'question')}.")
        if any(len(answer) > LONGEST_ANSWER for answer in answers):
            raise SlopwebError(f"An answer can have at most {LONGEST_ANSWER:,} characters.")
        pairs = zip(questions, map(str.strip, answers), strict=False)
        said = "\n\n".join(f"{question}\n→ {answer}" for question, answer in pairs if answer)
        result = f"The user answered:\n\n{said}" if said else "The user gave no answer."
        if sum(bool(answer.strip()) for answer in answers) < len(questions):
            result += f"\n\nThe rest is left to you. {_CHOOSE}" if said else f" {_CHOOSE}"
        await self.tell(account_id, project_id, wait, result, said=said)

    async def decide(self, account_id: str, project_id: str, wait: OpenWait, allows: bool) -> None:
        """Says yes or no. A no is a call's result, and stops a turn that waits between steps."""
        if (approval := wait.event.approval) is None:
            raise SlopwebError(f"The turn needs no yes or no. It waits for: {wait.event.reason}")
        if allows:
            await self.prompts.resume(account_id, project_id, wait, Answer(approved=approval.topic))
        elif wait.event.call_id:
            await self.tell(account_id, project_id, wait, _REFUSED, ok=False)
        else:
            await self.prompts.stop(account_id, project_id)

    async def tell(
        self,
        account_id: str,
        project_id: str,
        wait: OpenWait,
        result: str,
        *,
        said: str = "",
        ok: bool = True,
    ) -> None:
        """Gives the waiting call its result, less any of the app's secrets that were pasted in."""
        mask = await AppSecrets(self.db).mask(project_id)
        redact = (await self.models.current_redactor()).text
        answer = Answer(mask(result), redact(mask(result)), ok, redact(mask(said)))
        await self.prompts.resume(account_id, project_id, wait, answer)
