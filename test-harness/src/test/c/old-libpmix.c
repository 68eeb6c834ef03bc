/* Stands in for a libpmix of VERSION: it is linked to the real one, whose other functions are found through it. */
const char *PMIx_Get_version(void) { return VERSION; }
