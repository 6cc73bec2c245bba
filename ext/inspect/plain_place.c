/* Partners are ranked by the distance as it is rounded, so each formula here takes the same steps
** as the join's own, in the same order. */
#include "ext/inspect/plain_place.h"

void fj_print_coordinate(const FjPrinter *printer, const FjNode *operand) {
  fj_print(printer, "\n    (SELECT iif(typeof(v) = 'text', nullif(trim(v, " FJ_READING_BLANKS
                    "), ''), v)\n      * 1.0 FROM (SELECT +");
  fj_print_operand(printer, operand);
  fj_print(printer, " AS v))");
}

/* Scaling by a power of two is exact, and keeps the squares from overflowing or vanishing. Equal
** infinities would differ by NULL. */
static void place_print_point(const FjPrinter *printer, const FjCondition *parts) {
  static const char axes[FJ_MOST_AXES] = {'x', 'y', 'z'};
  const bool solid = parts->part_count == FJ_MOST_AXES;
  sqlite3_str_appendf(printer->text,
                      "(SELECT sqrt((dx * s) * (dx * s) + (dy * s) * (dy * s)%s) / s\n"
                      "      FROM (SELECT *, CASE WHEN d > pow(2, 500) THEN pow(2, -600)\n"
                      "          WHEN d < pow(2, -500) THEN pow(2, 600) ELSE 1 END AS s\n"
                      "        FROM (SELECT *, max(abs(dx), abs(dy)%s) AS d\n"
                      "          FROM (SELECT ",
                      solid ? " + (dz * s) * (dz * s)" : "", solid ? ", abs(dz)" : "");
  for (uint32_t p = 0; p < (solid ? 3U : 2U); p++) {
    if (p > 0) fj_print(printer, ",\n            ");
    fj_print_template(printer, &parts[p], "iif($X = $Y, 0.0, $X - $Y)");
    sqlite3_str_appendf(printer->text, " AS d%c", axes[p]);
  }
  fj_print(printer, "))))");
}

/* The haversine formula. A latitude's cosine is taken as a sine so that it is exactly 0 at a pole,
** where longitude must not count. */
static void place_print_geo(const FjPrinter *printer, const FjCondition *parts) {
  fj_print_template(printer, &parts[0],
                    "(SELECT 12742017.6 * asin(sqrt(min(1, a * a + c * (b * b))))\n"
                    "      FROM (SELECT sin(abs($X - $Y) * (r / 2)) AS a,\n"
                    "          sin(min(dlon, 360 - dlon) * (r / 2)) AS b,\n"
                    "          sin((90 - abs($X)) * r) * sin((90 - abs($Y)) * r) AS c\n");
  fj_print_template(printer, &parts[1],
                    "        FROM (SELECT pi() / 180 AS r,\n"
                    "          mod(abs(mod($X, 360) - mod($Y, 360)), 360) AS dlon)))");
}

void fj_print_place_distance(const FjPrinter *printer, const FjCondition *parts) {
  (parts->metric == FJ_METRIC_GEO ? place_print_geo : place_print_point)(printer, parts);
}
