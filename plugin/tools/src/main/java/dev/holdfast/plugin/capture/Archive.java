package dev.holdfast.plugin.capture;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.holdfast.common.text.Text;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.SortedMap;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.apache.commons.compress.archivers.tar.TarConstants;
import org.apache.commons.io.input.ProxyInputStream;
import org.jspecify.annotations.Nullable;

/** Writes and unpacks a capture's .tar.gz. A file's text is its bytes, one character each. */
final class Archive {
  /** Over three times what a node with 4,000 VFs gives. */
  private static final long MAX_BYTES = 256 << 20;

  /** Linux allows 4 KiB each for a path and for a link's target. */
  private static final int MAX_HEADER_BYTES = 32 << 10;

  private static final int MAX_PAX_KEYS = 64;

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

  /** The memory that this takes does not depend on the archive. */
  static void unpack(Path archive, Path directory) throws IOException {
    long bytes = 0;
    try (InputStream file = Files.newInputStream(archive);
        HeaderLimit in = new HeaderLimit(new GZIPInputStream(file));
        TarArchiveInputStream tar = new TarArchiveInputStream(in, UTF_8.name())) {
      for (TarArchiveEntry entry = in.next(tar); entry != null; entry = in.next(tar)) {
        bytes += in.headerBytes + Math.min(entry.getRealSize(), MAX_BYTES);
        if (bytes > MAX_BYTES) {
          throw new IOException("it unpacks to more than " + (MAX_BYTES >> 20) + " MiB");
        }
        Path path = entry.resolveIn(directory);
        for (Path at = path; at != null && !at.equals(directory); at = at.getParent()) {
          if (Files.isSymbolicLink(at)) {
            throw new IOException(Text.quote(entry.getName()) + " leads through a link");
          }
        }
        Files.createDirectories(entry.isDirectory() ? path : requireNonNull(path.getParent()));
        if (entry.isSymbolicLink()) {
          Files.createSymbolicLink(path, Path.of(entry.getLinkName()));
        } else if (!entry.isDirectory()) {
          Files.copy(tar, path);
        }
      }
    }
  }

  /** The tar reader keeps an entry's headers in memory, however long they are. */
  private static final class HeaderLimit extends ProxyInputStream {
    private boolean inHeaders;
    private long headerBytes;

    HeaderLimit(InputStream in) {
      super(in);
    }

    @Nullable TarArchiveEntry next(TarArchiveInputStream tar) throws IOException {
      headerBytes = 0;
      inHeaders = true;
      TarArchiveEntry entry = tar.getNextEntry();
      inHeaders = false;
      // The keys of global PAX headers add up from one entry to the next.
      if (entry != null && entry.getExtraPaxHeaders().size() > MAX_PAX_KEYS) {
        throw new IOException("an entry has more than " + MAX_PAX_KEYS + " PAX keys");
      }
      return entry;
    }

    @Override
    protected void afterRead(int count) throws IOException {
      headerBytes += inHeaders ? Math.max(0, count) : 0;
      if (headerBytes > MAX_HEADER_BYTES) {
        throw new IOException(
            "an entry's name and headers take more than " + (MAX_HEADER_BYTES >> 10) + " KiB");
      }
    }
  }
}
