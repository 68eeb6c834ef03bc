/** What a job leaves for its user to read: the report, the timeline and hints. */
@NullMarked
package dev.wireup.supervisor.report;

import org.jspecify.annotations.NullMarked;
