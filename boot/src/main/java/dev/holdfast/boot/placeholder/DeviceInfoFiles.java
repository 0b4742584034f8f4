package dev.holdfast.boot.placeholder;

import dev.holdfast.common.files.AtomicFiles;
import dev.holdfast.common.text.Text;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Writes device-info files, which a reboot has deleted with /run. Multus reads them as it sets a
 * pod's sandbox up, and the kubelet does that without waiting for the plugin.
 */
public record DeviceInfoFiles(Path directory) {
  private static final Logger LOG = LoggerFactory.getLogger(DeviceInfoFiles.class);

  /** A container has stored the names, so they must not lead out of the directory. */
  void write(Map<String, String> files) {
    files.forEach((name, content) -> {
      try {
        if (!name.matches("[-\\w.:]+-device\\.json")) {
          throw new IOException("it is not the name of such a file");
        }
        AtomicFiles.replace(directory.resolve(name), content, "r--r--r--", /* durable= */ false);
      } catch (IOException e) {
        LOG.warn("Multus will lack the device-info file {}: {}", Text.quote(name), Text.cause(e));
      }
    });
  }
}
