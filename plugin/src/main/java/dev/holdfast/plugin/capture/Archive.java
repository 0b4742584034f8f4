package dev.holdfast.plugin.capture;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.SortedMap;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.apache.commons.compress.archivers.tar.TarConstants;

/** Writes and unpacks a capture's .tar.gz. A file's text is its bytes, one character each. */
final class Archive {
  /** Over three times what a node with 4,000 VFs gives. */
  private static final long MAX_BYTES = 256 << 20;

  private Archive() {}

  /**
   * The same entries give the same bytes, so a capture that is kept in git changes with the node.
   */
  static void write(SortedMap<String, Entry> entries, OutputStream out) throws IOException {
    GZIPOutputStream gzip = new GZIPOutputStream(out);
    TarArchiveOutputStream tar = new TarArchiveOutputStream(gzip, UTF_8.name());
    tar.setLongFileMode(TarArchiveOutputStream.LONGFILE_GNU);
    for (Map.Entry<String, Entry> each : entries.entrySet()) {
      byte[] content =
          each.getValue() instanceof Entry.File file
              ? file.text().getBytes(ISO_8859_1)
              : new byte[0];
      TarArchiveEntry header = header(each.getKey(), each.getValue());
      header.setModTime(0);
      header.setSize(content.length);
      tar.putArchiveEntry(header);
      tar.write(content);
      tar.closeArchiveEntry();
    }
    tar.finish();
    gzip.finish();
  }

  private static TarArchiveEntry header(String name, Entry entry) {
    return switch (entry) {
      case Entry.Directory _ -> new TarArchiveEntry(name + "/");
      case Entry.File _ -> new TarArchiveEntry(name);
      case Entry.Link link -> {
        TarArchiveEntry header = new TarArchiveEntry(name, TarConstants.LF_SYMLINK);
        header.setLinkName(link.target());
        yield header;
      }
    };
  }

  /** Makes the links last, so that no entry can be written through one, outside the directory. */
  static void unpack(Path archive, Path directory) throws IOException {
    Map<Path, Path> links = new HashMap<>();
    long bytes = 0;
    try (InputStream in = Files.newInputStream(archive);
        TarArchiveInputStream tar =
            new TarArchiveInputStream(new GZIPInputStream(in), UTF_8.name())) {
      for (TarArchiveEntry entry = tar.getNextEntry(); entry != null; entry = tar.getNextEntry()) {
        bytes += TarConstants.DEFAULT_RCDSIZE + entry.getRealSize();
        if (bytes > MAX_BYTES) {
          throw new IOException("it unpacks to more than " + (MAX_BYTES >> 20) + " MiB");
        }
        Path path = entry.resolveIn(directory);
        Files.createDirectories(entry.isDirectory() ? path : requireNonNull(path.getParent()));
        if (entry.isSymbolicLink()) {
          links.put(path, Path.of(entry.getLinkName()));
        } else if (!entry.isDirectory()) {
          Files.copy(tar, path);
        }
      }
    }
    for (Map.Entry<Path, Path> link : links.entrySet()) {
      Files.createSymbolicLink(link.getKey(), link.getValue());
    }
  }
}
