# The cases of growth.R for tuned survival fits. The peer is a Cox model with
# splines, which is far quicker than a forest, and right for these data.

spline_cox <- function(response, data, last = "g") {
  terms <- c("splines::ns(x1, 8)", "splines::ns(x2, 3)", "x3", last)
  coxph(reformulate(terms, response), data, model = TRUE)
}

# Each row's cumulative hazard at some `times`, without survfit()'s whole
# curves.
cox_hazards <- function(cox, new, times) {
  base <- survfit(cox, se.fit = FALSE)
  hazard <- c(0, base$cumhaz)[findInterval(times, base$time) + 1]
  outer(predict(cox, new, "risk"), hazard)
}

cox_incidence <- function(models, new) {
  grid <- 0:50 / 50
  hazards <- lapply(models, cox_hazards, new, grid)
  alive <- exp(-hazards[[1]] - hazards[[2]])
  rowSums((alive[, -1] + alive[, -51]) / 2 * t(diff(t(hazards[[1]]))))
}

survival_cases <- function(n) {
  data <- telling_rows(n)
  new <- telling_rows(n / 20)
  ours <- function(response) knn_survival(on_all(response), data)
  by_cause <- function() {
    lapply(sprintf("Surv(time, cause == %d)", 1:2), spline_cox, data)
  }
  plain <- "Surv(time, status)"
  late <- "Surv(entry, time, status)"
  grid <- 1:100 / 50
  lazily(
    fit = ours(plain),
    risks = ours("Surv(time, cause)"),
    cox = spline_cox(plain, data),
    causes = by_cause()
  )
  list(
    "Fit" = case("coxph", ours(plain), spline_cox(plain, data)),
    "Fit, late entry" = case("coxph", ours(late), spline_cox(late, data)),
    "Fit, competing risks" = case(
      "coxph for each cause",
      ours("Surv(time, cause)"),
      by_cause()
    ),
    "Fit, strata" = case(
      "coxph",
      knn_survival(Surv(time, status) ~ x1 + x2 + x3 + strata(g), data),
      spline_cox(plain, data, "strata(g)")
    ),
    "Survival" = case(
      "coxph",
      predict(fit, new, times = 1:2),
      exp(-cox_hazards(cox, new, 1:2))
    ),
    "Survival, interval" = case(
      "coxph",
      predict(fit, new, times = 1, interval = "confidence"),
      predict(cox, transform(new, time = 1), "survival", se.fit = TRUE)
    ),
    "Cumulative hazard" = case(
      "coxph",
      predict(fit, new, "cumhaz", 1:2),
      cox_hazards(cox, new, 1:2)
    ),
    "Restricted mean" = case(
      "coxph, on a grid",
      predict(fit, new, "rmst", 2),
      2 * rowMeans(exp(-cox_hazards(cox, new, grid)))
    ),
    "Quantiles" = case(
      "coxph, on a grid",
      quantile(fit, 0.5, new),
      rowSums(cox_hazards(cox, new, 2 * grid) < log(2)) / 25
    ),
    "Incidence" = case(
      "coxph for each cause",
      predict(risks, new, "incidence", 1, cause = "1"),
      cox_incidence(causes, new)
    ),
    "survfit" = case(
      "coxph",
      survfit(fit, head(new, 20)),
      survfit(cox, head(new, 20))
    ),
    "average_effects" = case(
      "coxph, with no errors",
      average_effects(fit, "g", times = 1),
      {
        both <- rbind(replace(data, "g", "a"), replace(data, "g", "b"))
        diff(colMeans(matrix(exp(-cox_hazards(cox, both, 1)), n)))
      }
    ),
    "drop1" = case("coxph", drop1(fit), {
      drop1(coxph(
        Surv(time, status) ~ splines::ns(x1, 8) + splines::ns(x2, 3) + x3 + g,
        data
      ))
    }),
    "plot" = case(
      "coxph",
      plot(fit),
      plot(survfit(cox, head(new, 3)), conf.int = TRUE)
    )
  )
}
