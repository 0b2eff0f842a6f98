# Real tables for the fits on rows, each with its response first, as `y`.

table_in <- function(package, name) {
  found <- new.env()
  utils::data(list = name, package = package, envir = found)
  found[[name]]
}

with_response <- function(data, name, transform = identity, keep = na.omit) {
  data <- droplevels(keep(as.data.frame(data)))
  data.frame(y = transform(data[[name]]), data[names(data) != name])
}

# These chose the constants of tuning.
quantile_tasks <- function() {
  set.seed(1)
  friedman <- as_table(matrix(runif(20000), 2000))
  friedman$y <- with(
    friedman,
    10 * sin(pi * x1 * x2) + 20 * (x3 - 0.5)^2 + 10 * x4 + 5 * x5 + rnorm(2000)
  )
  ames <- modeldata::ames
  common <- vapply(
    ames,
    function(x) is.numeric(x) || min(table(droplevels(x))) >= 10,
    NA
  )
  list(
    concrete = with_response(modeldata::concrete, "compressive_strength"),
    ames = with_response(ames[common], "Sale_Price", log10),
    quakes = with_response(quakes, "mag"),
    diamonds = with_response(
      ggplot2::diamonds[sample(53940, 10000), ],
      "price"
    ),
    "Friedman 1" = with_response(friedman, "y"),
    Boston = with_response(MASS::Boston, "medv"),
    mcycle = with_response(MASS::mcycle, "accel"),
    Sacramento = with_response(modeldata::Sacramento[-(1:2)], "price"),
    penguins = with_response(modeldata::penguins, "body_mass_g"),
    airquality = with_response(airquality, "Ozone")
  )
}

# So did these, on which tuning is slowest.
wide_tasks <- function() {
  set.seed(1)
  list(
    NMES1988 = with_response(table_in("AER", "NMES1988")[-(2:5)], "visits"),
    CPS1988 = with_response(
      table_in("AER", "CPS1988")[sample(28155, 4000), ],
      "wage",
      log
    ),
    attrition = with_response(modeldata::attrition, "MonthlyIncome"),
    Chicago = with_response(modeldata::Chicago[1:2000, 1:49], "ridership"),
    meats = with_response(modeldata::meats[c(1:100, 102)], "fat")
  )
}

# These chose nothing.
fresh_quantile_tasks <- function() {
  list(
    CASchools = with_response(table_in("AER", "CASchools")[5:13], "read"),
    CollegeDistance = with_response(
      table_in("AER", "CollegeDistance"),
      "score"
    ),
    car_prices = with_response(modeldata::car_prices, "Price"),
    SLID = with_response(carData::SLID, "wages"),
    Ozone = with_response(table_in("mlbench", "Ozone")[c(4:8, 10:13)], "V4"),
    biomass = with_response(modeldata::biomass[-(1:2)], "HHV")
  )
}

# These chose constants.
class_tasks <- function() {
  list(
    credit_data = with_response(modeldata::credit_data, "Status"),
    attrition = with_response(modeldata::attrition, "Attrition"),
    cells = with_response(modeldata::cells[-1], "class"),
    mlc_churn = with_response(modeldata::mlc_churn, "churn"),
    hpc_data = with_response(modeldata::hpc_data, "class"),
    HMDA = with_response(table_in("AER", "HMDA"), "deny"),
    Sonar = with_response(table_in("mlbench", "Sonar"), "Class"),
    Vehicle = with_response(table_in("mlbench", "Vehicle"), "Class"),
    Pima = with_response(table_in("mlbench", "PimaIndiansDiabetes"), "diabetes")
  )
}

# These chose nothing.
fresh_class_tasks <- function() {
  list(
    SwissLabor = with_response(table_in("AER", "SwissLabor"), "participation"),
    HealthInsurance = with_response(
      table_in("AER", "HealthInsurance"),
      "insurance"
    ),
    wa_churn = with_response(modeldata::wa_churn, "churn"),
    Glass = with_response(table_in("mlbench", "Glass"), "Type"),
    Satellite = with_response(table_in("mlbench", "Satellite"), "classes")
  )
}

# The first five chose constants.
survival_tasks <- function() {
  timed <- function(data, time, event, covariates) {
    data <- data.frame(time = data[[time]], event = event, data[covariates])
    na.omit(data[data$time > 0, ])
  }
  deaths <- colon[colon$etype == 2, ]
  list(
    lung = timed(lung, "time", lung$status == 2, c(4:8, 10)),
    pbc = timed(pbc, "time", pbc$status == 2, c(5:6, 10:11, 13, 18:20)),
    rotterdam = timed(rotterdam, "dtime", rotterdam$death == 1, 3:11),
    colon = timed(deaths, "time", deaths$status == 1, c(3:9, 11:13)),
    mgus2 = timed(
      mgus2,
      "futime",
      mgus2$death == 1,
      c("age", "sex", "hgb", "creat", "mspike")
    ),
    flchain = timed(
      flchain,
      "futime",
      flchain$death == 1,
      c("age", "sex", "kappa", "lambda")
    ),
    gbsg = timed(gbsg, "rfstime", gbsg$status == 1, 2:9),
    veteran = timed(veteran, "time", veteran$status == 1, -(3:4))
  )
}
