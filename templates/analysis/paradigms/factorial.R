{% load results %}{% autoescape off %}# The main effects and interactions of the study's factors, as a mixed model.
# In this folder: Rscript analysis.R. It needs lme4 and lmerTest, and writes mixed_model_effects.csv.
suppressPackageStartupMessages(library(lmerTest))

{% include "analysis/paradigms/tables.R" %}
# Each factor's name, its column in responses.csv and its levels.
factors <- list({% for factor in factors %}
  list(name = {{ factor.name|r_string }}, column = {{ factor.column|r_string }}, levels = c({% for level in factor.levels %}{{ level|r_string }}{% if not forloop.last %}, {% endif %}{% endfor %})){% if not forloop.last %},{% endif %}{% endfor %}
)

{% block outcome %}{% endblock %}
answers <- answers[!is.na(answers$outcome), ]
if (length(unique(answers$outcome)) < 2) finish("The outcome is missing or the same for every answer, so there is nothing to fit.")

design <- lapply(factors, function(one) droplevels(factor(answers[[one$column]], one$levels)))
if (any(sapply(design, nlevels) < 2)) finish("A factor has answers at only one of its levels.")
factor_names <- sapply(factors, `[[`, "name")
is_plain <- grepl("^[A-Za-z][A-Za-z0-9_ ]*$", factor_names, perl = TRUE)
names(design) <- make.names(ifelse(is_plain, factor_names, paste0("factor", seq_along(factors))), unique = TRUE)
design <- as.data.frame(design)

# Sum contrasts, scaled so that the coefficient of a factor with two levels is the second level minus the first.
for (name in names(design)) contrasts(design[[name]]) <- -contr.sum(nlevels(design[[name]])) / 2
fixed <- terms(reformulate(paste(names(design), collapse = " * ")))
predictors <- model.matrix(fixed, design)
colnames(predictors) <- make.names(colnames(predictors), unique = TRUE)
term_of_column <- attr(predictors, "assign")
is_in_term <- attr(fixed, "factors") > 0
# If a combination of levels has no answers, some interactions cannot be estimated.
decomposed <- qr(predictors)
is_estimable <- seq_along(term_of_column) %in% decomposed$pivot[seq_len(decomposed$rank)]
columns_of <- function(terms) colnames(predictors)[is_estimable & term_of_column %in% terms]
all_terms <- seq_len(ncol(is_in_term))
data <- data.frame(outcome = answers$outcome, predictors[, -1, drop = FALSE])

# Participants and items each have an intercept, and an uncorrelated slope for every term that varies within them.
# A slope cannot be told from noise unless most of them have two answers or more at each of the term's levels.
random <- character()
for (group in c({% block groups %}"participant", "item"{% endblock %})) {
  data[[group]] <- factor(answers[[group]])
  if (nlevels(data[[group]]) %in% c(1, nrow(data))) next
  varies <- sapply(design, function(levels) any(rowSums(table(data[[group]], levels) > 0) > 1))
  has_slope <- apply(is_in_term, 2, function(is_used) {
    counts <- table(data[[group]], interaction(design[is_used]))
    all(varies[is_used]) && mean(counts[counts > 0] > 1) > 0.5
  })
  slopes <- columns_of(which(has_slope))
  bar <- if (length(slopes)) "||" else "|"
  random <- c(random, sprintf("(%s %s %s)", paste(c(1, slopes), collapse = " + "), bar, group))
}

formula_with <- function(columns) reformulate(c("1", columns, random), "outcome")
{% if is_logistic %}fit <- function(columns) {
  if (!length(random)) return(glm(formula_with(columns), binomial, data))
  # With few answers a participant, lme4's default (nAGQ = 1) can inflate the estimates many times over.
  glmer(formula_with(columns), data, binomial, nAGQ = 0)
}

# A likelihood-ratio test, which also holds where no answer in a condition has the outcome.
test <- function(columns) {
  reduced <- suppressMessages(fit(setdiff(columns_of(all_terms), columns)))
  statistic <- max(0, 2 * (logLik(model) - logLik(reduced)))
  c(statistic, pchisq(statistic, length(columns), lower.tail = FALSE))
}
{% else %}fit <- function(columns) {
  if (!length(random)) return(lm(formula_with(columns), data))
  lmer(formula_with(columns), data)
}

# An F test, with Satterthwaite's degrees of freedom in a mixed model.
test <- function(columns) {
  if (!length(random)) return(unlist(anova(fit(setdiff(columns_of(all_terms), columns)), model)[2, c("F", "Pr(>F)")]))
  tested <- outer(columns, names(fixef(model)), "==") * 1
  unlist(contestMD(model, tested)[c("F value", "Pr(>F)")])
}
{% endif %}
model <- fit(columns_of(all_terms))
print(summary(model), correlation = FALSE)

effects <- do.call(rbind, lapply(all_terms, function(term) {
  columns <- columns_of(term)
  result <- if (length(columns)) test(columns) else c(NA, NA)
  data.frame(
    term = paste(factor_names[is_in_term[, term]], collapse = ":"),
    estimate = if (length(columns) == 1) coef(summary(model))[columns, "Estimate"] else NA,
    {{ is_logistic|yesno:"chi_squared,F" }} = result[[1]], df = length(columns), p = result[[2]]
  )
}))
cat("\nMain effects and interactions{% if is_logistic %}, in log odds{% endif %}:\n")
print(effects, row.names = FALSE)

# write.csv would garble names that the system's encoding lacks, so the lines are written as they are.
quoted <- paste0('"', gsub('"', '""', sub("^('*[-=+@])", "'\\1", effects$term)), '"')
lines <- c(paste(names(effects), collapse = ","), do.call(paste, c(list(quoted), effects[-1], sep = ",")))
writeLines(enc2utf8(lines), "mixed_model_effects.csv", useBytes = TRUE)
{% endautoescape %}
