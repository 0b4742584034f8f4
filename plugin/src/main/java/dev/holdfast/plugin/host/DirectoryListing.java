package dev.holdfast.plugin.host;

import java.io.IOException;
import java.util.List;

/** The sorted names in a directory of sysfs. */
public record DirectoryListing(String subject) implements HostRead<List<String>> {
  @Override
  public boolean isAnnounced() {
    return true;
  }

  @Override
  public List<String> read(HostFiles files) throws IOException {
    return files.names(subject);
  }
}
