"""What participants fill in besides their answers."""

from typing import Any, cast

from django import forms

from humanstudy.models import Payee, Study
from humanstudy.participation.questions import Question
from humanstudy.wording.translating import translate

PAYMENT_METHODS = {Payee.Method.ALIPAY: "Alipay", Payee.Method.WECHAT: "WeChat Pay", Payee.Method.BANK: "Bank transfer"}


class QuestionsForm(forms.Form):
    def __init__(self, questions: list[Question], data: Any) -> None:
        super().__init__(data)
        for number, question in enumerate(questions, 1):
            field: forms.Field = forms.CharField(max_length=200)
            if question.choices:
                choices = [(choice, choice) for choice in question.choices]
                field = forms.ChoiceField(choices=choices, widget=forms.RadioSelect)
            field.label = question.text
            field.required = bool(question.screens_out)
            self.fields[f"q{number}"] = field

    def background(self) -> dict[str, str]:
        return {str(self.fields[name].label): value for name, value in self.cleaned_data.items() if value}


class PayeeForm(forms.Form):
    """Whoever has the participant's link sees this form, so it hides most of a stored name and account."""

    method = forms.ChoiceField(label="How shall we pay you?", widget=forms.RadioSelect)
    name = forms.CharField(label="Name on the account", max_length=100)
    account = forms.CharField(label="Account number, phone number or id", max_length=100)
    bank = forms.CharField(label="Bank and branch (for a bank transfer)", max_length=100, required=False)

    def __init__(self, study: Study, stored: Payee | None, data: Any) -> None:
        self.study = study
        self.stored = stored
        initial = {}
        if stored:
            # At most the last four characters of the account are shown, and never its first four.
            account_ending = stored.account[4:][-4:]
            initial = {
                "method": stored.method,
                "name": f"{stored.name[0]}•••",
                "account": f"•••{account_ending}",
                "bank": stored.bank,
            }
        super().__init__(data, initial=initial)
        for field in self.fields.values():
            field.label = translate(study, str(field.label))
        method = cast(forms.ChoiceField, self.fields["method"])
        method.choices = [(value, translate(study, label)) for value, label in PAYMENT_METHODS.items()]

    def clean(self) -> None:
        for name in ("name", "account"):
            if self.stored and self.cleaned_data.get(name) == self.initial[name]:
                self.cleaned_data[name] = getattr(self.stored, name)
            elif "•" in self.cleaned_data.get(name, ""):
                self.add_error(name, translate(self.study, "Please type it in full."))
        if self.cleaned_data.get("method") == Payee.Method.BANK and not self.cleaned_data.get("bank"):
            self.add_error("bank", translate(self.study, "Please name your bank."))
