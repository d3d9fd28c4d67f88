{% extends "analysis/paradigms/factorial.R" %}
{% block outcome %}# The outcome is the entropy of each text's answers, in nats. Fewer answers give less entropy, so it is averaged over
# random subsets that are as large as the fewest answers to any of the texts that are compared.
set.seed(1)
text <- paste(match(answers$item, answers$item), answers$version)
units <- split(answers$unit, text)[unique(text)]
answers <- answers[!duplicated(text), ]
size <- {% if has_between %}min(lengths(units)){% else %}ave(lengths(units), answers$item, FUN = min){% endif %}
entropy <- function(given) -sum(proportions(table(given)) * log(proportions(table(given))))
answers$outcome <- mapply(function(given, size) mean(replicate(200, entropy(sample(given, size)))), units, size)
{% endblock %}
{% block groups %}"item"{% endblock %}
