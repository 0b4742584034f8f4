package dev.holdfast.plugin.node;

import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.host.HostFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Sets interfaces up, each only once, so that an administrator can still set one down. */
final class LinkRaiser {
  private static final Logger LOG = LoggerFactory.getLogger(LinkRaiser.class);
  private static final Duration TIMEOUT = Duration.ofSeconds(1);
  private static final long IFF_UP = 1;

  private final HostFiles files;
  private final Set<String> tried = new HashSet<>();

  LinkRaiser(HostFiles files) {
    this.files = files;
  }

  void raiseOnce(List<String> interfaces) {
    List<String> fresh =
        interfaces.stream().distinct().filter(name -> !tried.contains(name)).toList();
    tried.addAll(fresh);
    if (fresh.isEmpty()) {
      return;
    }
    // A driver can take seconds to open a port, and the device lists must not wait for it.
    Thread worker =
        Thread.ofPlatform().name("links-up").daemon().start(() -> fresh.forEach(this::raise));
    try {
      worker.join(TIMEOUT.toMillis());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void raise(String name) {
    String path = "/sys/class/net/" + name + "/flags";
    try {
      long flags = Long.decode(files.text(path).orElseThrow(() -> new NoSuchFileException(path)));
      if ((flags & IFF_UP) == 0) {
        Files.writeString(
            files.resolve(path),
            "0x" + Long.toHexString(flags | IFF_UP) + "\n",
            StandardOpenOption.WRITE,
            StandardOpenOption.TRUNCATE_EXISTING);
        LOG.info("Set the interface {} up", Text.quote(name));
      }
    } catch (IOException | RuntimeException e) {
      LOG.warn(
          "Cannot set the interface {} up ({}); HOLDFAST_RDMA_LINKS_UP needs the host's /sys"
              + " mounted read-write and the capability NET_ADMIN",
          Text.quote(name),
          Text.cause(e));
    }
  }
}
