package dev.holdfast.plugin.capture;

import dev.holdfast.plugin.host.HostView;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.SortedMap;

/** Writes a capture. */
public final class Capture {
  private Capture() {}

  /** {@code namedPaths} are the host's paths that the config names. */
  public static void write(
      HostView host, List<String> namedPaths, NodeIdentity node, OutputStream out)
      throws IOException {
    SortedMap<String, Entry> entries = HostCopy.of(host, namedPaths);
    entries.put(Origin.FILE, new Origin(node, host.files().mountPoint()).entry());
    Archive.write(entries, out);
  }
}
