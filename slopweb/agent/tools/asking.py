"""The tool that asks the user questions."""

from typing import Annotated

from pydantic import BaseModel, Field, StringConstraints, model_validator

from slopweb.agent.outcomes import Wait
from slopweb.agent.tool import Effect, Tool, ToolContext
from slopweb.trajectory.events import Display, Question

Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1200)]


class Asked(BaseModel):
    question: Words
    options: list[Words] | None = Field(None, max_length=8)
    multiple: bool = False

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, given: object) -> object:
        return {"question": given} if isinstance(given, str) else given

    def as_question(self) -> Question:
        options = tuple(dict.fromkeys(self.options or ()))
        return Question(question=self.question, options=options, multiple=self.multiple)


class AskUser(Tool):
    """Ask the user, and wait. Give short options, the best first. They can also write or skip."""

    name = "ask_user"
    effect = Effect.READS
    may_run_again = True
    display = Display(
        doing="Writing a question",
        done="Asked you",
        failed="Got no answer",
        icon="message_circle_question_mark",
        guests_see="everything",
    )

    questions: list[Asked] = Field(min_length=1, max_length=4)

    async def perform(self, context: ToolContext) -> Wait:
        questions = tuple(asked.as_question() for asked in self.questions)
        return Wait("\n".join(one.question for one in questions), questions=questions)
