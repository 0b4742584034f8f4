/** Versioned state files, atomic writes, and the inotify watch on a directory. */
package dev.holdfast.common.files;
