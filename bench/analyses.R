# Four analyses, each from its raw data to a table and a figure, and two panels.
# Run it from the package's folder, with a folder for the figures:
#
#   Rscript bench/analyses.R figures [time]
#
# With `time`, it reports how long the summaries take beside each fit.

library(linksmooth)
source("bench/networks.R", local = TRUE)
arguments <- commandArgs(TRUE)
folder <- if (is.na(arguments[1])) tempdir() else arguments[1]
dir.create(folder, showWarnings = FALSE)
png(file.path(folder, "analysis-%02d.png"), 900, 650, res = 100)

# Trade: a gravity equation, its test, and a tenth more GDP for the largest.
trade <- as.data.frame(cran_data("gravity", "gravity_zeros"))
countries <- unique(data.frame(id = trade$iso_o, gdp = trade$gdp_o))
gravity <- link_smooth(
  dyads(trade, flow, absent = "missing") ~ linear(log(gdp)) +
    log(gdp) +
    linear(pair(log(distw))) +
    pair(rta) +
    pair(contig) +
    pair(comlang_off),
  countries,
  family = poisson
)
summary(gravity)
anova(gravity)
plot(gravity, "misfit")
largest <- countries$id[which.max(countries$gdp)]
richer <- transform(countries, gdp = gdp * ifelse(id == largest, 1.1, 1))
link_change(gravity, richer, "from")[largest, ]

# Plants: how the species of two sites differ with climate, soil and distance.
plants <- as.data.frame(cran_data("gdm", "southwest"))
sorensen <- dissimilarity(table(plants$site, plants$species) > 0)
sites <- unique(plants[names(plants) != "species"])
turnover <- link_smooth(
  sorensen ~ gap(bio5) + gap(bio19) + gap(phTotal) + great_circle(Long, Lat),
  sites,
  id = "site",
  family = binomial
)
summary(turnover)
drop1(turnover)
plot(turnover, "terms")

# Lawyers: who names whom as a friend.
firm <- cran_data("amen", "lazegalaw")
friendship <- link_smooth(
  asplit(firm$Y, 3)$friendship ~ seniority +
    factor(status) +
    same(office) +
    same(practice) +
    same(female) +
    gap(age),
  as.data.frame(firm$X)
)
summary(friendship)
average_effects(friendship)
plot(friendship, "terms")
plot(friendship)

# Leeds: the decay of commuting with distance, and where the jobs are.
trips <- as.data.frame(cran_data("od", "od_data_df_medium"))
centres <- cran_data("od", "od_data_centroids")
zones <- data.frame(
  id = centres$geo_code,
  lon = sapply(centres$geometry, `[`, 1),
  lat = sapply(centres$geometry, `[`, 2)
)
commuting <- link_smooth(
  dyads(trips, all, absent = "zero") ~ lon + lat + great_circle(lon, lat),
  zones
)
summary(commuting)
plot(commuting, "terms", "great_circle(lon, lat)")
plot(commuting)

# Panels: six copies of the trade above say no more than one, and a table of 21
# years is fitted as it ships.
copies <- merge(trade, list(year = 1:6))
six <- update(gravity, dyads(copies, flow, absent = "missing", time = year) ~ .)
once <- names(coef(gravity))
cbind(
  estimate = coef(six)[once] / coef(gravity),
  std.error = sqrt(diag(vcov(six))[once] / diag(vcov(gravity)))
)
years <- as.data.frame(cran_data("tradepolicy", "agtpa_applications"))
agreements <- link_smooth(
  dyads(years, trade, time = year) ~ linear(pair(log(dist))) +
    pair(cntg) +
    pair(lang) +
    pair(clny) +
    pair(rta),
  family = poisson
)
confint(agreements, 1:5)
plot(agreements, "terms", "year")

if (identical(arguments[2], "time")) {
  source("bench/cases.R")
  options(linksmooth.threads = 1)
  pdf(NULL)
  seconds <- function(f) median(replicate(5, sum(system.time(f())[1:2])))
  fits <- mget(c("gravity", "turnover", "friendship", "commuting"))
  cat("\nProcessor time of the fit in seconds, and the rest as shares of it\n")
  print(round(
    digits = 2,
    sapply(fits, function(fit) {
      whole <- seconds(function() update(fit))
      c(
        fit = whole,
        summary = seconds(function() summary(afresh(fit))) / whole,
        terms = seconds(function() plot(afresh(fit), "terms")) / whole,
        `drop1, per term` = seconds(function() drop1(fit)) /
          whole /
          nrow(drop1(fit))
      )
    })
  ))
}
graphics.off()
