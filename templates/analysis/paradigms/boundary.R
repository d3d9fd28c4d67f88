{% autoescape off %}# The study's main question as a mixed model, with participants and items as random effects.
# In this folder: Rscript analysis.R. It needs lme4 and lmerTest.
{% if is_pooled %}# The declared measure pools answers, which a mixed model cannot take, so this uses each answer's surprisal.
{% endif %}suppressPackageStartupMessages(library(lmerTest))

measure <- "{{ measure }}"
condition <- "{{ question.condition }}"
boundary <- {{ question.distance }}
controls <- c({{ question.contrast.controls|safeseq|join:", " }})
windows <- c({{ question.contrast.weights.keys|safeseq|join:", " }})
weights <- c({{ question.contrast.weights.values|safeseq|join:", " }})
without_flagged <- {{ without_flagged|yesno:"TRUE,FALSE" }}

# Every column is read as text, so that the labels 1.1 and 1.10 stay two items and NA stays a label.
answers <- read.csv(
  "responses.csv", encoding = "UTF-8", check.names = FALSE, colClasses = "character", na.strings = character()
)
names(answers)[1] <- "participant"  # It may carry a byte-order mark.
answers$window <- as.integer(answers$window)
answers$distance <- as.integer(answers$distance)
answers$score <- as.numeric(answers[[measure]])
answers <- answers[
  as.logical(answers$included) & !(without_flagged & as.logical(answers$flagged)) & !is.na(answers$score) &
    answers$condition == condition & answers$window %in% windows & answers$distance %in% c(boundary, controls),
]
if (!nrow(answers)) stop("No answer has a score yet. Name a reference model under Question, and export again.")

groups <- c("boundary", if (length(controls)) "control")
group <- ifelse(answers$distance == boundary, "boundary", "control")
answers$cell <- factor(paste(group, answers$window), paste(rep(groups, each = length(windows)), windows))
answers$prompt <- paste(answers$item, answers$window)

# Items differ in their level and in what each window does to them. The latter takes two answers to a prompt.
formula <- score ~ 0 + cell + (1 | participant) + (1 | item)
if (anyDuplicated(answers$prompt)) formula <- update(formula, . ~ . + (1 | prompt))
model <- lmer(formula, answers)
print(summary(model), correlation = FALSE)

result <- contest1D(model, c(weights, if (length(controls)) -weights), confint = TRUE)
cat("\nThe {{ question.statistic }}:\n")
print(result)
write.csv(result, "{{ question.statistic }}.csv", row.names = FALSE)
{% endautoescape %}