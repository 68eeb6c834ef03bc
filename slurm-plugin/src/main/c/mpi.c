/* Gives Slurm's --mpi and MpiDefault a "wireup". An MPI plugin hears of no task's exit, so the SPANK plugin does the
 * work, and this one only refuses a step where that is missing. Its tasks would each run as a world of one. */
#include <link.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include <slurm/slurm_version.h>

const char plugin_name[] = "Wireup";
const char plugin_type[] = "mpi/wireup";
const uint32_t plugin_version = SLURM_VERSION_NUMBER;
/* Far from Slurm's own, which start at 101. */
const uint32_t plugin_id = 8701;

static int spank_is_loaded;

static int is_spank_plugin(struct dl_phdr_info *library, size_t size, void *unused) {
    (void)size, (void)unused;
    return strstr(library->dlpi_name, "spank_wireup") != NULL;
}

static int complain(const char *where) {
    fprintf(stderr, "wireup: --mpi=wireup needs spank_wireup.so in %s plugstack.conf; --mpi=none does not\n",
            where);
    return -1;
}

/* Anything but NULL is success. */
void *mpi_p_client_prelaunch(const void *step, char ***environment) {
    (void)step, (void)environment;
    return dl_iterate_phdr(is_spank_plugin, NULL) ? &spank_is_loaded : (complain("srun's"), NULL);
}

int mpi_p_client_fini(void *state) {
    (void)state;
    return 0;
}

int mpi_p_slurmstepd_prefork(const void *step, char ***environment) {
    (void)step, (void)environment;
    spank_is_loaded = dl_iterate_phdr(is_spank_plugin, NULL);
    return 0;
}

/* Only from here does a message reach the user. */
int mpi_p_slurmstepd_task(const void *task, char ***environment) {
    (void)task, (void)environment;
    return spank_is_loaded ? 0 : complain("each node's");
}

/* It has nothing in mpi.conf. */
void mpi_p_conf_options(void **options, int *count) {
    (void)options, (void)count;
}

void mpi_p_conf_set(void *table) {
    (void)table;
}

void *mpi_p_conf_get(void) {
    return NULL;
}

void *mpi_p_conf_get_printable(void) {
    return NULL;
}
