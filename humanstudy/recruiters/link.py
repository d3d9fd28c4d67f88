"""One link for everybody."""

from collections.abc import Mapping

from django.utils.translation import gettext_lazy as _

from humanstudy.recruiters import Arrival, Recruiter


class Link(Recruiter):
    name = "link"
    label = _("Anybody with the link or QR code")
    place = 1
    link_template = "link"
    gives_ids = False

    def arrival(self, query: Mapping[str, str]) -> Arrival:
        return Arrival()
