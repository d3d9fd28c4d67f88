"""What participants fill in besides their answers."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from humanstudy.models import Payee
from humanstudy.participation.questions import Question


class QuestionsForm(forms.Form):
    def __init__(self, questions: list[Question], data: Any) -> None:
        super().__init__(data)
        for number, question in enumerate(questions, 1):
            field: forms.Field = forms.CharField(max_length=200)
            if question.choices:
                choices = [(choice, choice) for choice in question.choices]
                field = forms.ChoiceField(choices=choices, widget=forms.RadioSelect)
            field.label, field.required = question.text, bool(question.screens_out)
            self.fields[f"q{number}"] = field

    def background(self) -> dict[str, str]:
        return {str(self.fields[name].label): value for name, value in self.cleaned_data.items() if value}


class PayeeForm(forms.Form):
    method = forms.ChoiceField(label=_("How shall we pay you?"), choices=Payee.Method, widget=forms.RadioSelect)
    name = forms.CharField(label=_("Name on the account"), max_length=100)
    account = forms.CharField(label=_("Account number, phone number or id"), max_length=100)
    bank = forms.CharField(label=_("Bank and branch (for a bank transfer)"), max_length=100, required=False)

    def __init__(self, stored: Payee | None, data: Any) -> None:
        """Whoever has the link sees this form, so it hides most of a stored name and account."""
        self.stored, initial = stored, {}
        if stored:
            initial = {"method": stored.method, "bank": stored.bank, "name": f"{stored.name[0]}•••"}
            initial["account"] = f"•••{stored.account[4:][-4:]}"
        super().__init__(data, initial=initial)

    def clean(self) -> None:
        for name in ("name", "account"):
            if self.stored and self.cleaned_data.get(name) == self.initial[name]:
                self.cleaned_data[name] = getattr(self.stored, name)
            elif "•" in self.cleaned_data.get(name, ""):
                self.add_error(name, _("Please type it in full."))
        if self.cleaned_data.get("method") == Payee.Method.BANK and not self.cleaned_data.get("bank"):
            self.add_error("bank", _("Please name your bank."))
