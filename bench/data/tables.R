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

survival_task <- function(data, time, event, covariates) {
  function() {
    kept <- data[[time]] > 0
    y <- survival::Surv(data[[time]], event)
    na.omit(data.frame(y, data[covariates])[kept, ])
  }
}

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
  survival = local({
    lung <- survival::lung
    pbc <- survival::pbc
    breast <- survival::rotterdam
    colon <- subset(survival::colon, etype == 2)
    mgus <- survival::mgus2
    list(
      lung = survival_task(lung, "time", lung$status == 2, c(4:8, 10)),
      pbc = survival_task(
        pbc,
        "time",
        pbc$status == 2,
        c(5:6, 10:11, 13, 18:20)
      ),
      rotterdam = survival_task(breast, "dtime", breast$death, 3:11),
      colon = survival_task(colon, "time", colon$status, c(3:9, 11:13)),
      mgus2 = survival_task(mgus, "futime", mgus$death, c(2:3, 5:7))
    )
  })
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
  survival = local({
    light <- survival::flchain
    gbsg <- survival::gbsg
    veteran <- survival::veteran
    list(
      flchain = survival_task(light, "futime", light$death, c(1:2, 4:5)),
      gbsg = survival_task(gbsg, "rfstime", gbsg$status, 2:9),
      veteran = survival_task(veteran, "time", veteran$status, -(3:4))
    )
  })
)
