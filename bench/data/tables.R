# Real tables, from the packages that publish them. Each has its response first,
# as `y`, and no incomplete row.

# `from` is a table, or the package and the name of one.
table_task <- function(from, response, columns = TRUE, scale = identity) {
  function() {
    data <- if (is.character(from)) cran_data(from[1], from[2]) else from
    set.seed(1)
    kept <- sort(head(sample(nrow(data)), most_rows))
    data <- droplevels(na.omit(as.data.frame(data)[kept, columns]))
    data.frame(y = scale(data[[response]]), data[names(data) != response])
  }
}

most_rows <- 4000

# `ends` names the columns of times and of statuses, and `event` is a status.
survival_task <- function(data, ends, covariates, event = 1) {
  function() {
    y <- survival::Surv(data[[ends[1]]], data[[ends[2]]] == event)
    na.omit(data.frame(y, data[covariates])[y[, "time"] > 0, ])
  }
}

usual_ends <- c("time", "status")

# Without the categories that have rare levels.
ames_task <- function() {
  ames <- cran_data("modeldata", "ames")
  common <- function(x) is.numeric(x) || min(table(droplevels(x))) >= 10
  table_task(Filter(common, ames), "Sale_Price", scale = log10)()
}

# Rules and constants may be chosen on these.
choosing_tables <- list(
  quantiles = list(
    concrete = table_task(c("modeldata", "concrete"), "compressive_strength"),
    ames = ames_task,
    quakes = table_task(quakes, "mag"),
    diamonds = table_task(c("ggplot2", "diamonds"), "price"),
    Boston = table_task(MASS::Boston, "medv"),
    mcycle = table_task(MASS::mcycle, "accel"),
    Sacramento = table_task(c("modeldata", "Sacramento"), "price", -(1:2)),
    penguins = table_task(c("modeldata", "penguins"), "body_mass_g"),
    airquality = table_task(airquality, "Ozone"),
    NMES1988 = table_task(c("AER", "NMES1988"), "visits", -(2:5)),
    CPS1988 = table_task(c("AER", "CPS1988"), "wage", scale = log),
    income = table_task(c("modeldata", "attrition"), "MonthlyIncome"),
    Chicago = table_task(c("modeldata", "Chicago"), "ridership", 1:30),
    meats = table_task(c("modeldata", "meats"), "fat", c(1:100, 102))
  ),
  classes = list(
    credit_data = table_task(c("modeldata", "credit_data"), "Status"),
    attrition = table_task(c("modeldata", "attrition"), "Attrition"),
    cells = table_task(c("modeldata", "cells"), "class", -1),
    mlc_churn = table_task(c("modeldata", "mlc_churn"), "churn"),
    hpc_data = table_task(c("modeldata", "hpc_data"), "class"),
    HMDA = table_task(c("AER", "HMDA"), "deny"),
    Sonar = table_task(c("mlbench", "Sonar"), "Class"),
    Vehicle = table_task(c("mlbench", "Vehicle"), "Class"),
    Pima = table_task(rbind(MASS::Pima.tr, MASS::Pima.te), "type")
  ),
  survival = list(
    lung = survival_task(survival::lung, usual_ends, c(4:8, 10), 2),
    pbc = survival_task(survival::pbc, usual_ends, c(5:6, 10:11, 13, 18:20), 2),
    rotterdam = survival_task(survival::rotterdam, c("dtime", "death"), 3:11),
    colon = survival_task(
      subset(survival::colon, etype == 2),
      usual_ends,
      c(3:9, 11:13)
    ),
    mgus2 = survival_task(survival::mgus2, c("futime", "death"), c(2:3, 5:7))
  )
)

# These are kept aside, and must choose nothing.
reporting_tables <- list(
  quantiles = list(
    CASchools = table_task(c("AER", "CASchools"), "read", 5:13),
    CollegeDistance = table_task(c("AER", "CollegeDistance"), "score"),
    car_prices = table_task(c("modeldata", "car_prices"), "Price"),
    SLID = table_task(c("carData", "SLID"), "wages"),
    Ozone = table_task(c("mlbench", "Ozone"), "V4", c(4:8, 10:13)),
    biomass = table_task(c("modeldata", "biomass"), "HHV", -(1:2))
  ),
  classes = list(
    SwissLabor = table_task(c("AER", "SwissLabor"), "participation"),
    HealthInsurance = table_task(c("AER", "HealthInsurance"), "insurance"),
    wa_churn = table_task(c("modeldata", "wa_churn"), "churn"),
    Glass = table_task(c("mlbench", "Glass"), "Type"),
    Satellite = table_task(c("mlbench", "Satellite"), "classes")
  ),
  survival = list(
    flchain = survival_task(
      survival::flchain,
      c("futime", "death"),
      c(1:2, 4:5)
    ),
    gbsg = survival_task(survival::gbsg, c("rfstime", "status"), 2:9),
    veteran = survival_task(survival::veteran, usual_ends, -(3:4))
  )
)
