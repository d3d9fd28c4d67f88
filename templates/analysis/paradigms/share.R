{% extends "analysis/paradigms/factorial.R" %}{% load results %}
{% block outcome %}{% if category %}# The outcome is whether an answer has this category. Answers that are not coded yet are left out.
answers$outcome <- ifelse(answers$category == "", NA, answers$category == {{ category|r_string }})
{% else %}# The outcome is whether an answer matches the target. Items without a target are left out.
answers$outcome <- as.logical(answers$matches_target)
{% endif %}{% endblock %}
