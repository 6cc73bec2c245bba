/* The countdown to a fault, and the faults of memory and interruption. */
#include <stdatomic.h>

#include "test/lib/fixture.h"

static _Atomic Fault armed;
static atomic_int countdown, strikes;
static int persistent;
static sqlite3_mem_methods real_memory;

bool fault_strikes(Fault fault) {
  if (armed != fault) return false;
  const int left = --countdown;
  if (left > 0 || (left < 0 && !persistent)) return false;
  strikes++;
  return true;
}

static void *faulty_malloc(int size) {
  return fault_strikes(FAULT_MEMORY) ? NULL : real_memory.xMalloc(size);
}

static void *faulty_realloc(void *block, int size) {
  return fault_strikes(FAULT_MEMORY) ? NULL : real_memory.xRealloc(block, size);
}

static int faulty_progress(void *db) {
  if (fault_strikes(FAULT_INTERRUPT)) sqlite3_interrupt(db);
  return fault_strikes(FAULT_PROGRESS);
}

/* fault_arm DB KIND N PERSISTENT: the Nth chance of this fault is taken, and if PERSISTENT every
** later one. `interrupt` calls sqlite3_interrupt; `progress` has the progress handler say stop. */
COMMAND(fault_arm) {
  static const char *const names[] = {"none",      "memory", "read",      "temp_open", "temp_write",
                                      "temp_read", "thread", "interrupt", "progress",  NULL};
  if (!has_arguments(interp, count, words, 4, "DB KIND N PERSISTENT")) return TCL_ERROR;
  sqlite3 *db = connection_of(interp, words[1]);
  int fault = 0;
  int nth = 0;
  if (!db || Tcl_GetIndexFromObj(interp, words[2], names, "fault", 0, &fault) != TCL_OK ||
      Tcl_GetIntFromObj(interp, words[3], &nth) != TCL_OK ||
      Tcl_GetBooleanFromObj(interp, words[4], &persistent) != TCL_OK) {
    return TCL_ERROR;
  }
  if (fault == FAULT_INTERRUPT || fault == FAULT_PROGRESS) {
    sqlite3_progress_handler(db, 1, faulty_progress, db);
  }
  countdown = nth;
  strikes = 0;
  armed = (Fault)fault;
  return TCL_OK;
}

/* fault_disarm: returns how many times the fault struck. */
COMMAND(fault_disarm) {
  if (!has_arguments(interp, count, words, 0, "")) return TCL_ERROR;
  armed = FAULT_NONE;
  Tcl_SetObjResult(interp, Tcl_NewIntObj(strikes));
  return TCL_OK;
}

void add_fault_commands(Tcl_Interp *interp) {
  sqlite3_config(SQLITE_CONFIG_GETMALLOC, &real_memory);
  sqlite3_mem_methods faulty = real_memory;
  faulty.xMalloc = faulty_malloc;
  faulty.xRealloc = faulty_realloc;
  sqlite3_config(SQLITE_CONFIG_MALLOC, &faulty);
  sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 1);
  /* Lookaside would hide small allocations from the faults and from AddressSanitizer. */
  sqlite3_config(SQLITE_CONFIG_LOOKASIDE, 0, 0);
  Tcl_CreateObjCommand(interp, "fault_arm", fault_arm, NULL, NULL);
  Tcl_CreateObjCommand(interp, "fault_disarm", fault_disarm, NULL, NULL);
}
