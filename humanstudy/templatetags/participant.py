"""The tag that translates the participants' pages."""

from django import template
from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe

from humanstudy.wording import translating

register = template.Library()


@register.simple_tag(takes_context=True)
def say(context: template.Context, sentence: str, **values: object) -> SafeString:
    """Translate a sentence of wording/sentences.txt for the page's `study`, and fill in its `%(name)s` placeholders.

    Django's own `translate` tag would miss the translations that researchers have entered for their study. As with
    that tag, the values are escaped but the sentence is not: `translating.checked` refuses markup in a translation.
    """
    translated = translating.translate(context["study"], sentence)
    if values:
        translated %= {name: escape(str(value)) for name, value in values.items()}
    return mark_safe(translated)
