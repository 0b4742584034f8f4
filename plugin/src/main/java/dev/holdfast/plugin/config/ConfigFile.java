package dev.holdfast.plugin.config;

import java.util.function.Supplier;

/** A config file that is read only when asked, since all files together may not fit in memory. */
public record ConfigFile(String name, Supplier<ConfigText> reader) {
  public ConfigText read() {
    return reader.get();
  }
}
