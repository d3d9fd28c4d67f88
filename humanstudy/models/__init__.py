"""Studies, the people in them, and what they are owed."""

from humanstudy.models.participant import INCLUDED, Invitation, Participant, Trial
from humanstudy.models.payment import Credit, Payee, Payment
from humanstudy.models.study import Consent, Credential, Member, Study

__all__ = [
    "INCLUDED",
    "Consent",
    "Credential",
    "Credit",
    "Invitation",
    "Member",
    "Participant",
    "Payee",
    "Payment",
    "Study",
    "Trial",
]
