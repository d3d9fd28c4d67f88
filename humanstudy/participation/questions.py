"""Screening and background questions, as a researcher writes them: a question, then a `- choice` on each line."""

from dataclasses import dataclass, field

from iwproject.errors import Refusal

SCREEN_OUT = "[screen out]"
MAX_QUESTIONS = 30


@dataclass
class Question:
    """Without choices it takes free text. It may be skipped unless one of its choices screens people out."""

    text: str
    choices: list[str] = field(default_factory=list)
    screens_out: list[str] = field(default_factory=list)


def parse(source: str) -> list[Question]:
    questions: list[Question] = []
    for line in filter(None, map(str.strip, source.splitlines())):
        is_choice, screens = line.startswith(("-", "*")), line.casefold().endswith(SCREEN_OUT)
        if not (questions if is_choice else not screens):
            raise Refusal("Put “{line}” under a question, as a choice that starts with a hyphen.", line=line)
        if not is_choice:
            if any(question.text == line for question in questions):
                raise Refusal("The question “{line}” is there twice.", line=line)
            questions.append(Question(line))
        elif choice := line[1 : -len(SCREEN_OUT) if screens else None].strip():
            questions[-1].choices.append(choice)
            if screens:
                questions[-1].screens_out.append(choice)
    if len(questions) > MAX_QUESTIONS:
        raise Refusal("Ask at most {most} questions.", most=MAX_QUESTIONS)
    for question in questions:
        if question.screens_out and question.screens_out == question.choices:
            raise Refusal("Every choice of “{line}” screens people out; add one that does not.", line=question.text)
    return questions
