/** The root or a member of a tree together with the thread and the sockets that it runs on. */
@NullMarked
package dev.wireup.tree.service;

import org.jspecify.annotations.NullMarked;
