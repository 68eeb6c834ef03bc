/* Starts the product's JVM, for the front end and for the Slurm plugin. */
#pragma once

#include "support.h"

/* How become_jvm exits when it has printed why there is no JVM. */
enum { EXPLAINED = 99 };

struct jvm {
    char *lib;  /* the product's lib folder */
    char *java; /* a daemon's launcher's java, or the plugin's beside srun; otherwise empty */
    char *main_class;
    int control; /* becomes its stdin */
    int is_daemon;
    int is_pool;             /* the pool's own JVM, or one of its daemons */
    int stays_in_directory;  /* because nothing else holds the user's working directory */
    int is_chosen_by_plugin; /* so that no variable of the user's names another Java */
};

/* The folder above the one that holds this program. */
char *find_product(void);

/* Formats into memory that is never freed. */
__attribute__((format(printf, 1, 2))) char *text(const char *format, ...);

_Noreturn void become_jvm(const struct jvm *jvm);
