package dev.holdfast.plugin.model;

import dev.holdfast.common.files.AtomicFiles;
import java.io.IOException;
import java.nio.file.Path;

/** A file that another program on the node reads. {@code permissions} is as in "r--r--r--". */
public record NodeFile(Path path, String content, String permissions) {
  public void write() throws IOException {
    AtomicFiles.replace(path, content, permissions, /* durable= */ false);
  }
}
