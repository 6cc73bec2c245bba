/* Threads: counting them, failing to start them, running many connections at once, and forking. */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#include "test/lib/fixture.h"

#define INTERPOSED __attribute__((visibility("default")))

enum { MOST_CLIENTS = 64, HANG_SECONDS = 120 };

static atomic_int unjoined, ever_started;

/* The program's definitions of these two come before the C library's. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
INTERPOSED int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                              void *(*start)(void *), void *argument) {
  if (fault_strikes(FAULT_THREAD)) return EAGAIN;
  __typeof__(pthread_create) *real = dlsym(RTLD_NEXT, "pthread_create");
  const int code = real(thread, attributes, start, argument);
  unjoined += code == 0;
  ever_started += code == 0;
  return code;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
INTERPOSED int pthread_join(pthread_t thread, void **result) {
  __typeof__(pthread_join) *real = dlsym(RTLD_NEXT, "pthread_join");
  unjoined--;
  return real(thread, result);
}

/* live_threads: how many have been started and not joined. */
COMMAND(live_threads) {
  if (!has_arguments(interp, count, words, 0, "")) return TCL_ERROR;
  Tcl_SetObjResult(interp, Tcl_NewIntObj(unjoined));
  return TCL_OK;
}

/* started_threads: how many have ever been started. */
COMMAND(started_threads) {
  if (!has_arguments(interp, count, words, 0, "")) return TCL_ERROR;
  Tcl_SetObjResult(interp, Tcl_NewIntObj(ever_started));
  return TCL_OK;
}

typedef struct Client {
  pthread_t thread;
  sqlite3 *db;
  const char *sql;
  sqlite3_str *output;
} Client;

static int client_row(void *output, int count, char **values, char **names) {
  (void)names;
  for (int i = 0; i < count; i++) {
    sqlite3_str_appendf(output, "%s ", values[i] ? values[i] : "NULL");
  }
  return 0;
}

static void *client_main(void *argument) {
  const Client *client = argument;
  char *error = NULL;
  sqlite3_exec(client->db, client->sql, client_row, client->output, &error);
  sqlite3_str_appendf(client->output, "%z", error);
  return NULL;
}

/* run_together {DB SQL DB SQL ...}: runs each SQL on a thread of its own. Returns for each the
** values that it gave, separated by spaces, and then any error. */
COMMAND(run_together) {
  int size = 0;
  Tcl_Obj **items = NULL;
  if (!has_arguments(interp, count, words, 1, "{DB SQL ...}") ||
      Tcl_ListObjGetElements(interp, words[1], &size, &items) != TCL_OK) {
    return TCL_ERROR;
  }
  Client clients[MOST_CLIENTS];
  int started = 0;
  for (; started < size / 2 && started < MOST_CLIENTS; started++, items += 2) {
    Client *client = &clients[started];
    *client = (Client){.db = connection_of(interp, items[0]), .sql = Tcl_GetString(items[1])};
    client->output = sqlite3_str_new(NULL);
    if (!client->db || pthread_create(&client->thread, NULL, client_main, client) != 0) break;
  }
  for (int i = 0; i < started; i++) {
    pthread_join(clients[i].thread, NULL);
    char *output = sqlite3_str_finish(clients[i].output);
    Tcl_AppendElement(interp, output ? output : "");
    sqlite3_free(output);
  }
  return started == size / 2 ? TCL_OK : TCL_ERROR;
}

/* fork_and_wait: gives "child" in a new process, which an alarm ends if it hangs. In this one it
** waits, and gives "exit N" or "signal N". */
COMMAND(fork_and_wait) {
  if (!has_arguments(interp, count, words, 0, "")) return TCL_ERROR;
  const pid_t child = fork();
  if (child == 0) {
    alarm(HANG_SECONDS);
    unjoined = 0;
    Tcl_SetObjResult(interp, Tcl_NewStringObj("child", -1));
    return TCL_OK;
  }
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) != child) return TCL_ERROR;
  Tcl_SetObjResult(interp, WIFEXITED(status) ? Tcl_ObjPrintf("exit %d", WEXITSTATUS(status))
                                             : Tcl_ObjPrintf("signal %d", WTERMSIG(status)));
  return TCL_OK;
}

void add_thread_commands(Tcl_Interp *interp) {
  Tcl_CreateObjCommand(interp, "live_threads", live_threads, NULL, NULL);
  Tcl_CreateObjCommand(interp, "started_threads", started_threads, NULL, NULL);
  Tcl_CreateObjCommand(interp, "run_together", run_together, NULL, NULL);
  Tcl_CreateObjCommand(interp, "fork_and_wait", fork_and_wait, NULL, NULL);
}
