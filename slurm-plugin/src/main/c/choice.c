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

/* Until this is known, the program's arguments count as options too. --multi-prog adds a word to the command. */
void note_command(int count, char **given) {
    command_count = count, command = given;
    option_count = count < word_count ? word_count - count : 1;
    while (option_count < word_count && *words[option_count] == '-') option_count++;
}

/* srun takes any start of an option's name that is no other's, which `shortest` is. The value may be NULL for any. */
static int has_option(const char *name, const char *shortest, const char *value) {
    for (int i = 1; i < option_count; i++) {
        size_t length = strcspn(words[i], "=");
        const char *operand = words[i][length] ? words[i] + length + 1 : i + 1 < word_count ? words[i + 1] : "";
        if (starts_with(words[i], shortest) && !strncmp(words[i], name, length) && (!value || !strcmp(operand, value)))
            return 1;
    }
    return 0;
}

enum choice choose(struct arguments arguments) {
    const char *type = variable("SLURM_MPI_TYPE"), *setting = variable("WIREUP");
    const char *sites = &slurm_conf && slurm_conf.mpi_default ? slurm_conf.mpi_default : "none";
    /* An outer srun leaves the site's default in the variable, which is no choice of the user's. */
    int typed = has_option("--mpi", "--mp", type), ours = !strcmp(type, "wireup");
    int own = typed || strcmp(type, sites) || (*inherited_type && !inside_a_step);
    if (getenv("WIREUP_STARTS_DAEMONS")) return NOT_OURS;
    if (flag_given || !strcmp(setting, "1") || (ours && (typed || strcmp(type, sites)))) return ASKED_FOR;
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

int wants_multi_prog(void) {
    return has_option("--multi-prog", "--mu", NULL) || getenv("SLURM_SRUN_MULTI");
}

int wants_to_outlive_failures(void) {
    if (has_option("--kill-on-bad-exit", "--ki", "0") || has_option("-K0", "-K0", NULL)) return 1;
    return !strcmp(variable("SLURM_KILL_BAD_EXIT"), "0") && !has_option("--kill-on-bad-exit", "--ki", NULL) &&
           !has_option("-K1", "-K", NULL);
}

const char *srun_port_range(void) {
    static char range[16];
    const uint16_t *ends = &slurm_conf ? slurm_conf.srun_port_range : NULL;
    snprintf(range, sizeof range, "%u-%u", ends ? ends[0] : 0, ends ? ends[1] : 0);
    return range;
}
