package dev.holdfast.watchdog.observe;

import dev.holdfast.common.boot.BootId;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.InstantSource;

/** The host's present boot. {@code at} is by the watchdog's clock. */
public record Boot(String id, Instant at) {
  public static Boot read(InstantSource clock) throws IOException {
    String seconds = Files.readString(Path.of("/proc/uptime")).split("[. ]", -1)[0];
    return new Boot(BootId.read(), clock.instant().minusSeconds(Long.parseLong(seconds)));
  }
}
