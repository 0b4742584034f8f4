package dev.holdfast.plugin.host;

import java.io.IOException;
import java.util.List;

/** The sorted names in a folder of the host. */
public record Listing(String subject) implements Fact<List<String>> {
  @Override
  public List<String> read(HostFiles files) throws IOException {
    return files.names(subject);
  }
}
