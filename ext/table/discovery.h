/* The discovery shape: hidden, every name that a join of this connection's tables and views could
** give a column, so that a statement can be prepared before its join is known. */
#ifndef FJ_DISCOVERY_H
#define FJ_DISCOVERY_H

#include "ext/table/shape.h"

/* Start it zeroed. */
typedef struct FjDiscovery {
  FjShape *shape;
  char *schemas; /* the definitions that the shape was made from; NULL if they are unknown */
} FjDiscovery;

/* Brings the shape up to date. It is safe while another statement is being prepared. */
bool fj_discovery_update(FjCall *call, FjDiscovery *discovery);
void fj_discovery_clear(FjDiscovery *discovery);

#endif
