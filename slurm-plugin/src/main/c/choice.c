/* In srun: what the user and the admin have asked for. SPANK shows none of srun's options, so its words are read. */
#include "plugin.h"

#include <slurm/slurm.h>

/* slurm.conf, as srun has read it. */
extern slurm_conf_t slurm_conf __attribute__((weak));

static int flag_given, word_count, option_count, command_count, inside_a_step;
static char **words, **command;
static const char *inherited_type, *inherited_terminal;

/* glibc tells a library's constructor the program's arguments. */
__attribute__((constructor)) static void note_words(int count, char **given) {
    word_count = option_count = count, words = given;
}

void note_flag(void) {
    flag_given = 1;
}

/* srun is about to overwrite them. */
void note_inherited_variables(void) {
    inherited_type = strdup(variable("SLURM_MPI_TYPE"));
    inherited_terminal = strdup(variable("SLURM_PTY_PORT"));
    inside_a_step = getenv("SLURM_STEPID") != NULL;
}

/* srun has just read the first component's options, which alone may have --mpi. The words after them are a command. */
void note_options_end(void) {
    if (optind > 0 && optind <= word_count) option_count = optind;
}

void note_command(int count, char **given) {
    command_count = count, command = given;
}

/* The operand of the last such option among the first words, or NULL. srun takes any start of an option's name that is
 * no other's, which `shortest` is. */
static const char *find_option(const char *name, const char *shortest, int among) {
    const char *operand = NULL;
    for (int i = 1; i < among; i++) {
        size_t length = strcspn(words[i], "=");
        if (starts_with(words[i], shortest) && !strncmp(words[i], name, length))
            operand = words[i][length] ? words[i] + length + 1 : i + 1 < word_count ? words[i + 1] : "";
    }
    return operand;
}

enum choice choose(struct arguments arguments) {
    const char *sites = &slurm_conf && slurm_conf.mpi_default ? slurm_conf.mpi_default : "none";
    const char *typed = find_option("--mpi", "--mp", option_count), *setting = variable("WIREUP");
    /* srun's own word comes too late for a heterogeneous step in some releases. */
    const char *type = variable("SLURM_MPI_TYPE");
    if (!strcmp(type, inherited_type)) type = typed ? typed : *type ? type : sites;
    /* An outer srun leaves the site's default in the variable, which is no choice of the user's. */
    int ours = !strcmp(type, "wireup"), differs = typed || strcmp(type, sites);
    int own = differs || (*inherited_type && !inside_a_step);
    if (getenv("WIREUP_STARTS_DAEMONS")) return NOT_OURS;
    if (flag_given || !strcmp(setting, "1") || (ours && differs)) return ASKED_FOR;
    for (int i = 0; i < arguments.count; i++) ours |= !strcmp(arguments.words[i], "default") && !own;
    return ours && strcmp(setting, "0") ? BY_DEFAULT : NOT_OURS;
}

static int is_shell(const char *program) {
    static const char *const shells[] = {"sh", "bash", "dash", "ash", "zsh", "ksh", "mksh", "csh", "tcsh", "fish"};
    const char *name = strrchr(program, '/') ? strrchr(program, '/') + 1 : program;
    for (size_t i = 0; i < sizeof shells / sizeof *shells; i++)
        if (!strcmp(name, shells[i])) return 1;
    return 0;
}

/* Somebody at a terminal runs one program after another, and no other task takes part. */
int is_interactive(enum choice choice, uint32_t size) {
    if (command_count < 1 || !strcmp(variable("SLURM_PTY_PORT"), inherited_terminal)) return 0;
    int has_script = 0;
    for (int i = 1; i < command_count; i++) has_script |= *command[i] != '-';
    return is_shell(command[0]) ? size == 1 || !has_script : size == 1 && choice == BY_DEFAULT;
}

/* Any component may have it. A node sees for itself whether its own command holds such a file. */
int wants_multi_prog(int is_heterogeneous) {
    return find_option("--multi-prog", "--mu", is_heterogeneous ? word_count : option_count) ||
           getenv("SLURM_SRUN_MULTI");
}

int wants_to_outlive_failures(void) {
    const char *wish = find_option("--kill-on-bad-exit", "--ki", option_count);
    for (int i = 1; i < option_count; i++) {
        /* Options without an operand may stand before it in one word, as in -lK0. */
        const char *letter = *words[i] == '-' ? words[i] + 1 + strspn(words[i] + 1, "EHlOQsuvXZ") : "";
        if (*letter == 'K') wish = letter + 1;
    }
    return !strcmp(wish ? wish : variable("SLURM_KILL_BAD_EXIT"), "0");
}

const char *srun_port_range(void) {
    static char range[16];
    const uint16_t *ends = &slurm_conf ? slurm_conf.srun_port_range : NULL;
    snprintf(range, sizeof range, "%u-%u", ends ? ends[0] : 0, ends ? ends[1] : 0);
    return range;
}
