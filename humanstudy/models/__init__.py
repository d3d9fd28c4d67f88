"""Studies, the people in them, and what they are owed."""

from humanstudy.models.coding import Coder, Decision, DistinctAnswer
from humanstudy.models.correction import Correction
from humanstudy.models.participant import INCLUDED, Invitation, Participant, Trial
from humanstudy.models.payment import Credit, Earning, Payee, Transfer
from humanstudy.models.study import Consent, Credential, Member, Study
