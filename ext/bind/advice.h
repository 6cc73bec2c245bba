/* What to write instead of things that work in pandas, Polars, data.table or dplyr. Each function
** gives the end of a message, or NULL if it has nothing to say. */
#ifndef FJ_ADVICE_H
#define FJ_ADVICE_H

/* For another tool's option, with dots in place of its underscores. */
const char *fj_advice_on_option(const char *name);
/* For an item of a list that may be meant to leave a column out. */
const char *fj_advice_on_item(const char *item);
/* For a source that looks like a file that fjoin does not read. */
const char *fj_advice_on_file(const char *path);

#endif
