package dev.wireup.supervisor.hosts;

import dev.wireup.supervisor.input.UsageException;

/** A number that may differ from host to host, such as its cores. */
public interface PerHost {
    int of(Host host) throws UsageException;
}
