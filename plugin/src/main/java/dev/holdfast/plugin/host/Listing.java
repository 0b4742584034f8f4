package dev.holdfast.plugin.host;

import java.io.IOException;
import java.util.List;

/** The sorted names in a folder of sysfs. */
public record Listing(String subject) implements Fact<List<String>> {
  @Override
  public boolean isAnnounced() {
    return true;
  }

  @Override
  public List<String> read(HostFiles files) throws IOException {
    return files.names(subject);
  }
}
