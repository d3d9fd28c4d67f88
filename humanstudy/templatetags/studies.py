"""Template filters for a study's pages."""

from django import template
from django.utils.translation import gettext_lazy as _

from humanstudy import money
from humanstudy.science import flags

FLAGS = {
    flags.FAST: _("too fast"),
    flags.REPEATED: _("repeated answers"),
    flags.PASTED: _("pasted"),
    flags.INATTENTIVE: _("failed a check"),
}

register = template.Library()
register.filter("money", money.written)


@register.filter
def flag_labels(raised: str) -> list[str]:
    return [str(FLAGS[flag]) for flag in raised.split()]
