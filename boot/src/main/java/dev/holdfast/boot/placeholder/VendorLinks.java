package dev.holdfast.boot.placeholder;

import dev.holdfast.common.text.Text;
import dev.holdfast.common.vendor.SocketLinks;
import dev.holdfast.plugin.core.deviceplugin.Worker;
import dev.holdfast.proto.deviceplugin.DevicePluginOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Registers each socket through a link, on a thread of its own, since a plugin may not answer. */
public record VendorLinks(SocketLinks links, Executor loop) implements Placeholder.Vendors {
  private static final Logger LOG = LoggerFactory.getLogger(VendorLinks.class);

  /** Up to 1.24 the kubelet answers Register first, and dials afterwards. */
  private static final Duration DIAL_TIME = Duration.ofSeconds(1);

  @Override
  public void register(String resource, Path socket, Consumer<Boolean> done) {
    new Worker(Thread.ofPlatform().name("vendor").daemon()::start, loop)
        .call(() -> register(resource, socket), done);
  }

  private boolean register(String resource, Path socket) {
    try {
      DevicePluginOptions options = links.options(socket);
      String link = links.link(socket);
      try {
        links.register(resource, link, options, "a link to " + socket);
        Thread.sleep(DIAL_TIME);
        return true;
      } finally {
        Files.deleteIfExists(links.pluginDir().resolve(link));
      }
    } catch (IOException | InterruptedException e) {
      LOG.warn("{}: its plugin was not registered again: {}", resource, Text.cause(e));
      return false;
    }
  }
}
