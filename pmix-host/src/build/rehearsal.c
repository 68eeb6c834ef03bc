/* A rank that does with PMIx what most do, for the start-up cache to record. It does nothing where there is no libpmix. */
#include <dlfcn.h>
#include <stddef.h>

struct process {
    char namespace[256];
    unsigned rank;
};

int main(void) {
    void *pmix = dlopen("libpmix.so.2", RTLD_NOW | RTLD_GLOBAL);
    if (!pmix) return 0;
    int (*init)(struct process *, void *, size_t) = dlsym(pmix, "PMIx_Init");
    int (*commit)(void) = dlsym(pmix, "PMIx_Commit");
    int (*fence)(void *, size_t, void *, size_t) = dlsym(pmix, "PMIx_Fence");
    int (*finalize)(void *, size_t) = dlsym(pmix, "PMIx_Finalize");
    struct process self;
    return init(&self, NULL, 0) || commit() || fence(NULL, 0, NULL, 0) || finalize(NULL, 0);
}
