/* Linked into every sanitized file. Variables would not do, since the product clears them for its own programs. */

/* The programs end without freeing. The plugin brings its runtime into a Slurm that was built without. */
const char *__asan_default_options(void) { return "detect_leaks=0:verify_asan_link_order=0:log_path=" REPORTS "/asan"; }

const char *__ubsan_default_options(void) { return "print_stacktrace=1:log_path=" REPORTS "/ubsan"; }
