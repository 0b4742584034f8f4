/**
 * Versioned state files, atomic writes, and the inotify watch on a directory.
 *
 * <p>May use {@code log} and {@code text}.
 */
package dev.holdfast.common.files;
