package dev.holdfast.common.files;

import dev.holdfast.common.log.Outage;
import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.JsonValue;
import dev.holdfast.common.text.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A versioned JSON file in the state folder. A full disk or a damaged file costs memory of the
 * past, and never stops a process.
 */
public final class StateFile {
  private static final Logger LOG = LoggerFactory.getLogger(StateFile.class);
  private static final int VERSION = 1;
  private static final long MAX_BYTES = 16 << 20;

  private final Path file;
  private final Outage reading = new Outage(LOG);
  private final Outage writing = new Outage(LOG);
  private int storedHash;
  private boolean fromLaterRelease;

  public StateFile(Path folder, String name) {
    this.file = folder.resolve(name);
  }

  /** The stored data; absent if there is none that this release can read. */
  public JsonValue read() {
    try {
      BasicFileAttributes attributes = Files.readAttributes(file, BasicFileAttributes.class);
      if (!attributes.isRegularFile() || attributes.size() > MAX_BYTES) {
        throw new IOException("it is not a plain file of at most 16 MiB");
      }
      String text = Files.readString(file);
      JsonValue stored = Json.parse(text);
      long version = stored.get("version").number();
      fromLaterRelease = version > VERSION;
      if (version != VERSION) {
        throw new IOException("its version is " + version + " and this release reads " + VERSION);
      }
      storedHash = text.hashCode();
      return stored.get("data");
    } catch (NoSuchFileException e) {
      return JsonValue.ABSENT;
    } catch (IOException e) {
      reading.failed("Carrying on without " + file + ": " + Text.cause(e));
      return JsonValue.ABSENT;
    }
  }

  /** Stores the data unless it is unchanged, and says whether the file now holds it. */
  public boolean write(Object data) {
    if (fromLaterRelease) {
      // After a rollback, the later release must find its file as it left it.
      return false;
    }
    String text = Json.compact(Json.object("version", VERSION, "data", data)) + "\n";
    if (text.hashCode() == storedHash && holds(text)) {
      return true;
    }
    try {
      AtomicFiles.replace(file, text, "rw-------", /* durable= */ true);
      storedHash = text.hashCode();
      writing.recovered(file + " can be written again");
      return true;
    } catch (IOException e) {
      writing.failed(
          "Cannot write "
              + file
              + " ("
              + Text.cause(e)
              + "), so a restart will forget its content. Make HOLDFAST_STATE_DIR writable and give"
              + " it room.");
      return false;
    }
  }

  private boolean holds(String text) {
    try {
      return Files.readString(file).equals(text);
    } catch (IOException e) {
      return false;
    }
  }
}
