"""One link for everybody."""

from collections.abc import Mapping

from django.utils.translation import gettext_lazy as _

from humanstudy.recruiters import Arrival, Recruiter


class Link(Recruiter):
    name, label, place = "link", _("Anybody with the link or QR code"), 1
    link_template, gives_ids = "link", False

    def arrival(self, query: Mapping[str, str]) -> Arrival:
        return Arrival()
