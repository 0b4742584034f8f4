package dev.holdfast.common.files;

import dev.holdfast.common.log.FailureLog;
import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.JsonValue;
import dev.holdfast.common.text.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A versioned JSON file in the state directory. A full disk or a damaged file never stops a
 * process.
 */
public final class StateFile implements Storage {
  private static final Logger LOG = LoggerFactory.getLogger(StateFile.class);
  private static final int VERSION = 1;
  private static final long MAX_BYTES = 16 << 20;

  private final Path file;
  private final FailureLog reading = new FailureLog(LOG);
  private final FailureLog writing = new FailureLog(LOG);
  private int storedHash;
  private @Nullable Object latest;
  private Optional<String> failure = Optional.empty();

  public StateFile(Path directory, String name) {
    this.file = directory.resolve(name);
  }

  @Override
  public synchronized JsonValue read() {
    try {
      BasicFileAttributes attributes = Files.readAttributes(file, BasicFileAttributes.class);
      if (!attributes.isRegularFile() || attributes.size() > MAX_BYTES) {
        throw new IOException("it is not a plain file of at most 16 MiB");
      }
      String text = Files.readString(file);
      JsonValue stored = Json.parse(text);
      long version = stored.get("version").number();
      if (version != VERSION) {
        throw new IOException("its version is " + version + " and this Holdfast reads " + VERSION);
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

  @Override
  public synchronized boolean write(Object data) {
    latest = data;
    try {
      store(Json.compact(Json.object().with("version", VERSION).with("data", data)) + "\n");
      failure = Optional.empty();
      writing.recovered(file + " can be written again");
    } catch (IOException e) {
      failure =
          Optional.of(
              "cannot write "
                  + file
                  + " ("
                  + Text.cause(e)
                  + "), so a restart would forget its content; make HOLDFAST_STATE_DIR writable and"
                  + " give it room");
      writing.failed("State is not stored: " + failure.get());
    }
    return failure.isEmpty();
  }

  /** Writes the latest data again if the last write failed, or the file has been deleted since. */
  synchronized Optional<String> flush() {
    if (latest != null && (failure.isPresent() || Files.notExists(file))) {

      write(latest);
    }
    return failure;
  }

  private void store(String text) throws IOException {
    if (text.hashCode() != storedHash || !holds(text)) {
      AtomicFiles.replace(file, text, "rw-------", /* durable= */ true);
      storedHash = text.hashCode();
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
